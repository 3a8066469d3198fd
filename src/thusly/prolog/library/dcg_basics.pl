% Grammar rules for the common tokens of a list of codes.

:- module(dcg_basics, [
    alpha_to_lower/3, blank/2, blanks/2, blanks_to_nl/2, digit/3, digits/3, eol/2, eos/2, float/3,
    integer/3, nonblank/3, nonblanks/3, number/3, remainder/3, string/3, string_without/4, white/2,
    whites/2, xdigit/3, xdigits/3, xinteger/3
]).

eos([], []).
remainder(Rest, Rest, []).

eol --> ( `\n` ; `\r\n` ; eos ), !.

string([]) --> [].
string([Code|Codes]) --> [Code], string(Codes).

string_without(Ends, Codes) -->
    { is_list(Ends) -> EndCodes = Ends ; atom_codes(Ends, EndCodes) },
    until_(EndCodes, Codes).

until_(Ends, [Code|Codes]) --> [Code], { \+ memberchk(Code, Ends) }, !, until_(Ends, Codes).
until_(_, []) --> [].

one_of_(Class, Code) --> [Code], { nonvar(Code), code_type(Code, Class) }.

all_of_(Class, [Code|Codes]) --> one_of_(Class, Code), !, all_of_(Class, Codes).
all_of_(_, []) --> [].

blank --> one_of_(space, _).
blanks --> all_of_(space, _).
white --> one_of_(white, _).
whites --> all_of_(white, _).
nonblank(Code) --> one_of_(graph, Code).
nonblanks(Codes) --> all_of_(graph, Codes).
digit(Code) --> one_of_(digit, Code).
digits(Codes) --> all_of_(digit, Codes).

blanks_to_nl --> ( eol -> [] ; blank, blanks_to_nl ).

alpha_to_lower(Lower) -->
    one_of_(alpha, Code),
    { code_type(Code, upper(Small)) -> Lower = Small ; Lower = Code }.

integer(Value) --> { integer(Value) }, !, spelt_(Value).
integer(Value) --> signed_(Codes), { number_codes(Value, Codes) }.

float(Value) --> number(Value), { float(Value) }.

number(Value) --> { number(Value) }, !, spelt_(Value).
number(Value) -->
    signed_(Whole),
    (   `.`, digits([Digit|Digits]) -> { Fraction = [0'., Digit|Digits] } ; { Fraction = [] } ),
    (   ( `e` ; `E` ), signed_(Power) -> { Exponent = [0'e|Power] } ; { Exponent = [] } ),
    { append([Whole, Fraction, Exponent], Codes), number_codes(Value, Codes) }.

xinteger(Value) -->
    hexadecimal_([Digit|Digits]),
    { number_codes(Value, [0'0, 0'x, Digit|Digits]) }.

hexadecimal_([Code|Codes]) --> one_of_(xdigit(_), Code), !, hexadecimal_(Codes).
hexadecimal_([]) --> [].

signed_(Codes) -->
    (   `-` -> { Codes = [0'-, Digit|Digits] } ; ( `+` -> [] ; [] ), { Codes = [Digit|Digits] } ),
    digits([Digit|Digits]).

spelt_(Number, Codes, Rest) :- number_codes(Number, Spelling), append(Spelling, Rest, Codes).

xdigit(Weight) --> one_of_(xdigit(Weight), _).

xdigits([Weight|Weights]) --> xdigit(Weight), !, xdigits(Weights).
xdigits([]) --> [].
