% Cryptarithms: each letter is a different digit, and no word starts with 0.
%
%     thusly ask examples/prolog/cryptarithm.pl -q main
%     thusly ask examples/prolog/cryptarithm.pl -q "adds_up([to, go], out, Numbers, Total)"

:- use_module(library(clpfd)).

adds_up(Words, Result, Numbers, Total) :-
    atomic_list_concat([Result|Words], Text),
    atom_chars(Text, Written),
    sort(Written, Letters),
    pairs_keys_values(Key, Letters, Digits),
    Digits ins 0..9,
    all_different(Digits),
    maplist(spelled(Key), [Result|Words], [Right|Terms]),
    foldl(added, Terms, 0, Left),
    Left #= Right,
    labeling([ff], Digits),
    maplist(#=, [Total|Numbers], [Right|Terms]).

% The word's value, as an expression over its letters' digits.
spelled(Key, Word, Value) :-
    atom_chars(Word, Letters),
    maplist(digit(Key), Letters, [First|Others]),
    First #\= 0,
    foldl(shifted, Others, First, Value).

digit(Key, Letter, Digit) :- memberchk(Letter-Digit, Key).
shifted(Digit, Value, 10 * Value + Digit).
added(Term, Sum, Sum + Term).

puzzle([send, more], money).
puzzle([cross, roads], danger).
puzzle([forty, ten, ten], sixty).

main :-
    forall(( puzzle(Words, Result), adds_up(Words, Result, Numbers, Total) ),
           ( atomic_list_concat(Words, ' + ', Question),
             atomic_list_concat(Numbers, ' + ', Answer),
             format("~w = ~w: ~w = ~d~n", [Question, Result, Answer, Total]) )).
