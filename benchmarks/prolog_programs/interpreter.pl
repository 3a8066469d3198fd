% A meta-interpreter on clause/2 that counts its steps, running merge sort and a search.

:- dynamic sorted/2, halves/3, merged/3, route/3, link/2.

solve(true, N, N) :- !.
solve((A, B), N0, N) :- !, solve(A, N0, N1), solve(B, N1, N).
solve(Goal, N, N) :- primitive(Goal), !, call(Goal).
solve(Goal, N0, N) :- clause(Goal, Body), N1 is N0 + 1, solve(Body, N1, N).

primitive(_ =< _).
primitive(_ > _).
primitive(_ is _).

sorted([], []).
sorted([X], [X]).
sorted([X, Y|Zs], Sorted) :-
    halves([X, Y|Zs], As, Bs), sorted(As, Cs), sorted(Bs, Ds), merged(Cs, Ds, Sorted).

halves([], [], []).
halves([X|Xs], [X|As], Bs) :- halves(Xs, Bs, As).

merged([], Ys, Ys).
merged([X|Xs], [], [X|Xs]).
merged([X|Xs], [Y|Ys], [X|Zs]) :- X =< Y, merged(Xs, [Y|Ys], Zs).
merged([X|Xs], [Y|Ys], [Y|Zs]) :- X > Y, merged([X|Xs], Ys, Zs).

route(A, A, [A]).
route(A, C, [A|Rest]) :- link(A, B), route(B, C, Rest).

link(a, b). link(a, c). link(b, d). link(c, d). link(d, e). link(d, f). link(e, g). link(f, h).

turns(800).
work(Steps) :-
    Numbers = [27, 74, 17, 33, 94, 18, 46, 83, 65, 2, 32, 53, 28, 85, 99, 47, 28, 82, 6, 11],
    solve((sorted(Numbers, _), route(a, h, _)), 0, Steps), !.
