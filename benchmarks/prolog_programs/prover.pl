% Wang's sequent calculus for propositions, on the pigeonhole principle and some chains.

:- op(700, xfy, iff), op(650, xfy, implies), op(600, xfy, or), op(550, xfy, and), op(500, fy, ~).

valid(Formula) :- prove([], [Formula], [], []).

prove([~A|Ls], Rs, Ts, Fs) :- !, prove(Ls, [A|Rs], Ts, Fs).
prove([A and B|Ls], Rs, Ts, Fs) :- !, prove([A, B|Ls], Rs, Ts, Fs).
prove([A or B|Ls], Rs, Ts, Fs) :- !, prove([A|Ls], Rs, Ts, Fs), prove([B|Ls], Rs, Ts, Fs).
prove([A implies B|Ls], Rs, Ts, Fs) :- !, prove([B|Ls], Rs, Ts, Fs), prove(Ls, [A|Rs], Ts, Fs).
prove([A iff B|Ls], Rs, Ts, Fs) :- !, prove([A, B|Ls], Rs, Ts, Fs), prove(Ls, [A, B|Rs], Ts, Fs).
prove([Atom|Ls], Rs, Ts, Fs) :- !, ( among(Atom, Fs) -> true ; prove(Ls, Rs, [Atom|Ts], Fs) ).
prove([], [~A|Rs], Ts, Fs) :- !, prove([A], Rs, Ts, Fs).
prove([], [A or B|Rs], Ts, Fs) :- !, prove([], [A, B|Rs], Ts, Fs).
prove([], [A and B|Rs], Ts, Fs) :- !, prove([], [A|Rs], Ts, Fs), prove([], [B|Rs], Ts, Fs).
prove([], [A implies B|Rs], Ts, Fs) :- !, prove([A], [B|Rs], Ts, Fs).
prove([], [A iff B|Rs], Ts, Fs) :- !, prove([A], [B|Rs], Ts, Fs), prove([B], [A|Rs], Ts, Fs).
prove([], [Atom|Rs], Ts, Fs) :- ( among(Atom, Ts) -> true ; prove([], Rs, Ts, [Atom|Fs]) ).

among(X, [X|_]).
among(X, [_|Xs]) :- among(X, Xs).

problem(pigeons, (a1 or a2 or a3) and (b1 or b2 or b3) and (c1 or c2 or c3) and (d1 or d2 or d3)
    implies a1 and (b1 or c1 or d1) or b1 and (c1 or d1) or c1 and d1
         or a2 and (b2 or c2 or d2) or b2 and (c2 or d2) or c2 and d2
         or a3 and (b3 or c3 or d3) or b3 and (c3 or d3) or c3 and d3).
problem(parity, (p iff q iff r iff s iff t) iff (t iff s iff r iff q iff p)).
problem(chain, (p implies q) and (q implies r) and (r implies s) implies (~s implies ~p)).
problem(converse, (p implies q) implies (q implies p)).

turns(100).
work(Valid) :- findall(Name, (problem(Name, Formula), valid(Formula)), Valid).
