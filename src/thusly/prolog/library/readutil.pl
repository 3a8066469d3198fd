% Whole files.

:- module(readutil, [
    phrase_from_file/2, read_file_to_codes/3, read_file_to_string/3, read_file_to_terms/3
]).

read_file_to_string(File, Text, Options) :-
    setup_call_cleanup(open(File, read, In, Options), read_string(In, _, Text), close(In)).

read_file_to_codes(File, Codes, Options) :-
    read_file_to_string(File, Text, Options),
    atom_codes(Text, Codes).

phrase_from_file(Body, File) :- read_file_to_codes(File, Codes, []), phrase(Body, Codes).

read_file_to_terms(File, Terms, Options) :-
    setup_call_cleanup(open(File, read, In, Options), terms_(In, Terms), close(In)).

terms_(In, Terms) :-
    read(In, Term),
    (   Term == end_of_file -> Terms = [] ; Terms = [Term|Rest], terms_(In, Rest) ).
