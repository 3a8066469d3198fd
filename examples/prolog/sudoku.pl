% Sudoku, as constraints. Propagation alone solves the first puzzle; the second needs search.
%
%     thusly ask examples/prolog/sudoku.pl -q main

:- use_module(library(clpfd)).

sudoku(Rows) :-
    append(Rows, Cells),
    Cells ins 1..9,
    transpose(Rows, Columns),
    boxes(Rows, Boxes),
    append([Rows, Columns, Boxes], Groups),
    maplist(all_distinct, Groups).

boxes([], []).
boxes([Top, Middle, Bottom|Rows], Boxes) :-
    band(Top, Middle, Bottom, Boxes, Others),
    boxes(Rows, Others).

band([], [], [], Boxes, Boxes).
band([A, B, C|Top], [D, E, F|Middle], [G, H, I|Bottom], [[A, B, C, D, E, F, G, H, I]|Boxes], End) :-
    band(Top, Middle, Bottom, Boxes, End).

puzzle(gentle, [[5, 3, _, _, 7, _, _, _, _],
                [6, _, _, 1, 9, 5, _, _, _],
                [_, 9, 8, _, _, _, _, 6, _],
                [8, _, _, _, 6, _, _, _, 3],
                [4, _, _, 8, _, 3, _, _, 1],
                [7, _, _, _, 2, _, _, _, 6],
                [_, 6, _, _, _, _, 2, 8, _],
                [_, _, _, 4, 1, 9, _, _, 5],
                [_, _, _, _, 8, _, _, 7, 9]]).
% Arto Inkala's puzzle of 2012.
puzzle(hard,   [[8, _, _, _, _, _, _, _, _],
                [_, _, 3, 6, _, _, _, _, _],
                [_, 7, _, _, 9, _, 2, _, _],
                [_, 5, _, _, _, 7, _, _, _],
                [_, _, _, _, 4, 5, 7, _, _],
                [_, _, _, 1, _, _, _, 3, _],
                [_, _, 1, _, _, _, _, 6, 8],
                [_, _, 8, 5, _, _, _, 1, _],
                [_, 9, _, _, _, _, 4, _, _]]).

solved(Name, Rows, Open) :-
    puzzle(Name, Rows),
    sudoku(Rows),
    term_variables(Rows, Unknown),
    length(Unknown, Open),
    once(labeling([ff], Unknown)).

main :-
    forall(solved(Name, Rows, Open),
           ( format("~w: ~d cells are left to search~n", [Name, Open]),
             forall(member(Row, Rows), format("~d ~d ~d  ~d ~d ~d  ~d ~d ~d~n", Row)) )).
