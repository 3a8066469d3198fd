% Older names, which textbooks still use.

:- module(backcomp, [
    'C'/3, abs/2, checklist/2, concat/3, displayq/1, free_variables/2, merge/3, merge_set/3,
    proper_list/1, sformat/2, sformat/3, string_to_list/2, sublist/3, substring/4, subsumes_chk/2,
    write_ln/1
]).

abs(Number, Size) :- Size is abs(Number).
checklist(Goal, List) :- maplist(Goal, List).
concat(Start, End, Whole) :- atom_concat(Start, End, Whole).
merge(Xs, Ys, Merged) :- append(Xs, Ys, Both), msort(Both, Merged).
merge_set(Xs, Ys, Merged) :- ord_union(Xs, Ys, Merged).
sformat(Text, Format, Arguments) :- format(atom(Text), Format, Arguments).
string_to_list(Text, Codes) :- string_codes(Text, Codes).
sublist(Goal, List, Kept) :- include(Goal, List, Kept).
subsumes_chk(General, Specific) :- subsumes_term(General, Specific).
write_ln(Term) :- writeln(Term).
sformat(Text, Format) :- format(atom(Text), Format, []).
'C'([Item|Rest], Item, Rest).
displayq(Term) :- write_term(Term, [quoted(true), ignore_ops(true)]).
free_variables(Term, Variables) :- term_variables(Term, Variables).
proper_list(Term) :- is_list(Term).
substring(Text, Start, Length, Part) :-
    Before is Start - 1, sub_string(Text, Before, Length, _, Part).
