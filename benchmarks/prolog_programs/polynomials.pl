% A power of 1 + x + y + z, with polynomials as sorted lists of monomials.

add([], Qs, Qs) :- !.
add(Ps, [], Ps) :- !.
add([E-A|Ps], [F-B|Qs], Sum) :- compare(Order, E, F), add(Order, E-A, Ps, F-B, Qs, Sum).

add(<, P, Ps, Q, Qs, [P|Sum]) :- add(Ps, [Q|Qs], Sum).
add(>, P, Ps, Q, Qs, [Q|Sum]) :- add([P|Ps], Qs, Sum).
add(=, E-A, Ps, _-B, Qs, Sum) :-
    C is A + B,
    ( C =:= 0 -> Sum = Rest ; Sum = [E-C|Rest] ),
    add(Ps, Qs, Rest).

scale([], _, []).
scale([e(I, J, K)-A|Ps], e(L, M, N)-B, [e(X, Y, Z)-C|Qs]) :-
    X is I + L, Y is J + M, Z is K + N, C is A * B,
    scale(Ps, e(L, M, N)-B, Qs).

multiply([], _, []).
multiply([P|Ps], Qs, Product) :- scale(Qs, P, One), multiply(Ps, Qs, Rest), add(One, Rest, Product).

power(_, 0, [e(0, 0, 0)-1]) :- !.
power(P, N, Power) :- N mod 2 =:= 0, !, M is N // 2, power(P, M, Half), multiply(Half, Half, Power).
power(P, N, Power) :- M is N - 1, power(P, M, Rest), multiply(P, Rest, Power).

turns(30).
work(Terms) :-
    power([e(0, 0, 0)-1, e(0, 0, 1)-1, e(0, 1, 0)-1, e(1, 0, 0)-1], 10, Power), length(Power, Terms).
