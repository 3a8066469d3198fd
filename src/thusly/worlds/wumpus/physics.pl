% The physics of the cave: what may be where, and what can be sensed of it. There is no
% reasoning here. Tell it the size and what was sensed, and ask for odds:
%
%   size(4, 4).
%   evidence(risk(2, 1), false).    % the square was visited
%   evidence(breeze(2, 1), true).   % and likewise for stench and glitter

:- use_module(library(lists)).
:- dynamic size/2, glitter_range/1.

% Each square but the first has a pit with chance 0.2. There is one Wumpus and one heap of gold.
0.2::pit(X, Y) :- hiding_place(X, Y).
wumpus(X, Y)   :- hiding_places(Squares), select_uniform(wumpus, Squares, (X, Y), _).
gold(X, Y)     :- hiding_places(Squares), select_uniform(gold, Squares, (X, Y), _).

risk(X, Y) :- pit(X, Y).
risk(X, Y) :- wumpus(X, Y).

breeze(X, Y)  :- beside(X, Y, A, B), pit(A, B).
stench(X, Y)  :- beside(X, Y, A, B), wumpus(A, B).
glitter(X, Y) :- gold(X, Y).
glitter(X, Y) :- glitter_range(adjacent), beside(X, Y, A, B), gold(A, B).

hiding_place(X, Y) :- size(W, H), between(1, W, X), between(1, H, Y), X + Y > 2.
hiding_places(Squares) :- findall((X, Y), hiding_place(X, Y), Squares).

beside(X, Y, A, Y) :- A is X - 1.
beside(X, Y, A, Y) :- A is X + 1.
beside(X, Y, X, B) :- B is Y - 1.
beside(X, Y, X, B) :- B is Y + 1.
