% Lists of Key-Value pairs.

:- module(pairs, [
    group_pairs_by_key/2, map_list_to_pairs/3, pairs_keys/2, pairs_keys_values/3,
    pairs_values/2, transpose_pairs/2
]).

pairs_keys_values([], [], []).
pairs_keys_values([Key-Value|Pairs], [Key|Keys], [Value|Values]) :-
    pairs_keys_values(Pairs, Keys, Values).

pairs_keys(Pairs, Keys) :- pairs_keys_values(Pairs, Keys, _).
pairs_values(Pairs, Values) :- pairs_keys_values(Pairs, _, Values).

transpose_pairs(Pairs, Transposed) :-
    pairs_keys_values(Pairs, Keys, Values),
    pairs_keys_values(Flipped, Values, Keys),
    keysort(Flipped, Transposed).

map_list_to_pairs(KeyOf, Values, Pairs) :-
    maplist(KeyOf, Values, Keys),
    pairs_keys_values(Pairs, Keys, Values).

group_pairs_by_key([], []).
group_pairs_by_key([Key-Value|Pairs], [Key-[Value|Values]|Groups]) :-
    under_key_(Pairs, Key, Values, Rest),
    group_pairs_by_key(Rest, Groups).

under_key_([Other-Value|Pairs], Key, [Value|Values], Rest) :-
    Other == Key, !,
    under_key_(Pairs, Key, Values, Rest).
under_key_(Rest, _, [], Rest).
