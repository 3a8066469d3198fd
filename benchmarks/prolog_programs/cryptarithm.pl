% DONALD + GERALD = ROBERT, a column at a time.

column(A, B, CarryIn, Sum, CarryOut, Free0, Free) :-
    digit(A, Free0, Free1), digit(B, Free1, Free2),
    Total is A + B + CarryIn, Units is Total mod 10, CarryOut is Total // 10,
    ( var(Sum) -> select(Units, Free2, Free), Sum = Units ; Sum =:= Units, Free = Free2 ).

digit(D, Free, Free) :- nonvar(D), !.
digit(D, Free, Left) :- select(D, Free, Left).

add([], [], [], 0, _).
add([A|As], [B|Bs], [S|Ss], Carry, Free) :-
    column(A, B, Carry, S, Next, Free, Left), add(As, Bs, Ss, Next, Left).

turns(200).
work(Found) :-
    findall([R, O, B, E, R, T],
            add([D, L, A, _N, O, D], [D, L, A, R, E, _G], [T, R, E, B, O, R], 0, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]),
            Found).
