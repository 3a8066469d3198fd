"""Take the README's picture of the workbench: python scripts/workbench_screenshot.py"""

import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PICTURE = ROOT / "docs" / "images" / "workbench.png"


def main() -> None:
    sys.path.insert(0, str(ROOT))
    from tests.web.launch import browsing, serving

    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    chromium = next(filter(None, found), None) or sys.exit("Chromium is not on the PATH.")
    with serving() as workbench, browsing(chromium) as browser:
        page = browser.new_page(
            viewport={"width": 1360, "height": 790}, device_scale_factor=1.5, color_scheme="light"
        )
        page.goto(workbench.address)
        page.locator(".board .route").first.wait_for()
        page.get_by_label("Strategy").select_option("astar")
        page.locator(".board .waiting").first.wait_for()
        slider = page.get_by_label("Cycle")
        slider.fill("35")
        slider.blur()
        page.screenshot(path=PICTURE)
    print(f"Wrote {PICTURE.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
