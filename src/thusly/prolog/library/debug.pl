% Debugging messages, and the switches of a debugger that programs leave in their text.

:- module(debug, [
    debug/0, debug/1, debug/3, debugging/1, nodebug/1, style_check/1
]).

debug(Topic) :- ( debugging(Topic) -> true ; recordz('$debugging', Topic) ).

nodebug(Topic) :- forall(recorded('$debugging', Topic, Record), erase(Record)).

debugging(Topic) :- recorded('$debugging', Topic).

debug(Topic, Format, Arguments) :-
    (   \+ \+ debugging(Topic)
    ->  flush_output(user_output),
        format(user_error, "% ~@~n", [system:format(Format, Arguments)])
    ;   true
    ).

debug.
style_check(_).
