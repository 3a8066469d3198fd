"""What a user does on several pages."""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, label):
    page.get_by_label(label, exact=True).check()


def visit(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def set_number(page, label, number):
    page.get_by_label(label).fill(str(number))
    page.keyboard.press("Tab")


def load(page, name, data, *more):
    with page.expect_file_chooser() as chooser:
        press(page, "Load")
    files = [(name, data), *more]
    chooser.value.set_files([{"name": n, "mimeType": "text/plain", "buffer": d} for n, d in files])


def save(page, folder):
    with page.expect_download() as download:
        press(page, "Save")
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return path


def editor(page):
    return page.get_by_role("textbox", name="Rules", exact=True)


def ask(page, goal):
    page.get_by_label("Goal").fill(goal)
    press(page, "Ask")


def new_program(page, name="new.rules"):
    press(page, "New")
    page.get_by_label("File name").fill(name)
    press(page, "Create")


def square(page, x, y):
    return page.locator(f".square[data-square='{x},{y}']")


def tell(page, x, y, *sensed):
    for percept in ("breeze", "stench", "glitter"):
        page.get_by_label(percept, exact=True).set_checked(percept in sensed)
    square(page, x, y).click()


def hold(page, *jobs):
    """Delays these jobs, also after a reload, until it is called without them."""
    page.evaluate("jobs => sessionStorage.setItem('held', jobs)", " ".join(jobs))


def await_held(page):
    page.wait_for_function("() => heldCount > 0")


def second_tab(page, address):
    other = page.context.new_page()
    other.goto(address)
    return other


def share(page):
    press(page, "Share")
    link = page.get_by_label("Link").input_value()
    press(page, "Done")
    return link


def edit_world(page, file, old, new):
    visit(page, f"Edit {file}")
    text = editor(page).input_value()
    assert old in text
    editor(page).fill(text.replace(old, new))
    visit(page, "See the board")
