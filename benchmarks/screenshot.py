"""Writes docs/view.png, the view of a short text as `default` reads it. Needs chromium."""

import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import mtsp

PICTURE = Path(__file__).parent.parent / "docs" / "view.png"
TEXT = """\
Marta Kovac opened a bakery in Bergen in 2019. She ran it with her brother Tomas, and he kept \
its books.

When Norvik offered to buy the bakery, Kovac turned the company down. “I know my customers,” \
she told a reporter. “They would miss me.”"""


def photograph(document: mtsp.Document) -> None:
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        sys.exit("The picture is taken with chromium. Install it first.")
    document.id = "story.txt"
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program)
        tab = browser.new_page(viewport={"width": 900, "height": 800}, device_scale_factor=1.5)
        tab.set_content(document.to_html())
        tab.locator(".m").first.hover()
        tab.add_style_tag(content="aside { max-height: none }")
        tab.wait_for_timeout(200)
        tab.set_viewport_size({"width": 900, "height": tab.evaluate("document.body.offsetHeight")})
        tab.screenshot(path=PICTURE)
    # A palette keeps the file small, since every version stays in the history.
    with Image.open(PICTURE) as picture:
        small = picture.convert("RGB").quantize(256, Image.Quantize.MEDIANCUT)
    small.save(PICTURE, optimize=True)


if __name__ == "__main__":
    photograph(mtsp.load()(TEXT))
