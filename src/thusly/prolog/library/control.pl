% Goals run for a part of their solutions, or for their time; and the standard errors.

:- module(control, [
    aggregate/3, aggregate_all/4, assertion/1, catch_with_backtrace/3, domain_error/2,
    existence_error/2, existence_error/3, foreach/2, instantiation_error/1, limit/2, offset/2,
    order_by/2, permission_error/3, representation_error/1, resource_error/1, sub_term/2,
    syntax_error/1, time/1, type_error/2, uninstantiation_error/1
]).

limit(Most, Goal) :- Most > 0, call_nth(Goal, Count), ( Count =:= Most -> ! ; true ).

offset(Skipped, Goal) :- call_nth(Goal, Count), Count > Skipped.

order_by(Specs, Goal) :-
    findall(Specs-Goal, Goal, Solutions),
    length(Specs, Count),
    sort_by_specs_(Count, Specs, Solutions, Sorted),
    member(Specs-Goal, Sorted).

% Sorting is stable, so the last key goes first.
sort_by_specs_(0, _, Sorted, Sorted) :- !.
sort_by_specs_(Position, Specs, Solutions, Sorted) :-
    nth1(Position, Specs, Spec),
    (   Spec = asc(_) -> Order = (@=<)
    ;   Spec = desc(_) -> Order = (@>=)
    ;   domain_error(order_specifier, Spec)
    ),
    findall(Key-(Keys-Goal), (member(Keys-Goal, Solutions), nth1(Position, Keys, Key)), Keyed),
    sort(1, Order, Keyed, InOrder),
    pairs_values(InOrder, Resorted),
    Earlier is Position - 1,
    sort_by_specs_(Earlier, Specs, Resorted, Sorted).

aggregate(Spec, Goal, Result) :-
    bagof(Spec, Goal, Instances),
    copy_term_nat(Spec, Each),
    aggregate_all(Each, system:member(Each, Instances), Result).

aggregate_all(Spec, Discriminator, Goal, Result) :-
    findall(Discriminator-Spec, Goal, Pairs),
    sort(Pairs, Distinct),
    aggregate_all(Spec, system:member(_-Spec, Distinct), Result).

foreach(Generator, Goal) :-
    term_variables(Generator, Local),
    findall(Local, Generator, Bindings),
    term_variables(Local-Goal, All),
    append(Local, Shared, All),
    each_instance_(Bindings, Local-Shared-Goal, Shared).

each_instance_([], _, _).
each_instance_([Values|Rest], Template, Shared) :-
    copy_term_nat(Template, Values-Shared-Goal),
    call(Goal),
    each_instance_(Rest, Template, Shared).

time(Goal) :-
    statistics(inferences, Steps),
    statistics(cputime, Start),
    (   call(Goal) *-> report_time_(Steps, Start) ; report_time_(Steps, Start), fail ).

report_time_(Steps, Start) :-
    statistics(inferences, StepsNow),
    statistics(cputime, Now),
    flush_output(user_output),
    format(user_error, "% ~D inferences, ~3f CPU seconds~n", [StepsNow - Steps, Now - Start]).

catch_with_backtrace(Goal, Ball, Recovery) :- catch(Goal, Ball, Recovery).

assertion(Goal) :- ( \+ \+ Goal -> true ; throw(error(assertion_failed(Goal), _)) ).

sub_term(Term, Term).
sub_term(Part, Term) :- compound(Term), Term =.. [_|Args], member(Arg, Args), sub_term(Part, Arg).

instantiation_error(_) :- throw(error(instantiation_error, _)).
type_error(Type, Term) :- throw(error(type_error(Type, Term), _)).
domain_error(Domain, Term) :- throw(error(domain_error(Domain, Term), _)).
existence_error(Kind, Term) :- throw(error(existence_error(Kind, Term), _)).
permission_error(Action, Kind, Term) :- throw(error(permission_error(Action, Kind, Term), _)).
existence_error(Kind, Term, Among) :- throw(error(existence_error(Kind, Term, Among), _)).
representation_error(Limit) :- throw(error(representation_error(Limit), _)).
resource_error(Resource) :- throw(error(resource_error(Resource), _)).
syntax_error(Reason) :- throw(error(syntax_error(Reason), _)).
uninstantiation_error(Term) :- throw(error(uninstantiation_error(Term), _)).
