% Every other square of a 16×16 cave has a breeze, so each pit bears on all the others.
% This is too wide for exact odds: use --samples.

square(X, Y) :- between(1, 16, X), between(1, 16, Y).
visited(X, Y) :- square(X, Y), (X + Y) mod 2 =:= 0.

0.2::pit(X, Y) :- square(X, Y), \+ visited(X, Y).
breeze(X, Y) :- member(DX/DY, [-1/0, 1/0, 0/ -1, 0/1]), A is X + DX, B is Y + DY, pit(A, B).

evidence(breeze(X, Y)) :- visited(X, Y).
query(pit(1, 2)).
query(pit(8, 9)).
