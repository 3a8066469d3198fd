% Coroutining. These names are common words, so they are a library's: a program may assert its own.

:- module(when, [freeze/2, frozen/2, when/2]).

freeze(Variable, Goal) :- '$freeze'(Variable, Goal).

frozen(Term, Goal) :- '$frozen'(Term, Goal).

when(Condition, Goal) :- '$when'(Condition, Goal).
