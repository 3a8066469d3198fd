% Who owns the zebra?

in(X, [X|_]).
in(X, [_|T]) :- in(X, T).

right_of(A, B, [B, A|_]).
right_of(A, B, [_|T]) :- right_of(A, B, T).

next_to(A, B, Row) :- right_of(A, B, Row).
next_to(A, B, Row) :- right_of(B, A, Row).

turns(200).
work(Who) :-
    Row = [h(_, norwegian, _, _, _), _, h(_, _, _, milk, _), _, _],
    in(h(red, english, _, _, _), Row),
    in(h(_, spanish, dog, _, _), Row),
    in(h(green, _, _, coffee, _), Row),
    in(h(_, ukrainian, _, tea, _), Row),
    right_of(h(green, _, _, _, _), h(ivory, _, _, _, _), Row),
    in(h(_, _, snails, _, winston), Row),
    in(h(yellow, _, _, _, kools), Row),
    next_to(h(_, _, _, _, chesterfield), h(_, _, fox, _, _), Row),
    next_to(h(_, _, _, _, kools), h(_, _, horse, _, _), Row),
    in(h(_, _, _, juice, lucky), Row),
    in(h(_, japanese, _, _, parliament), Row),
    next_to(h(_, norwegian, _, _, _), h(blue, _, _, _, _), Row),
    in(h(_, Who, zebra, _, _), Row).
