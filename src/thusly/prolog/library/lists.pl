% Lists.

:- module(lists, [
    append/2, append/3, clumped/2, delete/3, flatten/2, intersection/3, is_set/1, last/2,
    max_list/2, max_member/2, max_member/3, member/2, min_list/2, min_member/2, min_member/3,
    nextto/3, nth0/3, nth0/4, nth1/3, nth1/4, numlist/3, permutation/2, predsort/3, prefix/2,
    proper_length/2, reverse/2, same_length/2, select/3, select/4, selectchk/3, selectchk/4,
    subseq/3, subset/2, subtract/3, sum_list/2, sumlist/2, union/3
]).

member(X, [Head|Tail]) :- member_(Tail, X, Head).

% Looking one cell ahead leaves no choice behind the last item.
member_(_, X, X).
member_([Head|Tail], X, _) :- member_(Tail, X, Head).

append([], List, List).
append([X|Front], Back, [X|Whole]) :- append(Front, Back, Whole).

append(Lists, Whole) :- must_be(list, Lists), append_all_(Lists, Whole).

append_all_([], []).
append_all_([List|Lists], Whole) :- append(List, Rest, Whole), append_all_(Lists, Rest).

prefix(Front, Whole) :- append(Front, _, Whole).

select(X, [X|Rest], Rest).
select(X, [Other|List], [Other|Rest]) :- select(X, List, Rest).

selectchk(X, List, Rest) :- select(X, List, Left), !, Rest = Left.

select(Old, [Old|Rest], New, [New|Rest]).
select(Old, [Other|Olds], New, [Other|News]) :- select(Old, Olds, New, News).

selectchk(Old, Olds, New, News) :- select(Old, Olds, New, News), !.

nextto(X, Y, [X, Y|_]).
nextto(X, Y, [_|Rest]) :- nextto(X, Y, Rest).

delete([], _, []).
delete([X|Xs], Unwanted, Kept) :-
    (   X \= Unwanted -> Kept = [X|Rest] ; Kept = Rest ),
    delete(Xs, Unwanted, Rest).

nth0(Index, List, X) :- nth_(0, Index, List, X, _).
nth1(Index, List, X) :- nth_(1, Index, List, X, _).
nth0(Index, List, X, Rest) :- nth_(0, Index, List, X, Rest).
nth1(Index, List, X, Rest) :- nth_(1, Index, List, X, Rest).

nth_(First, Index, List, X, Rest) :- var(Index), !, each_index_(List, First, Index, X, Rest).
nth_(First, Index, List, X, Rest) :-
    must_be(nonneg, Index),
    Skip is Index - First,
    Skip >= 0,
    skip_(Skip, List, X, Rest).

each_index_([X|Rest], Index, Index, X, Rest).
each_index_([Other|List], Here, Index, X, [Other|Rest]) :-
    Next is Here + 1,
    each_index_(List, Next, Index, X, Rest).

skip_(Count, [Head|List], X, Rest) :-
    (   Count =:= 0
    ->  X = Head, Rest = List
    ;   Fewer is Count - 1, Rest = [Head|Later], skip_(Fewer, List, X, Later)
    ).

last([Head|Tail], Last) :- last_(Tail, Head, Last).

last_([], Last, Last).
last_([Head|Tail], _, Last) :- last_(Tail, Head, Last).

same_length([], []).
same_length([_|Xs], [_|Ys]) :- same_length(Xs, Ys).

proper_length(List, Length) :- is_list(List), length(List, Length).

% The last argument counts the cells off, so that reverse(X, [a, b]) ends too.
reverse(List, Reversed) :- reverse_(List, [], Reversed, Reversed).

reverse_([], Reversed, Reversed, []).
reverse_([X|Xs], Seen, Reversed, [_|Cells]) :- reverse_(Xs, [X|Seen], Reversed, Cells).

permutation(List, Shuffled) :- same_length(List, Shuffled), permute_(List, Shuffled).

permute_([], []).
permute_([Head|Tail], [X|Xs]) :- select(X, [Head|Tail], Rest), permute_(Rest, Xs).

flatten(Nested, Flat) :- flatten_(Nested, Items, []), Flat = Items.

flatten_(X, Items, Rest) :-
    (   var(X) -> Items = [X|Rest]
    ;   X == [] -> Items = Rest
    ;   X = [Head|Tail] -> flatten_(Head, Items, Middle), flatten_(Tail, Middle, Rest)
    ;   Items = [X|Rest]
    ).

clumped([], []).
clumped([X|Xs], [X-Count|Runs]) :- run_(Xs, X, 1, Count, Rest), clumped(Rest, Runs).

run_([Y|Ys], X, Seen, Count, Rest) :- Y == X, !, More is Seen + 1, run_(Ys, X, More, Count, Rest).
run_(Rest, _, Count, Count, Rest).

subseq([], [], []).
subseq([X|Xs], Taken, [X|Left]) :- subseq(Xs, Taken, Left).
subseq([X|Xs], [X|Taken], Left) :- subseq(Xs, Taken, Left).

sum_list(Numbers, Sum) :- sum_(Numbers, 0, Sum).
sumlist(Numbers, Sum) :- sum_(Numbers, 0, Sum).

sum_([], Sum, Sum).
sum_([X|Xs], Before, Sum) :- After is Before + X, sum_(Xs, After, Sum).

max_list([X|Xs], Max) :- foldl(system:larger_, Xs, X, Max).
min_list([X|Xs], Min) :- foldl(system:smaller_, Xs, X, Min).

larger_(X, Y, Max) :- Max is max(Y, X).
smaller_(X, Y, Min) :- Min is min(Y, X).

max_member(Max, List) :- max_member(@=<, Max, List).
min_member(Min, List) :- min_member(@=<, Min, List).

max_member(AtMost, Max, [X|Xs]) :- foldl(system:later_(AtMost), Xs, X, Max).
min_member(AtMost, Min, [X|Xs]) :- foldl(system:earlier_(AtMost), Xs, X, Min).

later_(AtMost, X, Best, Next) :- ( call(AtMost, X, Best) -> Next = Best ; Next = X ).
earlier_(AtMost, X, Best, Next) :- ( call(AtMost, Best, X) -> Next = Best ; Next = X ).

numlist(Low, High, Numbers) :-
    must_be(integer, Low),
    must_be(integer, High),
    Low =< High,
    findall(N, between(Low, High, N), Numbers).

is_set(List) :- is_list(List), sort(List, Set), same_length(List, Set).

intersection([], _, []).
intersection([X|Xs], Ys, Both) :-
    (   memberchk(X, Ys) -> Both = [X|Rest] ; Both = Rest ),
    intersection(Xs, Ys, Rest).

union([], Ys, Ys).
union([X|Xs], Ys, Either) :-
    (   memberchk(X, Ys) -> Either = Rest ; Either = [X|Rest] ),
    union(Xs, Ys, Rest).

subtract([], _, []).
subtract([X|Xs], Ys, Only) :-
    (   memberchk(X, Ys) -> Only = Rest ; Only = [X|Rest] ),
    subtract(Xs, Ys, Rest).

subset([], _).
subset([X|Xs], Ys) :- memberchk(X, Ys), subset(Xs, Ys).

% A merge sort that drops each item which Compare calls equal to another.
predsort(Compare, List, Sorted) :-
    length(List, Length),
    sort_front_(Length, Compare, List, Result, _), !,
    Sorted = Result.

sort_front_(0, _, Rest, [], Rest) :- !.
sort_front_(1, _, [X|Rest], [X], Rest) :- !.
sort_front_(Length, Compare, List, Sorted, Rest) :-
    Half is Length // 2,
    OtherHalf is Length - Half,
    sort_front_(Half, Compare, List, Left, Middle),
    sort_front_(OtherHalf, Compare, Middle, Right, Rest),
    merge_(Left, Right, Compare, Sorted).

merge_([], Ys, _, Ys) :- !.
merge_(Xs, [], _, Xs) :- !.
merge_([X|Xs], [Y|Ys], Compare, Merged) :-
    call(Compare, Order, X, Y), !,
    (   Order == (<) -> Merged = [X|Rest], merge_(Xs, [Y|Ys], Compare, Rest)
    ;   Order == (>) -> Merged = [Y|Rest], merge_([X|Xs], Ys, Compare, Rest)
    ;   Order == (=), merge_([X|Xs], Ys, Compare, Merged)
    ).
