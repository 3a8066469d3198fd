% Quicksort of 200 numbers, onto a tail.

numbers(0, _, []) :- !.
numbers(N, Seed, [X|Xs]) :-
    Next is (Seed * 1103 + 12345) mod 65521, X is Next mod 1000,
    M is N - 1, numbers(M, Next, Xs).

qsort([], Sorted, Sorted).
qsort([Pivot|Xs], Sorted, Tail) :-
    split(Xs, Pivot, Small, Large),
    qsort(Large, Upper, Tail),
    qsort(Small, Sorted, [Pivot|Upper]).

split([], _, [], []).
split([X|Xs], Pivot, [X|Small], Large) :- X =< Pivot, !, split(Xs, Pivot, Small, Large).
split([X|Xs], Pivot, Small, [X|Large]) :- split(Xs, Pivot, Small, Large).

turns(500).
work(A-B) :- numbers(200, 7, Xs), qsort(Xs, [A, _, _, B|_], []).
