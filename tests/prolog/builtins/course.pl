% What course files do beyond ISO. It writes the same here as in SWI-Prolog.

show(Goal) :- forall(catch(Goal, error(Formal, _), (shown(Formal), fail)), shown(Goal)).
shown(Goal) :- \+ \+ ( numbervars(Goal, 0, _), print(Goal), nl ).

% Directives

:- mode(show(+)).
:- autoload(library(lists), [append/3]).
:- arithmetic_function(twice/1).

twice(X, Y) :- Y is 2 * X.
doubled(X, Y) :- Y is twice(X) + twice(1 + twice(X)), \+ twice(X) > 100.

:- dynamic verbose/0.
:- assertz(verbose).
:- if(verbose).
level(loud).
:- if(fail).
this is ( not Prolog.
:- elif(current_predicate(twice/2)).
level(inner).
:- else.
level(never).
:- endif.
:- elif(true).
level(too_late).
:- else.
level(quiet).
:- endif.

% Syntax

greet() :- write(hello), nl.

size([], Size) => Size = 0.
size([_|Rest], Size) => size(Rest, Less), Size is Less + 1.
kind(X, X, Kind) => Kind = same.
kind(f(X), _, Kind), X > 0 => Kind = positive.
kind(_, _, Kind) => Kind = other.

term_expansion(both(A, B), [link(A, B), link(B, A)]).
term_expansion(dropped(_), []).
term_expansion(word(W), (noun --> [W])).
term_expansion(square(N), squared(N, M)) :- twice(N, Two), M is Two * N // 2.

both(a, b).
dropped(1).
word(cat).
square(7).

forget :- retract(carried(_)), fail.
carries :- carried(_).

% Terms that change

count(Goal, Count) :-
    State = count(0),
    (   call(Goal), arg(1, State, Old), New is Old + 1, nb_setarg(1, State, New), fail
    ;   arg(1, State, Count)
    ).

new_state(state(0, inner(0), [cell(a)])).
built(State) :- State = state(0, inner(0), [cell(a)]).
:- dynamic kept/1.
kept(state(0, inner(0), [cell(a)])).
:- table tabled/1.
tabled(State) :- built(State).

changed(Make, Before, After) :-
    call(Make, State), duplicate_term(State, Before),
    State = state(_, Inner, [Cell]),
    nb_setarg(1, State, 1), nb_setarg(1, Inner, 2), setarg(1, Cell, b),
    After = State.

swap(Array, I, J) :- arg(I, Array, X), arg(J, Array, Y), setarg(I, Array, Y), setarg(J, Array, X).

primes(Most, Primes) :-
    functor(Sieve, sieve, Most),
    forall(between(1, Most, N), nb_setarg(N, Sieve, true)),
    forall(( between(2, Most, N), between(N, Most, K), M is N * K, M =< Most ),
           nb_setarg(M, Sieve, false)),
    findall(N, ( between(2, Most, N), arg(N, Sieve, true) ), Primes).

total(Numbers, Total) :-
    Sum = sum(0),
    maplist([N]>>( arg(1, Sum, Old), New is Old + N, nb_setarg(1, Sum, New) ), Numbers),
    arg(1, Sum, Total).

changes :-
    show(count(member(_, [a, b, c]), _)), show(count(between(1, 3000, _), _)),
    forall(( member(Make, [new_state, built, kept, tabled]), between(1, 2, _) ),
           show(changed(Make, _, _))),
    show(( A = f(x, y, z), swap(A, 1, 3) )),
    show(( B = f(1), ( setarg(1, B, 2), fail ; true ) )),
    show(( C = f(1), D = g(C), setarg(1, C, Later), Later = 5, D = g(_) )),
    show(( X = 1, E = f(X, X), setarg(2, E, 2) )),
    show(( nb_setval(v, v(0)), nb_getval(v, V), nb_setarg(1, V, 9), nb_getval(v, _) )),
    show(( F = f(1), copy_term(g(F, _), g(Shared, _)), setarg(1, Shared, 2) )),
    show(( G = f(1), call_with_time_limit(5, setarg(1, G, 2)) )),
    show(setarg(3, f(a), b)), show(primes(30, _)), show(total([1, 2, 3], _)).

% Clause references and stream positions

:- dynamic note/1.

references :-
    assertz(note(1)), assertz(note(1), Second), asserta((note(X) :- X > 5), First),
    clause(Head, Body, First), shown(Head-Body), nth_clause(_, N, Second), shown(N),
    instance(Second, Clause), shown(Clause), erase(First), erase(Second),
    show(clause(note(_), _)),
    forall(clause(note(_), true, Each), erase(Each)), show(\+ note(_)).

positions :-
    open_string("one.\ntwo(2). three.", In), read(In, _), get_char(In, _),
    stream_property(In, position(Position)), read(In, Two),
    line_count(In, Line), set_stream_position(In, Position), read(In, Again),
    stream_position_data(char_count, Position, Chars), shown([Two, Again, Line, Chars]).

libraries :-
    vertices_edges_to_ugraph([z], [a-b, b-c, a-c, c-d], G), shown(G),
    forall(member(Goal, [
        edges(G, _), vertices(G, _), neighbours(a, G, _), reachable(b, G, _), top_sort([a-[b], b-[]], _),
        transitive_closure(G, _), transpose_ugraph(G, _), add_edges(G, [d-e], _), del_edges(G, [a-b], _),
        add_vertices(G, [m], _), del_vertices(G, [c], _), top_sort([a-[b], b-[a]], _),
        option(depth(_), [depth = 3]), option(depth(_), [], 1), select_option(a(_), [b(1), a(2)], _),
        to_lower(0'A, _), to_upper(0'a, _), is_white(32), is_period(0'.), is_csym(0'_), is_print(0'a),
        is_quote(34), is_graph(0'a), is_ascii(65), is_cntrl(1), is_endline(10), 'C'([a], _, _)
    ]), show(Goal)).

spin(N) :- M is N + 1, spin(M).

main :-
    libraries,
    show(doubled(3, _)), show(level(_)), greet, greet(),
    show(size([a, b], _)), show(size(_, _)), show(kind(A, A, _)), show(kind(_, _, _)),
    show(kind(f(1), b, _)), show(kind(f(0), b, _)),
    show(link(_, _)), show(phrase(noun, _)), show(squared(_, _)), show(expand_term(both(1, 2), _)),
    show(\+ forget), show(\+ carries), show(unknown(Old, Old)),
    changes, references, positions,
    atom_codes(Tokyo, [26481, 20140]), format(atom(Quoted), "~q", [Tokyo]),
    atom_length(Quoted, Length), shown(Length), display('a b' + 1), nl,
    show(tokenize_atom('Is it, wor_ld 3.5 -4 x2 2x don\'t?', _)),
    show(ord_intersect([a, b], [b, c], _)), show(ord_intersection([a, b], [b, c], _, _)),
    show(stamp_date_time(1.0e9, _, 'UTC')), show(stamp_date_time(1.0e9, _, -3600)),
    show(date_time_stamp(date(2000, 13, 32, 0, 0, 0, 0, -, -), _)),
    format_time(atom(Time), '%a %A %b %B %d %e %F %H %I %j %k %m %M %p %R %T %u %y %3f %:z %%',
                date(2001, 9, 9, 13, 46, 40.25, -3600, -, -)),
    shown(Time), show(day_of_the_week(date(2020, 1, 2), _)),
    show(date_time_value(year, date(2020, 1, 2, 0, 0, 0, 0, -, -), _)),
    show(mapargs(succ, f(1, 2), _)), show(occurrences_of_var(a, f(a, g(a)), _)),
    show(call_with_time_limit(5, member(_, [1, 2]))),
    forall(member(Slow, [(repeat, fail), sleep(9), spin(0), \+ spin(0), findall(x, repeat, _)]),
           ( catch(call_with_time_limit(0.05, Slow), Late, true), functor(Late, Name, _), shown(Name) )),
    show(( dif(D, 1), call_with_time_limit(0.3, member(D, [1, 2])) )), sleep(0.4),
    char_conversion(x, y), set_prolog_flag(char_conversion, true),
    term_to_atom(Converted, 'f(x, \'x\')'), set_prolog_flag(char_conversion, false),
    shown(Converted).
