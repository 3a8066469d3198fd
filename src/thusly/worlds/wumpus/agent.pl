% An advisor for Wumpus World, in plain Prolog. Tell it what was sensed, then ask for a verdict:
%
%     ?- assertz(visited(1, 1)), assertz(breeze(2, 1)), assertz(stench(1, 2)).
%     ?- safe(2, 2).
%     ?- deadly(X, Y).
%
% A square that it was told about has been visited, and what was not told there was not sensed.

:- dynamic(size/2).           % size(Width, Height); 4 by 4 when none is told
:- dynamic(visited/2).        % visited(X, Y); needed only where nothing was sensed
:- dynamic(breeze/2).
:- dynamic(stench/2).
:- dynamic(glitter/2).
:- dynamic(glitter_range/1).  % glitter_range(adjacent): glitter shows beside the gold too


% The six verdicts. Each gives a square once, and fails if no cave fits what was told.

safe(X, Y)      :- consistent, square(X, Y), no(pit, X, Y), no(wumpus, X, Y).
unsafe(X, Y)    :- consistent, square(X, Y), \+ ( no(pit, X, Y), no(wumpus, X, Y) ).
deadly(X, Y)    :- consistent, ( has(pit, X, Y) ; has(wumpus, X, Y), \+ has(pit, X, Y) ).
useless(X, Y)   :- consistent, square(X, Y), no(gold, X, Y).
promising(X, Y) :- consistent, square(X, Y), \+ no(gold, X, Y).
golden(X, Y)    :- consistent, has(gold, X, Y).


% no(Thing, X, Y): no cave that fits has the Thing on this square.

no(pit, X, Y)    :- explored(X, Y), !.
no(wumpus, X, Y) :- explored(X, Y), !.
no(gold, X, Y)   :- explored(X, Y), \+ glitter(X, Y), !.
no(_, 1, 1)      :- !.
no(wumpus, X, Y) :- stench(A, B), \+ beside(A, B, X, Y), !.
no(gold, X, Y)   :- glitter(A, B), \+ in_sight(A, B, X, Y), !.
no(pit, X, Y)    :- beside(X, Y, A, B), explored(A, B), \+ breeze(A, B), !.
no(wumpus, X, Y) :- beside(X, Y, A, B), explored(A, B), \+ stench(A, B), !.
no(gold, X, Y)   :- glitter_range(adjacent), beside(X, Y, A, B), explored(A, B), \+ glitter(A, B), !.
no(_, X, Y)      :- wall(X, Y).


% has(Thing, X, Y): every cave that fits has the Thing on this square, as no other suspect is left.

has(pit, X, Y) :-
    square(X, Y), \+ no(pit, X, Y),
    once(( beside(X, Y, A, B), breeze(A, B), around(A, B, Suspects), last_left(pit, Suspects, X, Y) )).
has(wumpus, X, Y) :- suspects(wumpus, Suspects), last_left(wumpus, Suspects, X, Y).
has(gold, X, Y)   :- suspects(gold, Suspects), last_left(gold, Suspects, X, Y).

% There is one Wumpus and one heap of gold: near where it was sensed, or else anywhere.
suspects(wumpus, Squares) :- stench(X, Y), !, around(X, Y, Squares).
suspects(gold, Squares)   :- glitter(X, Y), !, findall(A-B, in_sight(X, Y, A, B), Squares).
suspects(_, Squares)      :- findall(X-Y, square(X, Y), Squares).

last_left(Thing, [A-B|Rest], X, Y) :- no(Thing, A, B), !, last_left(Thing, Rest, X, Y).
last_left(Thing, [X-Y|Rest], X, Y) :- none_left(Thing, Rest).

none_left(_, []).
none_left(Thing, [X-Y|Rest]) :- no(Thing, X, Y), none_left(Thing, Rest).


% Some cave fits unless something that must be there has nowhere to be.

consistent :- \+ clash(_).

clash(wall)   :- explored(X, Y), wall(X, Y).
clash(pit)    :- breeze(X, Y), around(X, Y, Suspects), none_left(pit, Suspects).
clash(wumpus) :- suspects(wumpus, Suspects), none_left(wumpus, Suspects).
clash(gold)   :- suspects(gold, Suspects), none_left(gold, Suspects).


% The cave. (1, 1) is at the bottom left, and all that lies off the board is wall.

explored(X, Y) :- visited(X, Y) ; breeze(X, Y) ; stench(X, Y) ; glitter(X, Y).

board(Width, Height) :- ( size(W, H) -> Width = W, Height = H ; Width = 4, Height = 4 ).

square(X, Y) :- board(Width, Height), between(1, Width, X), between(1, Height, Y).

wall(X, Y) :- board(Width, Height), \+ ( X >= 1, X =< Width, Y >= 1, Y =< Height ).

around(X, Y, [West-Y, X-South, East-Y, X-North]) :-
    West is X - 1, South is Y - 1, East is X + 1, North is Y + 1.

beside(X, Y, A, Y) :- A is X - 1.
beside(X, Y, X, B) :- B is Y - 1.
beside(X, Y, A, Y) :- A is X + 1.
beside(X, Y, X, B) :- B is Y + 1.

in_sight(X, Y, X, Y).
in_sight(X, Y, A, B) :- once(glitter_range(adjacent)), beside(X, Y, A, B).
