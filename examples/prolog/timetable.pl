% A timetable of three days with three periods each, which leaves the last period as free as it can.
%
%     thusly ask examples/prolog/timetable.pl -q main

:- use_module(library(clpfd)).

% course(Class, Subject, Teacher, Lessons)
course(juniors, logic, ada, 3).
course(juniors, algebra, emmy, 2).
course(juniors, lab, alan, 2).
course(seniors, logic, ada, 2).
course(seniors, algebra, emmy, 3).
course(seniors, lab, alan, 1).

away(ada, 0).
away(emmy, 4).
away(alan, 1).
away(alan, 3).

days([monday, tuesday, wednesday]).

% A lesson's slot is 3 * Day + Period, all counted from 0.
timetable(Courses, Late) :-
    findall(c(Class, Subject, Teacher, Slots),
            ( course(Class, Subject, Teacher, Count), length(Slots, Count) ),
            Courses),
    maplist(spread, Courses),
    maplist(no_clash(Courses), [juniors, seniors, ada, emmy, alan]),
    term_variables(Courses, All),
    maplist(is_late, All, Flags),
    sum(Flags, #=, Late),
    labeling([min(Late)], All).

% A course has at most one lesson a day, and none while its teacher is away.
spread(c(_, _, Teacher, Slots)) :-
    Slots ins 0..8,
    maplist(day, Slots, Days),
    chain(Days, #<),
    findall(Slot, away(Teacher, Slot), Absences),
    maplist(avoids(Slots), Absences).

day(Slot, Day) :- Day #= Slot // 3.
avoids(Slots, Absence) :- maplist(#\=(Absence), Slots).
is_late(Slot, Flag) :- Slot mod 3 #= 2 #<==> Flag.

no_clash(Courses, Who) :-
    include(involves(Who), Courses, Own),
    maplist(arg(4), Own, Lists),
    append(Lists, Slots),
    all_distinct(Slots).

involves(Who, c(Class, _, Teacher, _)) :- memberchk(Who, [Class, Teacher]).

subject_at(Courses, Class, Slot, Subject) :-
    (   member(c(Class, Subject, _, Slots), Courses), memberchk(Slot, Slots)
    ->  true
    ;   Subject = free
    ).

show(Courses, Class) :-
    format("~w~n", [Class]),
    days(Days),
    forall(nth0(Day, Days, Name),
           ( findall(Subject,
                     ( Period in 0..2, indomain(Period), Slot #= 3 * Day + Period,
                       subject_at(Courses, Class, Slot, Subject) ),
                     Subjects),
             format("  ~w~t~14|~w~t~24|~w~t~34|~w~n", [Name|Subjects]) )).

main :-
    once(timetable(Courses, Late)),
    maplist(show(Courses), [juniors, seniors]),
    format("Lessons in the last period: ~d~n", [Late]).
