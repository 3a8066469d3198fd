% Older names, which textbooks still use.

:- module(backcomp, [
    abs/2, checklist/2, concat/3, merge/3, merge_set/3, sformat/3, string_to_list/2,
    sublist/3, subsumes_chk/2, write_ln/1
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
