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


def load(page, name, data):
    with page.expect_file_chooser() as chooser:
        press(page, "Load")
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": data})


def save(page, folder):
    with page.expect_download() as download:
        press(page, "Save")
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return path


def editor(page):
    return page.get_by_role("textbox", name="Rules", exact=True)


def edit_world(page, file, old, new):
    visit(page, f"Edit {file}")
    text = editor(page).input_value()
    assert old in text
    editor(page).fill(text.replace(old, new))
    visit(page, "See the board")
