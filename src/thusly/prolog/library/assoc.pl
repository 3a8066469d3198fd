% Association lists as AVL trees: t is empty, and t(Key, Value, Height, Left, Right) is a node.

:- module(assoc, [
    assoc_to_keys/2, assoc_to_list/2, assoc_to_values/2, del_assoc/4, del_max_assoc/4,
    del_min_assoc/4, empty_assoc/1, gen_assoc/3, get_assoc/3, get_assoc/5, is_assoc/1,
    list_to_assoc/2, map_assoc/2, map_assoc/3, max_assoc/3, min_assoc/3, ord_list_to_assoc/2,
    put_assoc/4
]).

empty_assoc(t).

is_assoc(Tree) :- nonvar(Tree), ( Tree == t -> true ; Tree = t(_, _, _, _, _) ).

get_assoc(Key, Tree, Value) :- require_assoc_(Tree), look_up_(Tree, Key, Value).

require_assoc_(Tree) :-
    (   is_assoc(Tree) -> true
    ;   var(Tree) -> instantiation_error(Tree)
    ;   type_error(assoc, Tree)
    ).

look_up_(t(K, V, _, Left, Right), Key, Value) :-
    compare(Order, Key, K),
    (   Order == (<) -> look_up_(Left, Key, Value)
    ;   Order == (>) -> look_up_(Right, Key, Value)
    ;   Value = V
    ).

get_assoc(Key, Tree, Old, Changed, New) :-
    get_assoc(Key, Tree, Old),
    put_assoc(Key, Tree, New, Changed).

put_assoc(Key, Tree, Value, Changed) :- require_assoc_(Tree), insert_(Tree, Key, Value, Changed).

insert_(t, Key, Value, t(Key, Value, 1, t, t)).
insert_(t(K, V, Height, Left, Right), Key, Value, Tree) :-
    compare(Order, Key, K),
    (   Order == (<) -> insert_(Left, Key, Value, Grown), balanced_(K, V, Grown, Right, Tree)
    ;   Order == (>) -> insert_(Right, Key, Value, Grown), balanced_(K, V, Left, Grown, Tree)
    ;   Tree = t(K, Value, Height, Left, Right)
    ).

del_assoc(Key, t(K, V, _, Left, Right), Value, Tree) :-
    (   Key @< K -> del_assoc(Key, Left, Value, Shrunk), balanced_(K, V, Shrunk, Right, Tree)
    ;   Key @> K -> del_assoc(Key, Right, Value, Shrunk), balanced_(K, V, Left, Shrunk, Tree)
    ;   Value = V,
        (   del_min_assoc(Right, Next, NextValue, Shrunk)
        ->  balanced_(Next, NextValue, Left, Shrunk, Tree)
        ;   Tree = Left
        )
    ).

del_min_assoc(Tree, Key, Value, Rest) :- min_assoc(Tree, Key, Value), del_assoc(Key, Tree, _, Rest).
del_max_assoc(Tree, Key, Value, Rest) :- max_assoc(Tree, Key, Value), del_assoc(Key, Tree, _, Rest).

height_(t, 0).
height_(t(_, _, Height, _, _), Height).

node_(K, V, Left, Right, t(K, V, Height, Left, Right)) :-
    height_(Left, LeftHeight),
    height_(Right, RightHeight),
    Height is max(LeftHeight, RightHeight) + 1.

balanced_(K, V, Left, Right, Tree) :-
    height_(Left, LeftHeight),
    height_(Right, RightHeight),
    (   LeftHeight > RightHeight + 1 -> lift_left_(Left, K, V, Right, Tree)
    ;   RightHeight > LeftHeight + 1 -> lift_right_(Right, K, V, Left, Tree)
    ;   node_(K, V, Left, Right, Tree)
    ).

taller_(One, Other) :- height_(One, High), height_(Other, Low), High > Low.

lift_left_(t(LK, LV, _, Outer, Inner), K, V, Right, Tree) :-
    (   taller_(Inner, Outer)
    ->  Inner = t(IK, IV, _, A, B),
        node_(LK, LV, Outer, A, Low), node_(K, V, B, Right, High), node_(IK, IV, Low, High, Tree)
    ;   node_(K, V, Inner, Right, High), node_(LK, LV, Outer, High, Tree)
    ).

lift_right_(t(RK, RV, _, Inner, Outer), K, V, Left, Tree) :-
    (   taller_(Inner, Outer)
    ->  Inner = t(IK, IV, _, A, B),
        node_(K, V, Left, A, Low), node_(RK, RV, B, Outer, High), node_(IK, IV, Low, High, Tree)
    ;   node_(K, V, Left, Inner, Low), node_(RK, RV, Low, Outer, Tree)
    ).

list_to_assoc(Pairs, Tree) :-
    must_be(list, Pairs),
    sort(1, @<, Pairs, Sorted),
    (   same_length(Pairs, Sorted) -> true ; domain_error(unique_key_pairs, Pairs) ),
    foldl(system:put_pair_, Sorted, t, Tree).

ord_list_to_assoc(Pairs, Tree) :- list_to_assoc(Pairs, Tree).

put_pair_(Key-Value, Tree, Grown) :- insert_(Tree, Key, Value, Grown).

assoc_to_list(Tree, Pairs) :- require_assoc_(Tree), in_order_(Tree, Pairs, []).
assoc_to_keys(Tree, Keys) :- assoc_to_list(Tree, Pairs), pairs_keys(Pairs, Keys).
assoc_to_values(Tree, Values) :- assoc_to_list(Tree, Pairs), pairs_values(Pairs, Values).

in_order_(t, Rest, Rest).
in_order_(t(K, V, _, Left, Right), Pairs, Rest) :-
    in_order_(Left, Pairs, [K-V|Later]),
    in_order_(Right, Later, Rest).

gen_assoc(Key, Tree, Value) :- assoc_to_list(Tree, Pairs), member(Key-Value, Pairs).

min_assoc(t(K, V, _, Left, _), Key, Value) :-
    (   Left == t -> Key = K, Value = V ; min_assoc(Left, Key, Value) ).

max_assoc(t(K, V, _, _, Right), Key, Value) :-
    (   Right == t -> Key = K, Value = V ; max_assoc(Right, Key, Value) ).

map_assoc(Goal, Tree) :- assoc_to_values(Tree, Values), maplist(Goal, Values).
map_assoc(Goal, Tree, Mapped) :- map_tree_(Tree, Goal, Mapped).

map_tree_(t, _, t).
map_tree_(t(K, V, Height, Left, Right), Goal, t(K, W, Height, NewLeft, NewRight)) :-
    map_tree_(Left, Goal, NewLeft),
    call(Goal, V, W),
    map_tree_(Right, Goal, NewRight).
