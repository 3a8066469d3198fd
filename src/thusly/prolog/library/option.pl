% Lists of options, each written Name(Value) or Name = Value.

:- module(option, [
    option/2, option/3, select_option/3, select_option/4
]).

option(Option, Options) :- select_option(Option, Options, _).
option(Option, Options, Default) :- select_option(Option, Options, _, Default).

select_option(Option, Options, Rest) :- option_named_(Option, Options, Found, Rest), Option = Found.

select_option(Option, Options, Rest, Default) :-
    (   option_named_(Option, Options, Found, Left)
    ->  Option = Found, Rest = Left
    ;   arg(1, Option, Default), Rest = Options
    ).

option_named_(Option, Options, Found, Rest) :-
    functor(Option, Name, Arity),
    functor(Found, Name, Arity),
    (   selectchk(Found, Options, Rest) -> true
    ;   Found =.. [Name, Value], selectchk(Name = Value, Options, Rest)
    ).
