"""Playing Wumpus World, by hand and by rules."""

import pytest

from thusly import Error
from thusly.worlds.wumpus import Cave, Game, Hidden, Square

# The cave of the textbook's figure.
BOOK = Hidden(frozenset({Square(3, 1), Square(3, 3), Square(4, 4)}), Square(1, 3), Square(2, 3))


def near(square, others):
    return any(abs(square.x - x) + abs(square.y - y) == 1 for x, y in others)


def test_the_textbooks_cave_is_won_without_risk():
    game = Game.start(hidden=BOOK)
    while game.outcome == "playing":
        choice = game.choose()
        assert choice.risk is None
        game = game.act(choice.action)
    assert (game.outcome, game.score) == ("won", 1000 - game.actions)


@pytest.mark.parametrize("glitter", ["same", "adjacent"])
def test_the_player_senses_the_hidden_cave_and_takes_the_least_risk(glitter):
    for seed in range(6):
        game = Game.start(Cave((4, 3), glitter), seed)
        pits, wumpus, gold = game.hidden
        while game.outcome == "playing":
            here, visited = game.at, game.cave.percepts
            glitters = here == gold or (glitter == "adjacent" and near(here, [gold]))
            sensed = {
                "breeze": near(here, pits),
                "stench": near(here, [wumpus]),
                "glitter": glitters,
            }
            assert visited[here] == {name for name in sensed if sensed[name]}
            action = game.choose().action
            if action.functor == "go" and action.args not in visited:
                risks = {at: each.risk for at, each in game.cave.odds().chances.items()}
                least = min(risks[at] for at in risks if at not in visited and near(at, visited))
                assert risks[action.args] == pytest.approx(least)
            game = game.act(action)
        assert (game.outcome in ("fell", "eaten")) == (game.at in {*pits, wumpus})


def test_moves_that_cannot_be_made_change_nothing():
    game = Game.start(hidden=BOOK)
    assert (game.move("west").at, game.move("west").actions) == ((1, 1), 1)
    with pytest.raises(Error, match="no way to"):
        game.go((3, 3))
    with pytest.raises(Error, match="the way out"):
        game.move("east").climb()
    fallen = game.move("east").move("east")
    assert (fallen.outcome, fallen.score) == ("fell", -1002)
    with pytest.raises(Error, match="has ended"):
        fallen.grab()


def test_a_game_by_hand_repeats_the_game_that_the_rules_played(thusly_cli):
    auto = next(
        game
        for seed in range(40)
        if (game := thusly_cli("wumpus", "--auto", "--seed", seed, "--json").json)["outcome"]
        == "won"
    )
    lines = "tell 2 2\nhint\nsafe\n" + "".join(f"{each['action']}\n" for each in auto["actions"])
    played = thusly_cli("wumpus", "--play", "--seed", auto["seed"], input=lines)
    assert "the cave tells the advisor" in played.err
    assert f"Score: {auto['score']}." in played.out
    assert "hidden" not in thusly_cli("wumpus", "--play", "--json").json


def test_an_edited_player_changes_the_game(thusly_cli, tmp_path):
    (player := tmp_path / "timid.rules").write_text("rule leave: if at(1, 1) then climb ; halt.")
    assert thusly_cli("wumpus", "--player", player, "--json").json["outcome"] == "left"
    player.write_text("rule dig: if at(1, 1) then grab ; halt.")
    assert "go round in circles" in thusly_cli("wumpus", "--player", player, "--size", 2).err
