% Today's date, and the parts of a date/9 term.

:- module(date, [
    date/1, date_time_value/3, day_of_the_week/2
]).

date(date(Year, Month, Day)) :-
    get_time(Now),
    stamp_date_time(Now, date(Year, Month, Day, _, _, _, _, _, _), local).

day_of_the_week(Date, Number) :- '$weekday'(Date, Number).

date_time_value(Key, date(Year, Month, Day), Value) :-
    date_field_(Key, [year-Year, month-Month, day-Day, date-date(Year, Month, Day)], Value).
date_time_value(Key, date(Year, Month, Day, Hour, Minute, Second, Offset, Zone, Summer), Value) :-
    exclude(system:is_unknown_, [time_zone-Zone, daylight_saving-Summer], Known),
    date_field_(Key, [
        year-Year, month-Month, day-Day, hour-Hour, minute-Minute, second-Second,
        utc_offset-Offset, date-date(Year, Month, Day), time-time(Hour, Minute, Second)|Known
    ], Value).

is_unknown_(_-Value) :- Value == (-).

date_field_(Key, Fields, Value) :-
    (   var(Key) -> member(Key-Value, Fields) ; memberchk(Key-Value, Fields) ).
