% Two grammars: one for English sentences, and one that reads and works out arithmetic.
%
%     thusly ask examples/prolog/parser.pl -q main

sentence(s(Subject, Predicate)) --> noun_phrase(Number, Subject), verb_phrase(Number, Predicate).

noun_phrase(Number, np(Article, Noun)) --> article(Number, Article), noun(Number, Noun).
noun_phrase(Number, np(Article, Noun, Place)) -->
    article(Number, Article), noun(Number, Noun), place(Place).

verb_phrase(Number, vp(Verb, Object)) --> verb(Number, Verb), noun_phrase(_, Object).
verb_phrase(Number, vp(Verb, Object, Place)) -->
    verb(Number, Verb), noun_phrase(_, Object), place(Place).

place(pp(Word, Object)) --> [Word], { member(Word, [in, near]) }, noun_phrase(_, Object).

article(_, the) --> [the].
article(singular, a) --> [a].

noun(singular, Noun) --> [Noun], { member(Noun, [robot, wumpus, cave]) }.
noun(plural, Noun) --> [Word], { atom_concat(Noun, s, Word), phrase(noun(singular, _), [Noun]) }.

verb(singular, see) --> [sees].
verb(plural, see) --> [see].

% An accumulator keeps subtraction and division left-associative without left recursion.
expression(Tree) --> term(First), more_terms(First, Tree).

more_terms(Left, Tree) --> "+", !, term(Right), more_terms(Left + Right, Tree).
more_terms(Left, Tree) --> "-", !, term(Right), more_terms(Left - Right, Tree).
more_terms(Tree, Tree) --> [].

term(Tree) --> factor(First), more_factors(First, Tree).

more_factors(Left, Tree) --> "*", !, factor(Right), more_factors(Left * Right, Tree).
more_factors(Left, Tree) --> "/", !, factor(Right), more_factors(Left / Right, Tree).
more_factors(Tree, Tree) --> [].

factor(Tree) --> spaces, ( "(" -> expression(Tree), ")" ; numeral(Tree) ), spaces.

numeral(Number) --> digits(Codes), { number_codes(Number, Codes) }.

digits([Code|Codes]) --> [Code], { code_type(Code, digit) }, ( digits(Codes) -> [] ; { Codes = [] } ).

spaces --> " ", !, spaces.
spaces --> [].

parse(Text) :-
    atomic_list_concat(Words, ' ', Text),
    findall(Tree, phrase(sentence(Tree), Words), Trees),
    length(Trees, Count),
    format("~w: ~d reading(s)~n", [Text, Count]),
    forall(member(Tree, Trees), format("  ~w~n", [Tree])).

calculate(Text) :-
    atom_codes(Text, Codes),
    (   phrase(expression(Tree), Codes)
    ->  Value is Tree, format("~w~t~20|~k = ~w~n", [Text, Tree, Value])
    ;   format("~w~t~20|is not arithmetic~n", [Text])
    ).

main :-
    maplist(parse, ['the robots see a wumpus', 'a robot sees the wumpus in the cave',
                    'a robots sees the cave']),
    maplist(calculate, ['10 - 4 - 3', '2 * (3 + 4) / 8', '1 + * 2']).
