% Breadth-first search of three water jugs, with the libraries for lists and AVL trees.

:- use_module(library(assoc)).

pour(From, To, Room, Left, Filled) :- Amount is min(From, Room - To), Amount > 0, Left is From - Amount, Filled is To + Amount.

move(j(A, B, C), j(X, Y, C)) :- pour(A, B, 31, X, Y) ; pour(B, A, 50, Y, X).
move(j(A, B, C), j(X, B, Z)) :- pour(A, C, 19, X, Z) ; pour(C, A, 50, Z, X).
move(j(A, B, C), j(A, Y, Z)) :- pour(B, C, 19, Y, Z) ; pour(C, B, 31, Z, Y).

levels([], Seen, Depth, Depth-Count) :- !, assoc_to_keys(Seen, States), length(States, Count).
levels(Level, Seen0, Depth, Result) :-
    foldl(expand, Level, Seen0-[], Seen-Next),
    Deeper is Depth + 1,
    levels(Next, Seen, Deeper, Result).

expand(State, Known0, Known) :- findall(Next, move(State, Next), Moves), foldl(visit, Moves, Known0, Known).

visit(State, Seen0-Level, Known) :-
    (   get_assoc(State, Seen0, _) -> Known = Seen0-Level
    ;   put_assoc(State, Seen0, true, Seen), Known = Seen-[State|Level]
    ).

turns(200).
work(Result) :- list_to_assoc([j(50, 0, 0)-true], Seen), levels([j(50, 0, 0)], Seen, 0, Result).
