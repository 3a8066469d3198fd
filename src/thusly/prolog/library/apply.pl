% Calling a goal on each item of a list. The private forms put the list first, to index on it.

:- module(apply, [
    convlist/3, exclude/3, foldl/4, foldl/5, foldl/6, include/3, maplist/2, maplist/3,
    maplist/4, maplist/5, maplist/6, maplist/7, partition/4, partition/5, scanl/4
]).

maplist(Goal, As) :- map_(As, Goal).
maplist(Goal, As, Bs) :- map_(As, Bs, Goal).
maplist(Goal, As, Bs, Cs) :- map_(As, Bs, Cs, Goal).
maplist(Goal, As, Bs, Cs, Ds) :- map_(As, Bs, Cs, Ds, Goal).
maplist(Goal, As, Bs, Cs, Ds, Es) :- map_(As, Bs, Cs, Ds, Es, Goal).
maplist(Goal, As, Bs, Cs, Ds, Es, Fs) :- map_(As, Bs, Cs, Ds, Es, Fs, Goal).

map_([], _).
map_([A|As], Goal) :- call(Goal, A), map_(As, Goal).

map_([], [], _).
map_([A|As], [B|Bs], Goal) :- call(Goal, A, B), map_(As, Bs, Goal).

map_([], [], [], _).
map_([A|As], [B|Bs], [C|Cs], Goal) :- call(Goal, A, B, C), map_(As, Bs, Cs, Goal).

map_([], [], [], [], _).
map_([A|As], [B|Bs], [C|Cs], [D|Ds], Goal) :- call(Goal, A, B, C, D), map_(As, Bs, Cs, Ds, Goal).

map_([], [], [], [], [], _).
map_([A|As], [B|Bs], [C|Cs], [D|Ds], [E|Es], Goal) :-
    call(Goal, A, B, C, D, E),
    map_(As, Bs, Cs, Ds, Es, Goal).

map_([], [], [], [], [], [], _).
map_([A|As], [B|Bs], [C|Cs], [D|Ds], [E|Es], [F|Fs], Goal) :-
    call(Goal, A, B, C, D, E, F),
    map_(As, Bs, Cs, Ds, Es, Fs, Goal).

include(Test, List, Passed) :- split_(List, Test, Passed, _).
exclude(Test, List, Failed) :- split_(List, Test, _, Failed).
partition(Test, List, Passed, Failed) :- split_(List, Test, Passed, Failed).

split_([], _, [], []).
split_([X|Xs], Test, Passed, Failed) :-
    (   call(Test, X)
    ->  Passed = [X|Later], split_(Xs, Test, Later, Failed)
    ;   Failed = [X|Later], split_(Xs, Test, Passed, Later)
    ).

partition(Compare, List, Less, Equal, Greater) :- split_(List, Compare, Less, Equal, Greater).

split_([], _, [], [], []).
split_([X|Xs], Compare, Less, Equal, Greater) :-
    call(Compare, X, Order),
    (   Order == (<) -> Less = [X|Later], split_(Xs, Compare, Later, Equal, Greater)
    ;   Order == (=) -> Equal = [X|Later], split_(Xs, Compare, Less, Later, Greater)
    ;   Order == (>) -> Greater = [X|Later], split_(Xs, Compare, Less, Equal, Later)
    ;   domain_error(order, Order)
    ).

convlist(Goal, List, Results) :- convert_(List, Goal, Results).

convert_([], _, []).
convert_([X|Xs], Goal, Results) :-
    (   call(Goal, X, Y) -> Results = [Y|Later] ; Results = Later ),
    convert_(Xs, Goal, Later).

foldl(Goal, As, First, Last) :- fold_(As, Goal, First, Last).
foldl(Goal, As, Bs, First, Last) :- fold_(As, Bs, Goal, First, Last).
foldl(Goal, As, Bs, Cs, First, Last) :- fold_(As, Bs, Cs, Goal, First, Last).

fold_([], _, Last, Last).
fold_([A|As], Goal, Now, Last) :- call(Goal, A, Now, Next), fold_(As, Goal, Next, Last).

fold_([], [], _, Last, Last).
fold_([A|As], [B|Bs], Goal, Now, Last) :-
    call(Goal, A, B, Now, Next),
    fold_(As, Bs, Goal, Next, Last).

fold_([], [], [], _, Last, Last).
fold_([A|As], [B|Bs], [C|Cs], Goal, Now, Last) :-
    call(Goal, A, B, C, Now, Next),
    fold_(As, Bs, Cs, Goal, Next, Last).

scanl(Goal, List, First, [First|Rest]) :- scan_(List, Goal, First, Rest).

scan_([], _, _, []).
scan_([X|Xs], Goal, Now, [Next|Rest]) :- call(Goal, X, Now, Next), scan_(Xs, Goal, Next, Rest).
