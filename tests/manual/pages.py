"""Reads the manual's code blocks, and runs them as a reader would. See docs/architecture.md."""

import contextlib
import io
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROGRAM = ROOT / "build/host/advest"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"
FENCE = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", flags=re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    language: str
    words: list[str]  # Those after the language, which a rendered page does not show.
    text: str
    span: tuple[int, int]


def blocks(page):
    found = FENCE.finditer(page.read_text())
    return [Block(each[1], each[2].split(), each[3], each.span(3)) for each in found]


def commands(block):
    return block.text.replace("\\\n", " ").strip().splitlines()


def shell(script):
    result = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, check=False)
    assert result.returncode == 0, script + result.stderr + result.stdout
    return result.stdout


def run_block(block, names):
    """What the block prints, or None if it is not run."""
    if "not-run" in block.words:
        return None
    for word in block.words:
        if word.startswith("file="):
            Path(word.removeprefix("file=")).write_text(block.text)
    if block.language == "python":
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(block.text, names)
        return printed.getvalue()
    if block.language == "toml":
        Path("block.toml").write_text(block.text)
        return shell("advest run block.toml --dry-run")
    # A block that installs, builds or launches something is left alone.
    if block.language == "sh" and all(re.match(r"advest |\(echo ", x) for x in commands(block)):
        return shell(block.text)
    return None


@contextlib.contextmanager
def readers_folder(folder):
    """Works in an empty folder that has the examples, with the command on the path."""
    (folder / "examples").symlink_to(ROOT / "examples")
    path = os.environ["PATH"]
    os.environ["PATH"] = f"{PROGRAM.parent}{os.pathsep}{path}"
    try:
        with contextlib.chdir(folder):
            yield
    finally:
        os.environ["PATH"] = path


def follows_tutorial(page):
    return "examples go on from [the tutorial]" in " ".join(page.read_text().split())


def run_page(page, folder, names):
    """Runs the blocks in order. Returns each `output` block, with what was printed before it."""
    outputs, printed = [], None
    with readers_folder(folder):
        for block in blocks(page):
            if block.language == "output":
                assert printed, f"{page.name} shows the output of a block that printed nothing"
                outputs.append((block, printed.strip("\n") + "\n"))
            else:
                printed = run_block(block, names)
    return outputs
