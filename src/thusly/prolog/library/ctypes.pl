% Classes of characters, each given as a character or its code.

:- module(ctypes, [
    is_alnum/1, is_alpha/1, is_ascii/1, is_cntrl/1, is_csym/1, is_csymf/1, is_digit/1, is_endline/1,
    is_graph/1, is_lower/1, is_period/1, is_print/1, is_punct/1, is_quote/1, is_space/1, is_upper/1,
    is_white/1, to_lower/2, to_upper/2
]).

is_alnum(Char) :- code_type(Char, alnum).
is_alpha(Char) :- code_type(Char, alpha).
is_digit(Char) :- code_type(Char, digit).
is_lower(Char) :- code_type(Char, lower).
is_punct(Char) :- code_type(Char, punct).
is_space(Char) :- code_type(Char, space).
is_upper(Char) :- code_type(Char, upper).
is_ascii(Char) :- code_type(Char, ascii).
is_cntrl(Char) :- code_type(Char, cntrl).
is_csym(Char) :- code_type(Char, csym).
is_csymf(Char) :- code_type(Char, csymf).
is_graph(Char) :- code_type(Char, graph).
is_period(Char) :- code_type(Char, period).
is_print(Char) :- code_type(Char, print).
is_quote(Char) :- code_type(Char, quote).
is_white(Char) :- code_type(Char, white).
is_endline(Char) :- code_type(Char, end_of_line).

to_lower(Given, Code) :-
    char_of_(Given, Char), downcase_atom(Char, Lower), atom_codes(Lower, [Code|_]).
to_upper(Given, Code) :-
    char_of_(Given, Char), upcase_atom(Char, Upper), atom_codes(Upper, [Code|_]).

char_of_(Given, Char) :- ( integer(Given) -> char_code(Char, Given) ; Char = Given ).
