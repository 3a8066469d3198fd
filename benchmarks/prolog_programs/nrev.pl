% Naive reverse of 30 items.

app([], L, L).
app([H|T], L, [H|R]) :- app(T, L, R).

nrev([], []).
nrev([H|T], R) :- nrev(T, S), app(S, [H], R).

turns(10000).
work(First) :- numlist(1, 30, L), nrev(L, [First|_]).
