"""Makes docs/options.md from the command's help, which comes from the one table of options."""

import re
import subprocess

from pages import PROGRAM, ROOT

PAGE = ROOT / "docs/options.md"
OPENING = """\
# Options

<!-- Written by `./dev docs` from host/request/options.cpp. Edit that file, and not this one. -->

`advest COMMAND --help` prints these too. [Python](python.md), [R](r.md) and the
[C++ library](library.md) have the same options, with `_` for `-`. In Python, `lambda` is `lambda_`.

[The idea](idea.md) explains the terms: latents, features, lambda, the discriminator, and each
method. [Fitting](fitting.md), [Data](data.md) and [Studies](studies.md) say how the options work
together.
"""
STUDY_KEYS = """\
## A study's keys

A key such as `truth.model` is `model` in the file's section `[truth]`. `n`, `truth.model`,
`truth.parameters` and `estimator.model` are required. A section `[derived]` holds
[functions of the parameters](studies.md#functions-of-the-parameters).
"""


def help_of(*command):
    return subprocess.check_output([PROGRAM, *command, "--help"], text=True)


def entries(text, heading):
    """The names and descriptions under a heading of the help."""
    section = re.search(rf"^{heading}:\n(.*?)(\n\n|\Z)", text, flags=re.DOTALL | re.MULTILINE)[1]
    lines = re.sub(r"\n {8,}", "  ", section).strip().splitlines()
    return [re.match(r" *(\S+(?: \S+)?) +(.*)", line).groups() for line in lines]


def row(name, description):
    default = ""
    if found := re.fullmatch(r"(.*) \(default: (.*)\)", description):
        description, default = found.groups()
        default = default if " " in default else f"`{default}`"
    meaning, _, choices = description.partition(". One of ")
    if choices:
        meaning += ". One of " + ", ".join(f"`{each}`" for each in choices.split(", "))
    cells = [each.replace("|", r"\|") for each in (f"`{name}`", meaning, default)]
    return f"| {' | '.join(cells)} |\n"


def table(heading, rows):
    return f"| {heading} | Meaning | Default |\n|---|---|---|\n" + "".join(row(*x) for x in rows)


def options_page():
    parts = [OPENING]
    for command, purpose in entries(help_of(), "Subcommands"):
        flags = [x for x in entries(help_of(command), "Options") if not x[0].startswith("-h,")]
        if flags:
            parts += [f"## `advest {command}`\n", f"{purpose}.\n", table("Option", flags)]
    parts += [STUDY_KEYS, table("Key", entries(help_of("run"), "Keys of the study"))]
    return "\n".join(parts)
