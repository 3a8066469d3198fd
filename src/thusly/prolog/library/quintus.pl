% Names from Quintus and DEC-10 Prolog, which older course files use.

:- module(quintus, [
    genarg/3, instance/2, prolog_flag/2, prolog_flag/3, unknown/2
]).

genarg(Position, Term, Argument) :- arg(Position, Term, Argument).

instance(Reference, Term) :-
    (   nonvar(Reference), Reference = '$record'(_)
    ->  once(recorded(_, Term, Reference))
    ;   must_be(nonvar, Reference), clause(Head, Body, Reference), Term = (Head :- Body)
    ).

prolog_flag(Flag, Value) :- current_prolog_flag(Flag, Value).
prolog_flag(Flag, Old, New) :- current_prolog_flag(Flag, Old), set_prolog_flag(Flag, New).

unknown(Old, New) :-
    current_prolog_flag(unknown, Now),
    (   Now == error -> Old = trace ; Old = Now ),
    (   New == trace -> set_prolog_flag(unknown, error) ; set_prolog_flag(unknown, New) ).
