from playwright.sync_api import expect

from tests.web.gestures import choose, edit_world, load, press, save


def toggle(page, dblock):
    page.locator(f'[data-mode=forward] [data-dblock="{dblock}"]').click()


def place(page, end, position):
    choose(page, end)
    page.locator(f'[data-mode=forward] [data-position="{position}"]').click()


def headline(page):
    return page.locator(".headline:visible")


def test_a_city_saved_from_the_page_gives_the_command_the_same_route(page, thusly_cli, tmp_path):
    page.goto("")
    press(page, "Open all")
    place(page, "Start", "(3 B)")
    place(page, "Goal", "(3 C)")
    expect(headline(page)).to_have_text("Route from (3 B) to (3 C): 1 block")
    for dblock in ("(3 C w)", "(3 B e)", "(3 B n)", "(3 C w)"):
        toggle(page, dblock)
    expect(headline(page)).to_have_text("Route from (3 B) to (3 C): 3 blocks")

    saved = save(page, tmp_path)
    assert (saved.name, saved.read_text()) == ("city.cfg", "(3 B e)\n(3 B n)\n")
    route = thusly_cli("city", "--config", saved, "--from", "3B", "--to", "3C", "--json").json
    assert route["plan"] == [[3, "B", "s"], [2, "B", "e"], [2, "C", "n"]]

    page.reload()
    expect(headline(page)).to_have_text("Route from (3 B) to (3 C): 3 blocks")


def test_cycles_are_played_side_by_side_as_the_command_traces_them(page, thusly_cli, tmp_path):
    page.clock.install(time="2030-01-01")
    page.goto("")
    choose(page, "Side by side")
    config = save(page, tmp_path)
    routes = {
        mode: thusly_cli(
            *("city", "--config", config, "--from", "1B", "--to", "8H", "--mode", mode),
            *("--trace", "--json"),
        ).json
        for mode in ("forward", "backward")
    }
    views = {mode: page.locator(f"[data-mode={mode}]") for mode in routes}
    for mode, view in views.items():
        expect(view.locator(".counts")).to_contain_text(f"{routes[mode]['expanded']} expanded")
    for number in range(3):
        press(page, "Step")
        for mode, view in views.items():
            cycle = routes[mode]["cycles"][number]
            current = "({} {})".format(*cycle["current"])
            expect(view.locator("[data-figure^=Current]")).to_have_text(current)
            expect(view.locator("[data-state=fired]")).to_contain_text(f"rule {cycle['fired']}:")
            expect(view.locator("[data-state=matches]")).to_have_count(
                len(cycle["conflict_set"]) - 1
            )
            assert (
                number < view.locator(".board .explored").count() <= 2 * number * (number + 1) + 1
            )
    # With the clock held, a slow machine cannot reach the last cycle before Pause is pressed.
    page.clock.pause_at("2030-01-02")
    press(page, "Play")
    page.clock.run_for(1000)
    press(page, "Pause")
    page.clock.run_for(5000)
    expect(views["forward"].locator("[data-figure=Cycle]")).to_have_text("3")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_the_keyboard_walls_in_the_start_and_files_are_read_as_they_were_saved(page):
    page.goto("")
    page.get_by_role("application").focus()
    for key in ("s", "Shift+ArrowUp", "Shift+ArrowRight", "ArrowUp", "ArrowUp", "g"):
        page.keyboard.press(key)
    expect(headline(page)).to_have_text("No route from (0 A) to (2 A)")

    load(page, "city.cfg", b"(0 A n)\n(3 K e)")
    expect(page.locator(".problem")).to_contain_text("There is no avenue K. city.cfg:2:4")
    expect(page.locator(".board:visible .barrier")).to_have_count(15)

    load(page, "city.cfg", "(0 a N),\r\n(9 A n)".encode("utf-16"))
    expect(headline(page)).to_have_text("Route from (0 A) to (2 A): 4 blocks")
    expect(page.locator(".problem.warning")).to_contain_text("points off the grid")

    edit_world(page, "city.rules", " AND NOT closed(Street, Avenue, n)", "")
    expect(headline(page)).to_have_text("Route from (0 A) to (2 A): 2 blocks")


def test_the_whole_route_shows_again_once_a_mistake_in_the_rules_is_mended(page):
    page.goto("")
    edit_world(page, "city.rules", "rule north:", "rule north: (")
    expect(headline(page)).to_have_text("No search to show")
    edit_world(page, "city.rules", "rule north: (", "rule north:")
    expect(page.locator(".counts:visible")).to_contain_text("13 in the plan")
