% Classes of characters, each given as a character or its code.

:- module(ctypes, [
    is_alnum/1, is_alpha/1, is_digit/1, is_lower/1, is_punct/1, is_space/1, is_upper/1
]).

is_alnum(Char) :- code_type(Char, alnum).
is_alpha(Char) :- code_type(Char, alpha).
is_digit(Char) :- code_type(Char, digit).
is_lower(Char) :- code_type(Char, lower).
is_punct(Char) :- code_type(Char, punct).
is_space(Char) :- code_type(Char, space).
is_upper(Char) :- code_type(Char, upper).
