% The sieve of Eratosthenes in the dynamic database.

:- dynamic candidate/1, prime/1.

primes(Most) :-
    retractall(prime(_)),
    forall(between(2, Most, N), assertz(candidate(N))),
    sift(Most).

sift(Most) :- retract(candidate(First)), !, assertz(prime(First)), strike(First, First, Most), sift(Most).
sift(_).

strike(Step, Last, Most) :-
    Next is Last + Step,
    Next =< Most, !,
    ( retract(candidate(Next)) -> true ; true ),
    strike(Step, Next, Most).
strike(_, _, _).

turns(9).
work(Count) :- primes(10000), aggregate_all(count, prime(_), Count).
