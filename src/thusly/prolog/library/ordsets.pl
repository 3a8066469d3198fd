% Sets as lists in the standard order, without repeats.

:- module(ordsets, [
    is_ordset/1, list_to_ord_set/2, ord_add_element/3, ord_del_element/3, ord_disjoint/2,
    ord_empty/1, ord_insert/3, ord_intersect/2, ord_intersection/2, ord_intersection/3,
    ord_memberchk/2, ord_selectchk/3, ord_seteq/2, ord_subset/2, ord_subtract/3, ord_symdiff/3,
    ord_intersect/3, ord_intersection/4, ord_union/2, ord_union/3, ord_union/4
]).

list_to_ord_set(List, Set) :- sort(List, Set).
is_ordset(Set) :- is_list(Set), sort(Set, Sorted), Sorted == Set.
ord_empty([]).
ord_seteq(Xs, Ys) :- Xs == Ys.

ord_memberchk(X, [Y|Ys]) :- ( X == Y -> true ; X @> Y, ord_memberchk(X, Ys) ).

ord_add_element(Set, X, Larger) :- ord_union(Set, [X], Larger).
ord_insert(Set, X, Larger) :- ord_union(Set, [X], Larger).
ord_del_element(Set, X, Smaller) :- ord_subtract(Set, [X], Smaller).
ord_selectchk(X, Set, Smaller) :- venn_(Set, [X], Smaller, [_], _).

ord_union(Sets, Union) :- append(Sets, All), sort(All, Union).
ord_union(Xs, Ys, Union) :- append(Xs, Ys, All), sort(All, Union).
ord_union(Xs, Ys, Union, New) :- ord_union(Xs, Ys, Union), ord_subtract(Ys, Xs, New).

ord_intersection([], []).
ord_intersection([Set|Sets], Common) :- foldl(system:ord_intersection, Sets, Set, Common).
ord_intersection(Xs, Ys, Both) :- venn_(Xs, Ys, _, Both, _).
ord_subtract(Xs, Ys, Only) :- venn_(Xs, Ys, Only, _, _).
ord_symdiff(Xs, Ys, One) :- venn_(Xs, Ys, Left, _, Right), ord_union(Left, Right, One).
ord_subset(Xs, Ys) :- venn_(Xs, Ys, [], _, _).
ord_disjoint(Xs, Ys) :- venn_(Xs, Ys, _, [], _).
ord_intersect(Xs, Ys) :- \+ ord_disjoint(Xs, Ys).
ord_intersect(Xs, Ys, Both) :- venn_(Xs, Ys, _, Both, _).
ord_intersection(Xs, Ys, Both, OnlyInYs) :- venn_(Xs, Ys, _, Both, OnlyInYs).

% venn_(Xs, Ys, OnlyInXs, InBoth, OnlyInYs)
venn_([], Ys, [], [], Ys).
venn_([X|Xs], Others, Left, Both, Right) :-
    (   Others = [Y|Ys]
    ->  (   X == Y -> Both = [X|Later], venn_(Xs, Ys, Left, Later, Right)
        ;   X @< Y -> Left = [X|Later], venn_(Xs, Others, Later, Both, Right)
        ;   Right = [Y|Later], venn_([X|Xs], Ys, Left, Both, Later)
        )
    ;   Left = [X|Xs], Both = [], Right = []
    ).
