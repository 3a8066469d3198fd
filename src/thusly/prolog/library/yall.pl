% Lambdas: Parameters>>Body, or Free/Parameters>>Body to share the variables in Free.
% Each call works on a copy, so variables that are unbound then are its own.

:- module(yall, [
    '>>'/2, '>>'/3, '>>'/4, '>>'/5, '>>'/6, '>>'/7, '>>'/8
]).

'>>'(Parameters, Body) :- lambda_(Parameters, Body, []).
'>>'(Parameters, Body, A1) :- lambda_(Parameters, Body, [A1]).
'>>'(Parameters, Body, A1, A2) :- lambda_(Parameters, Body, [A1, A2]).
'>>'(Parameters, Body, A1, A2, A3) :- lambda_(Parameters, Body, [A1, A2, A3]).
'>>'(Parameters, Body, A1, A2, A3, A4) :- lambda_(Parameters, Body, [A1, A2, A3, A4]).
'>>'(Parameters, Body, A1, A2, A3, A4, A5) :- lambda_(Parameters, Body, [A1, A2, A3, A4, A5]).
'>>'(Parameters, Body, A1, A2, A3, A4, A5, A6) :- lambda_(Parameters, Body, [A1, A2, A3, A4, A5, A6]).

lambda_(Head, Body, Arguments) :-
    must_be(nonvar, Head),
    (   Head = Free/Parameters -> true ; Free = [], Parameters = Head ),
    must_be(list, Parameters),
    copy_term_nat(Free-Parameters-Body, Free-OwnParameters-OwnBody),
    (   pass_(OwnParameters, Arguments, Extra)
    ->  apply(OwnBody, Extra)
    ;   length(Parameters, Wanted), length(Arguments, Given), Wanted > Given,
        domain_error(lambda_parameters, Head>>Body)
    ).

pass_([], Extra, Extra).
pass_([X|Parameters], [X|Arguments], Extra) :- pass_(Parameters, Arguments, Extra).
