% Innermost term rewriting, which walks terms with functor/3 and arg/3.

normal(Term, Term) :- atomic(Term), !.
normal(Term, Normal) :-
    functor(Term, Name, Arity),
    functor(Inner, Name, Arity),
    normal_arguments(Arity, Term, Inner),
    ( rule(Inner, Next), normal(Next, Normal) ; Normal = Inner ), !.

normal_arguments(0, _, _) :- !.
normal_arguments(N, Term, Inner) :-
    arg(N, Term, Old), arg(N, Inner, New),
    normal(Old, New),
    M is N - 1,
    normal_arguments(M, Term, Inner).

rule(plus(z, Y), Y).
rule(plus(s(X), Y), s(plus(X, Y))).
rule(times(z, _), z).
rule(times(s(X), Y), plus(Y, times(X, Y))).
rule(fact(z), s(z)).
rule(fact(s(X)), times(s(X), fact(X))).
rule(app(nil, L), L).
rule(app(cons(H, T), L), cons(H, app(T, L))).
rule(rev(nil), nil).
rule(rev(cons(H, T)), app(rev(T), cons(H, nil))).
rule(len(nil), z).
rule(len(cons(_, T)), s(len(T))).
rule(upto(z), nil).
rule(upto(s(X)), cons(X, upto(X))).

size(Term, 1) :- atomic(Term), !.
size(Term, Size) :- functor(Term, _, Arity), sizes(Arity, Term, 1, Size).

sizes(0, _, Size, Size) :- !.
sizes(N, Term, Before, Size) :-
    arg(N, Term, Part), size(Part, Own), After is Before + Own,
    M is N - 1, sizes(M, Term, After, Size).

turns(400).
work(Size) :- normal(plus(fact(s(s(s(s(z))))), len(rev(upto(fact(s(s(s(z)))))))), N), size(N, Size).
