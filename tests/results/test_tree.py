import random
import shutil
import subprocess
from itertools import pairwise
from xml.etree import ElementTree

import pytest

from thusly import Error
from thusly.results.tree import Tree, TreeNode
from thusly.results.tree_folding import children_of
from thusly.results.tree_layout import tidy_centres

AWKWARD = '<b>&amp;"\\N\x1b'


def random_nodes(seed, count):
    rng = random.Random(seed)
    parents = [None, *(rng.randrange(max(0, at - 9), at) for at in range(1, count))]
    path, at = set(), count - 1
    while at is not None:
        path.add(at)
        at = parents[at]
    return [TreeNode(up, [f"n{at}"], marked=at in path) for at, up in enumerate(parents)]


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter() if each.tag.endswith("text")]


@pytest.mark.parametrize("seed", range(10))
def test_nodes_keep_their_order_and_distance_and_parents_are_centred(seed):
    children, rng = children_of(random_nodes(seed, 60)), random.Random(seed)
    widths = [rng.randint(5, 80) for _ in range(60)]
    centres, level = tidy_centres(children, widths, 10), children[None]
    while level:
        for left, right in pairwise(level):
            assert centres[right] - centres[left] > (widths[left] + widths[right]) / 2 + 9.99
        for at in level:
            if below := children[at]:
                assert centres[at] == pytest.approx((centres[below[0]] + centres[below[-1]]) / 2)
        level = [child for at in level for child in children[at]]


@pytest.mark.parametrize("count", [41, 90, 5000])
def test_a_large_tree_is_folded_keeps_the_ends_of_its_path_and_says_so(count):
    shown = Tree("t", random_nodes(count, count)).folded(40)
    folds = [int(n.lines[0].split()[0].replace(",", "")) for n in shown.nodes if n.look == "fold"]
    kept = len(shown.nodes) - len(folds)
    assert kept <= 40
    assert kept + sum(folds) == count
    assert shown.note == f"Cut to {kept} of {count:,} nodes."
    path = [at for at, node in enumerate(shown.nodes) if node.marked]
    assert [shown.nodes[at].parent for at in path] == [None, *path[:-1]]
    assert shown.nodes[path[-1]].lines == [f"n{count - 1}"]


def test_the_outline():
    nodes = [
        TreeNode(None, ["a"], number=0, marked=True),
        TreeNode(0, ["b"], ["left"], "failure", 1),
        TreeNode(0, ["c"], ["right"], number=2, marked=True, remark="g=1"),
    ]
    assert Tree("t", nodes, {"failure": "dead end"}, "the plan", "its turn").to_text() == (
        "* [0] a\n├ [1] left → b  (dead end)\n└ * [2] right → c  g=1\n"
        "* marks the plan. [n] is its turn."
    )


def test_text_stays_text():
    tree = Tree(AWKWARD, [TreeNode(None, [AWKWARD]), TreeNode(0, ["x"], [AWKWARD])])
    shown = AWKWARD.replace("\x1b", "\\x1b")
    assert texts(tree.to_svg()).count(shown) == 3
    assert tree.to_text().count(shown) == 2
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    drawn = subprocess.run(["dot", "-Tsvg"], input=tree.to_dot().encode(), capture_output=True)
    assert texts(drawn.stdout).count(shown) == 3


def test_the_ending_of_a_file_picks_its_format(tmp_path):
    tree = Tree("t", [])
    tree.save(tmp_path / "a.SVG")
    tree.save(tmp_path / "a.dot")
    assert texts((tmp_path / "a.SVG").read_text()) == ["t"]
    assert (tmp_path / "a.dot").read_text().startswith("digraph")
    with pytest.raises(Error, match="cannot be written"):
        tree.save(tmp_path / "a.png")
