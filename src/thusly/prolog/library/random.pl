% Random choices from lists.

:- module(random, [
    maybe/0, maybe/1, maybe/2, random_member/2, random_select/3, random_subseq/3, randseq/3,
    randset/3
]).

random_member(X, List) :- random_select(X, List, _).

random_select(X, List, Rest) :-
    (   is_list(List) -> length(List, Length) ; length([X|Rest], Length) ),
    random_between(1, Length, Index),
    nth1(Index, List, X, Rest).

randseq(Count, Most, Numbers) :-
    findall(N, between(1, Most, N), All),
    random_permutation(All, Shuffled),
    length(Numbers, Count),
    append(Numbers, _, Shuffled).

randset(Count, Most, Set) :- randseq(Count, Most, Numbers), sort(Numbers, Set).

maybe :- maybe(0.5).
maybe(Chance) :- random(X), X < Chance.
maybe(Good, All) :- random_between(1, All, Drawn), Drawn =< Good.

random_subseq([], [], []).
random_subseq([X|Xs], Taken, Left) :-
    (   maybe
    ->  Taken = [X|Later], random_subseq(Xs, Later, Left)
    ;   Left = [X|Later], random_subseq(Xs, Taken, Later)
    ).
