% Every way to place eight queens.

take(X, [X|T], T).
take(X, [H|T], [H|R]) :- take(X, T, R).

place([], Placed, Placed).
place([F|Fs], Placed, All) :-
    take(Q, [F|Fs], Left), safe(Placed, Q, 1), place(Left, [Q|Placed], All).

safe([], _, _).
safe([P|Ps], Q, D) :- Q =\= P + D, Q =\= P - D, E is D + 1, safe(Ps, Q, E).

turns(30).
work(N) :- findall(Qs, place([1, 2, 3, 4, 5, 6, 7, 8], [], Qs), All), length(All, N).
