% The eight puzzle, by iterative deepening and by A*.
%
%     thusly ask examples/prolog/search.pl -q main

:- use_module(library(lists)).
:- use_module(library(assoc)).

start([4, 1, 3, 7, 2, 6, 5, 8, 0]).
goal([1, 2, 3, 4, 5, 6, 7, 8, 0]).

move(Board, Direction, Next) :-
    nth0(Gap, Board, 0),
    neighbour(Gap, Direction, Place),
    nth0(Place, Board, Tile),
    maplist(swap(Tile), Board, Next).

neighbour(Gap, up, Place) :- Gap > 2, Place is Gap - 3.
neighbour(Gap, down, Place) :- Gap < 6, Place is Gap + 3.
neighbour(Gap, left, Place) :- Gap mod 3 > 0, Place is Gap - 1.
neighbour(Gap, right, Place) :- Gap mod 3 < 2, Place is Gap + 1.

swap(Tile, Old, New) :- ( Old =:= 0 -> New = Tile ; Old =:= Tile -> New = 0 ; New = Old ).

count_node :- nb_getval(nodes, Before), After is Before + 1, nb_setval(nodes, After).

deepening(Board, Moves) :- length(Moves, _), path(Moves, Board, [Board]), !.

path([], Board, _) :- goal(Board).
path([Move|Moves], Board, Seen) :-
    count_node,
    move(Board, Move, Next),
    \+ memberchk(Next, Seen),
    path(Moves, Next, [Next|Seen]).

manhattan(Board, Estimate) :-
    aggregate_all(sum(abs(Place // 3 - Home // 3) + abs(Place mod 3 - Home mod 3)),
                  ( nth0(Place, Board, Tile), Tile > 0, Home is Tile - 1 ),
                  Estimate).

a_star(Board, Moves) :-
    empty_assoc(Closed),
    best_first([0-node(Board, [])], Closed, Backwards),
    reverse(Backwards, Moves).

best_first([_-node(Board, Moves)|_], _, Moves) :- goal(Board), !.
best_first([_-node(Board, Path)|Open], Closed, Moves) :-
    count_node,
    put_assoc(Board, Closed, done, NowClosed),
    findall(Score-node(Next, [Move|Path]),
            (   move(Board, Move, Next),
                \+ get_assoc(Next, Closed, _),
                length([Move|Path], Cost),
                manhattan(Next, Estimate),
                Score is Cost + Estimate
            ),
            Children),
    append(Children, Open, Unsorted),
    keysort(Unsorted, NowOpen),
    best_first(NowOpen, NowClosed, Moves).

main :-
    start(Board),
    format("~w ~w ~w~n~w ~w ~w~n~w ~w ~w~n~n", Board),
    format("~w~t~12|~t~w~6+  ~w~n~`-t~60|~n", [search, nodes, 'moves of the gap']),
    forall(member(Search, [deepening, a_star]),
           (   nb_setval(nodes, 0),
               call(Search, Board, Moves),
               nb_getval(nodes, Nodes),
               atomic_list_concat(Moves, ' ', Line),
               format("~w~t~12|~t~D~6+  ~w~n", [Search, Nodes, Line])
           )).
