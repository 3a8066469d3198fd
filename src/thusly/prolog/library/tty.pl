% The terminal, and what is known of a stream that is being read.

:- module(tty, [
    character_count/2, flush/0, line_count/2, prompt1/1, read_stream_to_codes/2, readln/1, seek/4,
    tty_clear/0
]).

tty_clear :- ( stream_property(user_output, tty(true)) -> write(user_output, '\e[H\e[2J') ; true ).

flush :- flush_output.
prompt1(Text) :- write(user_output, Text), flush_output(user_output).

readln(Words) :-
    current_input(In),
    read_line_to_string(In, Line),
    '$typed_words'(Line, Typed),
    (   Line == end_of_file -> Words = [end_of_file] ; Words = Typed ).

read_stream_to_codes(In, Codes) :- read_string(In, _, Text), atom_codes(Text, Codes).

line_count(In, Line) :- '$stream_position'(In, '$stream_position'(_, Line, _, _)).
character_count(In, Count) :- '$stream_position'(In, '$stream_position'(Count, _, _, _)).
seek(In, Offset, Method, Reached) :- '$seek'(In, Offset, Method, Reached).
