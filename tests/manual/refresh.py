"""Rewrites the table of options, and the output that pages show. Arguments choose the pages."""

import sys
import tempfile
from pathlib import Path

import options_page
from pages import PAGES, TUTORIAL, blocks, follows_tutorial, run_page


def refresh(page, names):
    with tempfile.TemporaryDirectory() as folder:
        outputs = run_page(page, Path(folder), names)
    text = page.read_text()
    for block, printed in reversed(outputs):
        text = text[: block.span[0]] + printed + text[block.span[1] :]
    page.write_text(text)
    return names


if __name__ == "__main__":
    chosen = [Path(each).resolve() for each in sys.argv[1:]] or PAGES
    for page in chosen:
        if page == options_page.PAGE:
            page.write_text(options_page.options_page())
        elif any(block.language == "output" for block in blocks(page)):
            refresh(page, refresh(TUTORIAL, {}) if follows_tutorial(page) else {})
