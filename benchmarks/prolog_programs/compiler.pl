% A tokeniser, a parser and a stack machine for arithmetic.

tokens([], []).
tokens([C|Cs], Tokens) :- C =:= 32, !, tokens(Cs, Tokens).
tokens([C|Cs], [num(N)|Tokens]) :- digit(C), !, D is C - 48, number(Cs, D, N, Rest), tokens(Rest, Tokens).
tokens([C|Cs], [id(Name)|Tokens]) :- letter(C), !, letters(Cs, More, Rest), atom_codes(Name, [C|More]), tokens(Rest, Tokens).
tokens([C|Cs], [Symbol|Tokens]) :- char_code(Symbol, C), tokens(Cs, Tokens).

digit(C) :- C >= 48, C =< 57.
letter(C) :- C >= 97, C =< 122.

number([C|Cs], N0, N, Rest) :- digit(C), !, N1 is N0 * 10 + C - 48, number(Cs, N1, N, Rest).
number(Rest, N, N, Rest).

letters([C|Cs], [C|More], Rest) :- letter(C), !, letters(Cs, More, Rest).
letters(Rest, [], Rest).

sum(Tree) --> product(Left), sum_rest(Left, Tree).
sum_rest(Left, Tree) --> [Op], { memberchk(Op, [+, -]) }, !, product(Right), { Node =.. [Op, Left, Right] }, sum_rest(Node, Tree).
sum_rest(Tree, Tree) --> [].
product(Tree) --> factor(Left), product_rest(Left, Tree).
product_rest(Left, Tree) --> [*], !, factor(Right), product_rest(Left * Right, Tree).
product_rest(Tree, Tree) --> [].
factor(num(N)) --> [num(N)].
factor(id(Name)) --> [id(Name)].
factor(Tree) --> ['('], sum(Tree), [')'].

code(num(N)) --> !, [push(N)].
code(id(Name)) --> !, [load(Name)].
code(Node) --> { Node =.. [Op, Left, Right] }, code(Left), code(Right), [apply(Op)].

run([], _, [Value], Value).
run([Instruction|Code], Names, Stack, Value) :- step(Instruction, Names, Stack, Next), run(Code, Names, Next, Value).

step(push(N), _, Stack, [N|Stack]).
step(load(Name), Names, Stack, [N|Stack]) :- member(Name = N, Names), !.
step(apply(Op), _, [B, A|Stack], [C|Stack]) :- Sum =.. [Op, A, B], C is Sum.

turns(5000).
work(Value) :-
    atom_codes('(width + 12) * (height - 3) + 250 * (depth + width * (7 - height)) - 18 * depth', Text),
    tokens(Text, Tokens), phrase(sum(Tree), Tokens), phrase(code(Tree), Code),
    run(Code, [width = 40, height = 25, depth = 9], [], Value).
