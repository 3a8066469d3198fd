% Goals whose solutions, output and errors must be the same as in SWI-Prolog. `main` prints them.

:- use_module(library(dcg/basics)).

main :- forall(goal(Goal), try(Goal)).

try(Goal) :-
    show(Goal), write(' ==> '),
    catch(( findall(Goal, limit(4, Goal), Solutions), show(Solutions) ), error(Error, _), show(Error)),
    nl.

show(Term) :- \+ \+ ( numbervars(Term, 0, _), writeq(Term) ).

goal(_ is Expression) :- member(Expression, [
    7 / 2, 4 / 2, -7 // 2, -7 mod 2, -7 rem 2, 7 div -2, 2 ** 3, 2 ** -1, 2 ^ 100, 2 ** 0.5, 0 ^ 0,
    1 / 0, 1 / 0.0, 0 / 0.0, 5 mod 0, 5.0 mod 2, sqrt(-1), sqrt(16), 1.0e308 * 10, 0 ^ -1, acos(2),
    max(1, 1.0), min(2, 1.5), abs(-3), sign(-2.5), sign(0), gcd(12, -18), msb(1000), 1 << 70, -8 >> 1,
    5 /\ 3, 5 \/ 3, 5 xor 3, \ 5, round(2.5), round(-2.5), integer(0.49999999999999994), truncate(-2.7),
    ceiling(2.1), floor(-2.1), float(7), float_integer_part(-2.5), float_fractional_part(2.75), pi, e,
    exp(1), log(10), sin(1), atan2(1, 2), 0.1 + 0.2, 1.0e22, 1.0e-7, 100.0 * 100000, 1 / 3.0, [7], foo,
    foo(1), _ + 1, truncate(1.0e20), 10 ** 20 / 10 ** 19
]).
goal(Goal) :- member(Goal, [
    functor(f(a, b), _, _), functor(_, f, 2), functor([a], _, _), functor(_, _, _), arg(_, f(a, b), _),
    arg(0, f(a), _), f(a, _) =.. _, _ =.. [g, 1], _ =.. [1], _ =.. [f|_], copy_term(f(X, _, X), _),
    term_variables(f(X, g(_, X)), _), unify_with_occurs_check(X, f(X)), f(X, X) =@= f(_, _),
    subsumes_term(f(_), f(a)), subsumes_term(f(X, X), f(_, _)), compare(_, 1, 1.0), compare(_, f(b), g(a)),
    ground(f(_)), is_list([a|_]), ?=(a, b), ?=(_, a), compound_name_arguments(_, f, [a]),
    must_be(positive_integer, 0), must_be(list, a), must_be(integer, _), must_be(list(integer), [a]),
    succ(_, 1), succ(_, 0), succ(a, _), succ(_, _), plus(1, _, 5), plus(1, 2, _), between(1, inf, _),
    current_op(_, _, mod), op(1201, xfx, a), op(200, abc, a), op(200, xfx, ','),
    current_prolog_flag(bounded, _), (nb_setval(k, f(1)), nb_getval(k, _)), nb_getval(none, _),
    (b_setval(v, 1), ( b_setval(v, 2), fail ; b_getval(v, _) )), (flag(n, X, X + 5), flag(n, _, 0)),
    (gensym(a, _), gensym(a, _)), divmod(-7, 2, _, _), (recordz(r, f(_)), recorda(r, g), recorded(r, _)),
    (\+ \+ ( recorded(r, g, X), erase(X) ), recorded(r, _))
]).
goal(Goal) :- member(Goal, [
    length([a, b], _), length(_, 2), length([a|_], _), length(_, -1), length(a, _), length([a|b], _),
    length([a], a), member(_, [a, b]), member(a, _), memberchk(f(_), [g, f(1), f(2)]), memberchk(a, _),
    append(_, _, [1, 2]), append([[1], [2, 3]], _), select(_, [a, b], _), select(x, _, [a]),
    select(a, [a, b, a], z, _), selectchk(a, [a, b, a], _), nextto(_, _, [1, 2, 3]), last([1, 2], _),
    delete([a, f(1), b, f(2)], f(_), _), nth0(1, [a, b], _), nth1(_, [a, b], _), nth1(0, [a], _),
    nth1(2, _, x, [a, b]), nth0(_, [a, b], _, _), nth0(a, [a], _), reverse([1, 2, 3], _),
    permutation([1, 2, 3], _), flatten([a, [b, [_, []]], c], _), clumped([a, a, b, a], _),
    sum_list([1, 2.5], _), sumlist([], _), max_list([1, 3, 2], _), min_list([], _), numlist(1, 3, _),
    numlist(2, 1, _), max_member(_, [a, f(x), 3]), min_member(_, [a, f(x), 3]), is_set([a, b, a]),
    list_to_set([b, a, b, 1, 1.0], _), intersection([a, b, c], [c, a], _), union([a, b], [b, c], _),
    subtract([a, b, c], [b], _), subset([a], [b, a]), sort([c, 1, f(x), 2.0, b, 1, [x], g(a, b)], _),
    sort(a, _), sort([a|_], _), msort([b, a, b], _), sort(0, @>=, [1, 3, 2, 3], _), keysort([a], _),
    sort(1, @<, [f(2, a), f(1, b), f(2, c)], _), sort(1, @>, [f(2, a), f(1, b), f(2, c)], _),
    keysort([b-1, a-2, b-0], _), predsort(by_length, [[a, b], [c], [d, e], []], _),
    maplist(succ, [1, 2], _), maplist(plus, [1], [2], _), maplist(=(x), _), include(<(1), [1, 2, 3], _),
    exclude(<(1), [1, 2, 3], _), partition(<(1), [1, 2], _, _), partition(compare(_), [], _, _, _),
    foldl(plus, [1, 2, 3], 0, _), scanl(plus, [1, 2], 0, _), convlist(succ, [1, 2], _),
    maplist([X, Y]>>(Y is X * X), [1, 2], _), foldl([X, Y, Z]>>(Z is X + Y), [1, 2], 0, _),
    maplist({Z}/[X]>>(X = Z), [_, _]), call([X]>>plus(X, 1), 2, _),
    pairs_keys_values(_, [a], [1]), pairs_keys([a-1], _), transpose_pairs([a-2, b-1], _),
    map_list_to_pairs(atom_length, [ab, c], _), group_pairs_by_key([a-1, a-2, b-3], _),
    ord_union([a, c], [b, c], _), ord_subtract([a, b, c], [b, d], _), ord_intersection([a, b], [b, c], _),
    ord_memberchk(b, [a, b]), ord_subset([a, c], [a, b, c]), ord_add_element([a, c], b, _),
    ord_del_element([a, b], a, _), ord_symdiff([a, b], [b, c], _), ord_disjoint([a], [b]),
    through_assoc([c-1, a-2, d-3, b-4, e-5], c, _, _), through_heap([3-c, 1-a, 2-b], _),
    list_to_assoc([a-1, a-2], _)
]).
goal(Goal) :- member(Goal, [
    bagof(X, age(X, _), _), bagof(X, Y^age(X, Y), _), setof(Y-X, age(X, Y), _), bagof(X, fail, _),
    setof(Y-Z, setof(X, age(X, Y), Z), _), bagof(X, _, _), setof(X, member(X, [b, a, b]), [_|_]),
    aggregate_all(count, age(_, _), _), aggregate_all(count, fail, _), aggregate_all(sum(X), age(_, X), _),
    aggregate_all(max(X), age(_, X), _), aggregate_all(max(X), fail, _), aggregate_all(bag(X), age(_, X), _),
    aggregate_all(min(X, Y), age(Y, X), _), aggregate_all(set(X), age(_, X), _),
    aggregate_all(r(count, max(X * 2)), age(_, X), _), aggregate_all(count, X, age(_, X), _),
    aggregate(count, X^age(X, _), _), aggregate(max(Y, X), age(X, Y), _), distinct(X, age(_, X)),
    limit(2, age(_, _)), offset(2, age(_, _)), order_by([desc(Y), asc(X)], age(X, Y)),
    call_nth(age(_, _), 2), foreach(member(X, [1, 2]), member(X, [1, 2, _])), sub_term(_, f(g(a), b)),
    phrase(greeting(_), [hello, ann]), phrase(greeting(_), [hello, ann, x], _), phrase(([a] ; [b]), _),
    phrase(_, []), phrase(greeting(_), a), apply(plus(1), [2, _])
]).
goal(Goal) :- member(Goal, [
    atom_length(hello, _), atom_length(123, _), atom_length(_, _), atom_length(f(x), _), atom_chars(12, _),
    atom_chars(_, ['1']), atom_codes(_, [104, 105]), char_code(_, 97), number_codes(_, [32, 49]),
    number_chars(_, [a]), atom_number('0x1A', _), atom_number('-1.5', _), atom_number(a, _),
    atom_number(' 1', _), name(_, [49]), name(_, [97]), name(1.5, _), atom_concat(_, _, ab),
    atom_concat(a, 1, _), atom_concat(_, b, ab), atom_concat(1, _, 12), sub_atom(hello, _, 2, 1, _),
    sub_atom(banana, _, _, _, ana), sub_atom(ab, _, _, _, _), sub_atom(abc, _, _, 0, bc),
    atomic_list_concat([a, 1, 2.0], _), atomic_list_concat([a, b], ', ', _), atomic_list_concat(_, ',', 'a,,b'),
    atomic_list_concat([a, _], -, 'a-b'), atomic_list_concat([a, _], _), atomic_list_concat(_, '', ab),
    upcase_atom('aB c', _), downcase_atom('AB', _), term_to_atom(f('A', [1], 1 + 2), _),
    term_to_atom(_, 'f(X, Y, X)'), atom_to_term('p(X, Y)', _, _), normalize_space(atom(_), '  a   b '),
    char_type(a, alpha), char_type('_', csym), char_type(_, digit(5)), char_type('A', upper(_)),
    char_type(a, lower(_)), char_type(_, upper(a)), char_type(a, to_lower(_)), char_type('A', to_upper(_)),
    char_type(_, to_lower(a)), char_type(' ', space), char_type('!', punct), code_type(0'7, digit(_)),
    code_type(0'a, alnum), char_type(f, xdigit(_)), string_code(1, abc, _), string_length(abc, _),
    string_chars(ab, _), string_codes(ab, _), with_output_to(atom(_), write(a + b))
]).
goal(Goal) :- member(Goal, [
    split('a,b,,c', ',', ''), split('a, b , c', ',', ' '), split('  a   b ', ' ', ' '), split(' a ', '', ' '),
    split('/a//b/', '/', ''), split('', ',', ''), split('a.b!c', '.!', ''),
    (string_concat('ab', 'c', X), write(X), fail), (sub_string('hello', 1, 3, _, X), write(X), fail),
    (string_upper('ab', X), write(X), fail), write(['A b', 'x'+'Y', - a, 1 - -1, {x}]), print('A b'),
    write_canonical([X, _, X, 'B', 1 + 2]), write_term(1 + 2 * 3, [ignore_ops(true)]), (tab(3), put_char(x)),
    write_term(['A', '$VAR'(1)], [quoted(true)]), write_term([1, 2, 3, 4, 5, 6], [max_depth(3)]),
    write_term(f(X), [variable_names(['Foo' = X])]), writeln(a), write(nowhere, a),
    portray_clause((p(X, _) :- q(X), ( X > 1 -> r ; s, \+ t ; u ), \+ ( v, w ), X = [a, 'B'])),
    listing(age/2), listing(empty)
]).
goal(( atom_codes(Text, Codes), phrase(Body, Codes, _) )) :- member(Text-Body, [
    '-12a'-integer(_), '1.5e2x'-number(_), '2.x'-number(_), '3.5'-float(_), '12a'-digits(_), a-digit(_),
    ' \ta'-blanks, ' \na'-whites, ' \na'-blanks_to_nl, 'ab c'-nonblanks(_), ab-string(_), ''-eos,
    'a,b'-string_without([0',], _), ab-remainder(_), 'Ab'-alpha_to_lower(_), fF-xinteger(_), '\n'-eol
]).
goal(brackets).
goal(( term_to_atom(Term, Text), write_canonical(Term) )) :- member(Text, [
    'f(a | b, c)', 'f(a :- b | c)', 'f(a | b | c)', '[f(a | b) | c]', '[a :- b | c]', 'f([a | b] | c)'
]).
goal(writef(Template, Arguments)) :- member(Template-Arguments, [
    '%5L|%5R|%5C|%6C|'-[a, b, c, d], '%3l|%3r|%3c|%L'-[a, 1, f], '%2L|%2R|%2C|'-[ab, ab, ab],
    '%1L|%1R|%1C|'-[ab, ab, ab], '%5L|'-[], '%w %d %p %t'-['A', 'A', 'A', 'A'],
    '%s %n %r%f'-[[104], 65, ab, 3], '\\% \\65 \\t \\\\ \\q'-[]
]).
goal(Goal) :- member(Goal, [
    findall(X, X = 1 | X = 2, _), write_ln('a b'), string_to_list(ab, _), is_alpha(a), is_alpha(0'1),
    is_digit('1'), is_digit(_), is_digit(ab), is_alnum(a), is_lower(a), is_upper(a), is_punct(!),
    is_space(' '), same_term(f(X), f(X)), (X = f(_), same_term(X, X)), same_term(1.0, 1.0),
    same_term(_, _), findnsols(2, X, member(X, [a, b, c]), _), findnsols(2, X, member(X, [a, b]), _),
    findnsols(1, X, ( X = a ; fail ), _), findnsols(2, X, between(1, inf, X), _, _),
    findnsols(2, _, fail, _), findnsols(0, _, true, _), findnsols(-1, _, true, _),
    findnsols(a, _, true, _)
]).
goal(call_with_inference_limit(Goal, 1000, _)) :- member(Goal, [
    true, fail, member(_, [a, b]), (repeat, fail), (length(_, N), N < 0),
    catch((between(1, inf, N), N < 0), other, true), findall(N, between(1, inf, N), _)]).
goal(call_with_depth_limit(Goal, Limit, _)) :- member(Goal-Limit, [
    true-9, fail-9, age(_, _)-9, age(_, _)-0, age(_, _)-a, down(3)-9, down(3)-4, down(3)-3, endless-50,
    member(_, [a, b, c])-9, ( down(1), age(_, 7) )-9, first_age(_)-9, first_age(_)-1, by_call-9,
    deep_or_not-3, maplist(endless, [a])-20, throw(error(oops, _))-9
]).
goal(Goal) :- member(Goal, [
    abs(-3, _), checklist(atom, [a, 1]), concat(_, _, ab), merge([1, 3], [1, 2], _),
    merge_set([1, 3], [1, 2], _), sublist(atom, [a, 1, b], _), subsumes_chk(f(_), f(a)),
    _ is ceil(1.5), debug(topic, 'not shown', []), style_check(-singleton),
    ( debug(topic), debugging(topic), nodebug(topic), \+ debugging(topic) )
]).
goal(( nl, format(Template, Arguments) )) :- member(Template-Arguments, [
    '~w and ~q'-['A', 'A'], '~a~n'-[x], '~w'-hello, '~w ~w'-[a], '~w'-[a, b], '~s'-[[104, 105]], '~~'-[],
    '~d ~2d ~D ~2D ~1d'-[1, 1234, 1234567, 1234567, -5], '~2f ~0f ~4f ~e ~g'-[3.14159, 2.5, 2, 1.5, 0.25],
    '~8r ~16r ~16R'-[8, 255, 255], '~c~3c~*c'-[65, 66, 2, 0'x], '~i~w~2n'-[a, b], 'a~Nb~n~N'-[],
    '~w~t~10|~w'-[a, b], '~t~w~10|~w'-[a, b], '~t~w~t~11|.'-[ab], '~`-t~20|'-[], '~w~6|~w'-[a, b],
    '~w~t~6+~w~t~6+~w'-[a, b, c], 'abcdef~3|x~+y'-[], '~w~`.t~w~20|'-[a, 1], '~t~2f~8|~n~t~d~8|'-[1.5, 7],
    '~t~w~t~w~t~12|.'-[a, b], '~p ~k'-['A', [1 + 2]], '~@!'-[write(x)], '~W'-['A', [quoted(true)]]
]).

brackets :- format("[]"), split('[a]', '', "[]").

down(0).
down(N) :- N > 0, M is N - 1, down(M).

endless :- endless.
endless(X) :- call(endless, X).
first_age(Age) :- age(_, Age), !.
by_call :- call(first_age, _).
deep_or_not :- down(5).
deep_or_not.

by_length(Order, Xs, Ys) :- length(Xs, M), length(Ys, N), compare(Order, M, N).

through_assoc(Pairs, Gone, Left, Least) :-
    list_to_assoc(Pairs, Tree), put_assoc(z, Tree, 0, Larger), del_assoc(Gone, Larger, _, Smaller),
    assoc_to_list(Smaller, Left), min_assoc(Smaller, Least, _).

through_heap(Pairs, Sorted) :-
    list_to_heap(Pairs, Heap), add_to_heap(Heap, 0, z, Larger), heap_to_list(Larger, Sorted).

split(Text, Separators, Padding) :-
    split_string(Text, Separators, Padding, Parts), forall(member(Part, Parts), format("<~w>", [Part])).

greeting(Name) --> [hello], [Name].

:- dynamic age/2, empty/1.

age(ann, 7).
age(bob, 11).
age(cal, 7).
age('Dee', 5).
