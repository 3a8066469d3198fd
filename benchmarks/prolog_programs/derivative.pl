% The third derivative of a formula, unsimplified.

d(U + V, X, DU + DV) :- !, d(U, X, DU), d(V, X, DV).
d(U - V, X, DU - DV) :- !, d(U, X, DU), d(V, X, DV).
d(U * V, X, DU * V + U * DV) :- !, d(U, X, DU), d(V, X, DV).
d(U / V, X, (DU * V - U * DV) / V ^ 2) :- !, d(U, X, DU), d(V, X, DV).
d(U ^ N, X, N * U ^ M * DU) :- integer(N), !, M is N - 1, d(U, X, DU).
d(-U, X, -DU) :- !, d(U, X, DU).
d(sin(U), X, cos(U) * DU) :- !, d(U, X, DU).
d(cos(U), X, -(sin(U) * DU)) :- !, d(U, X, DU).
d(log(U), X, DU / U) :- !, d(U, X, DU).
d(X, X, 1) :- !.
d(_, _, 0).

turns(5000).
work(Name) :-
    d((x + 1) * (x ^ 2 - sin(x)) / log(x * x + 3), x, One), d(One, x, Two), d(Two, x, Three),
    functor(Three, Name, _).
