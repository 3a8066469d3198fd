% Priority queues as skew heaps: heap(Size, Tree), with the least priority at the root.

:- module(heaps, [
    add_to_heap/4, empty_heap/1, get_from_heap/4, heap_size/2, heap_to_list/2, list_to_heap/2,
    merge_heaps/3, min_of_heap/3, singleton_heap/3
]).

empty_heap(heap(0, nil)).
singleton_heap(heap(1, node(Priority, Key, nil, nil)), Priority, Key).
heap_size(heap(Size, _), Size).
min_of_heap(heap(_, node(Priority, Key, _, _)), Priority, Key).

add_to_heap(Heap, Priority, Key, Larger) :-
    singleton_heap(One, Priority, Key),
    merge_heaps(Heap, One, Larger).

get_from_heap(heap(Size, node(Priority, Key, Left, Right)), Priority, Key, heap(Fewer, Tree)) :-
    Fewer is Size - 1,
    meld_(Left, Right, Tree).

merge_heaps(heap(M, One), heap(N, Other), heap(Size, Tree)) :-
    Size is M + N,
    meld_(One, Other, Tree).

meld_(nil, Tree, Tree).
meld_(node(P, Key, Left, Right), Other, Tree) :-
    (   Other = node(Q, OtherKey, OtherLeft, OtherRight), Q @< P
    ->  Tree = node(Q, OtherKey, Melded, OtherLeft),
        meld_(OtherRight, node(P, Key, Left, Right), Melded)
    ;   Other == nil
    ->  Tree = node(P, Key, Left, Right)
    ;   Tree = node(P, Key, Melded, Left),
        meld_(Right, Other, Melded)
    ).

list_to_heap(Pairs, Heap) :- foldl(system:add_pair_, Pairs, heap(0, nil), Heap).

add_pair_(Priority-Key, Heap, Larger) :- add_to_heap(Heap, Priority, Key, Larger).

heap_to_list(Heap, Pairs) :-
    (   get_from_heap(Heap, Priority, Key, Rest)
    ->  Pairs = [Priority-Key|Later], heap_to_list(Rest, Later)
    ;   Pairs = []
    ).
