% The player picks door 1. The host opens another that hides no prize, and it is door 3.

:- use_module(library(lists)).

prize(Door) :- select_uniform(prize, [1, 2, 3], Door, _).

0.5::opens(2); 0.5::opens(3) :- prize(1).
opens(3) :- prize(2).
opens(2) :- prize(3).

evidence(opens(3)).
query(prize(_)).
