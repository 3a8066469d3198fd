% Looking inside terms, and mapping over their parts.

:- module(terms, [
    contains_term/2, contains_var/2, free_of_term/2, free_of_var/2, mapargs/3, mapsubterms/3,
    occurrences_of_term/3, occurrences_of_var/3, sub_var/2, term_variables/3, variant/2
]).

variant(One, Other) :- One =@= Other.

term_variables(Term, Variables, Tail) :- term_variables(Term, Own), append(Own, Tail, Variables).

sub_var(Part, Term) :- sub_term(Each, Term), Each == Part.
contains_var(Part, Term) :- once(sub_var(Part, Term)).
contains_term(Part, Term) :- once(sub_term(Part, Term)).
free_of_var(Part, Term) :- \+ sub_var(Part, Term).
free_of_term(Part, Term) :- \+ sub_term(Part, Term).
occurrences_of_var(Part, Term, Count) :- aggregate_all(count, system:sub_var(Part, Term), Count).
occurrences_of_term(Part, Term, Count) :- aggregate_all(count, system:sub_term(Part, Term), Count).

mapargs(Goal, Term, Mapped) :-
    (   compound(Term)
    ->  Term =.. [Name|Args], same_length(Args, New), Mapped =.. [Name|New]
    ;   compound_name_arguments(Mapped, Name, New), same_length(New, Args), Term =.. [Name|Args]
    ),
    maplist(Goal, Args, New).

mapsubterms(Goal, Term, Mapped) :-
    (   nonvar(Term), call(Goal, Term, New) -> Mapped = New
    ;   compound(Term) -> mapargs(system:mapsubterms(Goal), Term, Mapped)
    ;   Mapped = Term
    ).
