% Directed graphs as ordered lists of Vertex-Neighbours, where the neighbours are an ordered set.

:- module(ugraphs, [
    add_edges/3, add_vertices/3, del_edges/3, del_vertices/3, edges/2, neighbors/3, neighbours/3,
    reachable/3, top_sort/2, transitive_closure/2, transpose_ugraph/2, ugraph_union/3,
    vertices/2, vertices_edges_to_ugraph/3
]).

vertices_edges_to_ugraph(Given, Edges, Graph) :-
    pairs_keys_values(Edges, Starts, Ends),
    ord_union([Given, Starts, Ends], Vertices),
    sort(Edges, Sorted),
    group_pairs_by_key(Sorted, Groups),
    with_neighbours_(Vertices, Groups, Graph).

with_neighbours_([], _, []).
with_neighbours_([Vertex|Vertices], Groups, [Vertex-Next|Graph]) :-
    (   Groups = [Start-Ends|Rest], Start == Vertex -> Next = Ends ; Next = [], Rest = Groups ),
    with_neighbours_(Vertices, Rest, Graph).

vertices(Graph, Vertices) :- pairs_keys(Graph, Vertices).

edges([], []).
edges([Start-Ends|Graph], Edges) :- edges_from_(Ends, Start, Edges, Rest), edges(Graph, Rest).

edges_from_([], _, Rest, Rest).
edges_from_([End|Ends], Start, [Start-End|Edges], Rest) :- edges_from_(Ends, Start, Edges, Rest).

neighbours(Vertex, [Start-Ends|Graph], Next) :-
    (   Start == Vertex -> Next = Ends ; neighbours(Vertex, Graph, Next) ).
neighbors(Vertex, Graph, Next) :- neighbours(Vertex, Graph, Next).

ugraph_union(One, Other, Graph) :-
    append(One, Other, Both),
    vertices(Both, Vertices),
    edges(Both, Edges),
    vertices_edges_to_ugraph(Vertices, Edges, Graph).

add_vertices(Old, Vertices, New) :-
    vertices_edges_to_ugraph(Vertices, [], More), ugraph_union(Old, More, New).
add_edges(Old, Edges, New) :-
    vertices_edges_to_ugraph([], Edges, More), ugraph_union(Old, More, New).

del_edges(Old, Edges, New) :-
    vertices(Old, Vertices), edges(Old, All),
    sort(Edges, Gone), ord_subtract(All, Gone, Left),
    vertices_edges_to_ugraph(Vertices, Left, New).

del_vertices(Old, Vertices, New) :- sort(Vertices, Gone), convlist(system:without_(Gone), Old, New).

without_(Gone, Start-Ends, Start-Left) :-
    \+ ord_memberchk(Start, Gone), ord_subtract(Ends, Gone, Left).

transpose_ugraph(Graph, Transposed) :-
    vertices(Graph, Vertices), edges(Graph, Edges), transpose_pairs(Edges, Reversed),
    vertices_edges_to_ugraph(Vertices, Reversed, Transposed).

reachable(Vertex, Graph, Reached) :-
    list_to_assoc(Graph, Index), reached_([Vertex], Index, [Vertex], Reached).

reached_([], _, Reached, Reached).
reached_([Vertex|Frontier], Index, Seen, Reached) :-
    maplist(system:next_in_(Index), [Vertex|Frontier], Sets),
    ord_union(Sets, Next),
    ord_union(Seen, Next, Larger, New),
    reached_(New, Index, Larger, Reached).

next_in_(Index, Vertex, Next) :- get_assoc(Vertex, Index, Next).

transitive_closure(Graph, Closure) :-
    list_to_assoc(Graph, Index), maplist(system:closed_(Index), Graph, Closure).

closed_(Index, Start-Ends, Start-Reached) :- reached_(Ends, Index, Ends, Reached).

% Kahn's algorithm. The vertices that become free together are taken in their standard order.
top_sort([], []).
top_sort([Pair|Pairs], Sorted) :-
    pairs_keys_values([Pair|Pairs], Vertices, Sets),
    ord_union(Sets, Entered),
    ord_subtract(Vertices, Entered, [First|Free]),
    del_vertices([Pair|Pairs], [First|Free], Rest),
    append([First|Free], Later, Sorted),
    top_sort(Rest, Later).
