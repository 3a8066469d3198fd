% Type inference for the lambda calculus, with a unifier that has the occurs check.

unify(X, Y) :- var(X), var(Y), !, X = Y.
unify(X, Y) :- var(X), !, absent(X, Y), X = Y.
unify(X, Y) :- var(Y), !, absent(Y, X), Y = X.
unify(X, Y) :- X =.. [Name|Xs], Y =.. [Name|Ys], maplist(unify, Xs, Ys).

absent(X, Y) :- var(Y), !, X \== Y.
absent(X, Y) :- functor(Y, _, Arity), absent(Arity, X, Y).

absent(0, _, _).
absent(N, X, Y) :- N > 0, arg(N, Y, Part), absent(X, Part), M is N - 1, absent(M, X, Y).

type(_, N, int) :- integer(N).
type(Names, Name, Type) :- atom(Name), lookup(Name, Names, Type).
type(Names, fun(Name, Body), to(From, To)) :- type([Name-mono(From)|Names], Body, To).
type(Names, F / X, To) :- type(Names, F, Function), type(Names, X, From), unify(Function, to(From, To)).
type(Names, let(Name, Value, Body), Type) :- type(Names, Value, Own), type([Name-poly(Own)|Names], Body, Type).
type(Names, pair(A, B), both(S, T)) :- type(Names, A, S), type(Names, B, T).

lookup(Name, [Name-Scheme|_], Type) :- !, instance_of(Scheme, Type).
lookup(Name, [_|Names], Type) :- lookup(Name, Names, Type).

instance_of(mono(Type), Type).
instance_of(poly(Scheme), Type) :- copy_term(Scheme, Type).

turns(2000).
work(Type) :-
    type([], let(s, fun(x, fun(y, fun(z, x / z / (y / z)))),
             let(k, fun(x, fun(y, x)),
             let(twice, fun(f, fun(x, f / (f / x))),
             let(compose, s / (k / s) / k,
                 pair(compose / (twice / twice) / twice / (s / k / k) / 1, twice / (k / 2) / 3))))), Type).
