"""The shape of the imports, beyond the layers that import-linter checks."""

from graphlib import TopologicalSorter

import grimp


def test_no_import_cycle_hides_in_a_function():
    graph = grimp.build_graph("thusly", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)
