% A meta-interpreter that proves a goal and prints its proof.
%
%     thusly ask examples/prolog/interpreter.pl -q main

:- dynamic parent/2, ancestor/2, born/2, elder/2, childless/1.

parent(ann, bob).
parent(bob, cal).
parent(bob, dee).
parent(dee, eve).

born(cal, 1994).
born(dee, 1991).

ancestor(X, Y) :- parent(X, Y).
ancestor(X, Z) :- parent(X, Y), ancestor(Y, Z).

elder(X, Y) :- parent(P, X), parent(P, Y), born(X, A), born(Y, B), A < B.

childless(X) :- parent(_, X), \+ parent(X, _).

% prove(Goal, Proofs): Proofs holds a tree for each conjunct of Goal.
prove(true, []) :- !.
prove((A, B), Proofs) :- !, prove(A, First), prove(B, Second), append(First, Second, Proofs).
prove(\+ Goal, [checked(\+ Goal)]) :- !, \+ prove(Goal, _).
prove(Goal, [checked(Goal)]) :- primitive(Goal), !, call(Goal).
prove(Goal, [because(Goal, Proofs)]) :- clause(Goal, Body), prove(Body, Proofs).

primitive(_ < _).
primitive(_ is _).

show(Indent, checked(Goal)) :- tab(Indent), writeq(Goal), writeln(' is checked').
show(Indent, because(Goal, [])) :- tab(Indent), writeq(Goal), writeln(' is a fact').
show(Indent, because(Goal, [Proof|Proofs])) :-
    tab(Indent), writeq(Goal), writeln(' because'),
    Deeper is Indent + 2,
    maplist(show(Deeper), [Proof|Proofs]).

main :-
    listing(ancestor/2),
    forall(member(Goal, [ancestor(ann, eve), elder(_, _), childless(_), ancestor(eve, _)]),
           (   prove(Goal, [Proof])
           ->  numbervars(Proof, 0, _), show(0, Proof), nl
           ;   numbervars(Goal, 0, _), format("~q has no proof~n", [Goal])
           )).
