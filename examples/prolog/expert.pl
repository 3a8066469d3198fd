% An expert system shell with its own rule syntax. It asks you about a bicycle.
% Answer each question with `yes.`, `no.` or `why.`
%
%     thusly ask examples/prolog/expert.pl -q main

:- op(900, fx, if).
:- op(800, xfx, then).
:- op(300, xfy, or).
:- op(200, xfy, and).

:- dynamic answered/2.

if tyre_soft and (hissing or soft_again_after_pumping) then puncture.
if pedals_slip and chain_stretched then worn_chain.
if puncture then advice('Patch the inner tube').
if tyre_soft then advice('Pump up the tyre').
if worn_chain then advice('Replace the chain').
if pedals_slip then advice('Adjust the gear cable').

question(tyre_soft, 'Is a tyre soft').
question(hissing, 'Can you hear it hiss').
question(soft_again_after_pumping, 'Is it soft again a day after pumping').
question(pedals_slip, 'Do the pedals slip').
question(chain_stretched, 'Does the chain lift off its ring').

% holds(Claim, Rules, Proof): Rules are those being tried, innermost first.
holds(A and B, Rules, P and Q) :- !, holds(A, Rules, P), holds(B, Rules, Q).
holds(A or B, Rules, Proof) :- !, ( holds(A, Rules, Proof) ; holds(B, Rules, Proof) ).
holds(Claim, Rules, told(Claim)) :- question(Claim, _), !, ask(Claim, Rules, yes).
holds(Claim, Rules, shown(Claim, Proof)) :-
    if Condition then Claim,
    holds(Condition, [if Condition then Claim|Rules], Proof).

ask(Claim, _, Answer) :- answered(Claim, Known), !, Answer = Known.
ask(Claim, Rules, Answer) :-
    question(Claim, Text),
    repeat,
    format("~w? ", [Text]),
    read(Reply),
    settles(Reply, Rules, Given), !,
    assertz(answered(Claim, Given)),
    Answer = Given.

settles(Reply, Rules, Given) :-
    (   memberchk(Reply-Given, [yes-yes, no-no, end_of_file-no]) -> true
    ;   Reply == why -> forall(member(Rule, Rules), format("I am trying: ~q~n", [Rule])), fail
    ;   writeln('Please answer yes, no or why.'), fail
    ).

how(P and Q) :- how(P), how(Q).
how(told(Claim)) :- format("  you said ~w~n", [Claim]).
how(shown(Claim, Proof)) :- how(Proof), format("  so ~w~n", [Claim]).

main :-
    retractall(answered(_, _)),
    (   holds(advice(Advice), [], Proof)
    ->  format("~n~w, since~n", [Advice]), how(Proof)
    ;   format("~nI find nothing wrong.~n")
    ).
