% Every parse of an ambiguous sentence, by a grammar with agreement.

sentence(s(NP, VP)) --> noun_phrase(Number, NP), verb_phrase(Number, VP).

noun_phrase(N, np(D, As, Noun, Ms)) --> determiner(N, D), adjectives(As), noun(N, Noun), modifiers(N, Ms).
noun_phrase(plural, np(As, Noun, Ms)) --> adjectives(As), noun(plural, Noun), modifiers(plural, Ms).
noun_phrase(singular, name(Name)) --> [Name], { name_of_person(Name) }.

adjectives([A|As]) --> [A], { adjective(A) }, adjectives(As).
adjectives([]) --> [].

modifiers(N, [PP|Ms]) --> prepositional(PP), modifiers(N, Ms).
modifiers(N, [rel(VP)]) --> [that], verb_phrase(N, VP).
modifiers(_, []) --> [].

prepositional(pp(P, NP)) --> [P], { preposition(P) }, noun_phrase(_, NP).

verb_phrase(N, vp(V, NP, PPs)) --> verb(N, transitive, V), noun_phrase(_, NP), adjuncts(PPs).
verb_phrase(N, vp(V, PPs)) --> verb(N, intransitive, V), adjuncts(PPs).

adjuncts([PP|PPs]) --> prepositional(PP), adjuncts(PPs).
adjuncts([]) --> [].

determiner(_, the) --> [the].
determiner(singular, a) --> [a].
determiner(plural, some) --> [some].

noun(singular, Noun) --> [Noun], { noun_forms(Noun, _) }.
noun(plural, Noun) --> [Word], { noun_forms(Noun, Word) }.

verb(singular, Kind, Verb) --> [Word], { verb_forms(Verb, Word, Kind) }.
verb(plural, Kind, Verb) --> [Verb], { verb_forms(Verb, _, Kind) }.

name_of_person(ada). name_of_person(alan).
adjective(old). adjective(small). adjective(green).
preposition(in). preposition(with). preposition(on). preposition(near).
noun_forms(dog, dogs). noun_forms(park, parks). noun_forms(hill, hills).
noun_forms(telescope, telescopes). noun_forms(bird, birds). noun_forms(river, rivers).
verb_forms(see, sees, transitive). verb_forms(chase, chases, transitive).
verb_forms(sing, sings, intransitive). verb_forms(walk, walks, intransitive).

turns(900).
work(Count) :-
    Words = [ada, sees, the, old, dog, that, chases, small, green, birds, in, the, park,
             with, a, telescope, on, some, hills, near, the, river],
    findall(x, phrase(sentence(_), Words), Parses), length(Parses, Count).
