"""Tables of estimates as text, HTML and LaTeX."""

from __future__ import annotations

import html
import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from advest import _core

if TYPE_CHECKING:
    from advest.estimates import Estimate
    from advest.results import FitResults

Rows = Sequence[Sequence[str]]
NUMBER = re.compile(r"(\(?)([<-]?[\d.]+)(?:e([+-]\d+))?(\)?)(\**)")
STAR_LEVELS = (0.1, 0.05, 0.01)


class Text(str):
    """Text that a prompt or a notebook shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


def aligned(rows: Rows) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    ]
    return "".join(line.rstrip() + "\n" for line in lines)


def latex_number(cell: str) -> str:
    if (number := NUMBER.fullmatch(cell.strip())) is None:
        return "--" if cell.strip() == "-" else _core.latex_text(cell.strip())
    opening, digits, power, closing, stars = number.groups()
    scale = rf" \times 10^{{{int(power)}}}" if power else ""
    return f"${opening}{digits}{scale}{closing}$" + (rf"\rlap{{$^{{{stars}}}$}}" if stars else "")


class Summary(Text):
    """A table. It is its own text, and a notebook shows it as HTML."""

    heading: str
    blocks: Sequence[Rows]  # The first is the row of headings. A rule stands between blocks.
    notes: Sequence[str]

    @classmethod
    def of(
        cls, blocks: Sequence[Rows], heading: str = "", notes: Sequence[str] = (), text: str = ""
    ) -> Summary:
        table = aligned([row for block in blocks for row in block])
        parts = [heading and heading + "\n", table, "".join(note + "\n" for note in notes)]
        summary = cls(text or "\n".join(filter(None, parts)))
        summary.heading, summary.blocks, summary.notes = heading, blocks, notes
        return summary

    def as_text(self) -> str:
        return str(self)

    def as_html(self) -> str:
        def line(row: Sequence[str], tag: str) -> str:
            name, *others = (html.escape(cell.strip()) for cell in row)
            cells = "".join(f'<{tag} style="text-align: right">{cell}</{tag}>' for cell in others)
            return f'<tr><th style="text-align: left">{name}</th>{cells}</tr>\n'

        def paragraph(text: str) -> str:
            return "<p>" + html.escape(text).replace("\n", "<br>") + "</p>\n" if text else ""

        (headings,), *blocks = self.blocks
        bodies = "".join(
            "<tbody>\n" + "".join(line(row, "td") for row in block) + "</tbody>\n"
            for block in blocks
        )
        # These classes keep a notebook from reading dollar signs in a name as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">\n{paragraph(self.heading)}<table>\n'
            f"<thead>{line(headings, 'th')}</thead>\n{bodies}</table>\n"
            f"{''.join(map(paragraph, self.notes))}</div>\n"
        )

    _repr_html_ = as_html

    def as_latex(self) -> str:
        """A tabular that needs the package booktabs. The heading and the notes are comments."""
        (headings,), *blocks = self.blocks
        lines = [f"% {line}" for text in (self.heading, *self.notes) for line in text.splitlines()]
        lines += [rf"\begin{{tabular}}{{l{'r' * (len(headings) - 1)}}}", r"\toprule"]
        lines.append(" & ".join(_core.latex_text(cell.strip()) for cell in headings) + r" \\")
        for block in blocks:
            lines.append(r"\midrule")
            for name, *cells in block:
                lines.append(
                    " & ".join([_core.latex_text(name), *map(latex_number, cells)]) + r" \\"
                )
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def estimates_table(first_heading: str, rows: Mapping[str, Sequence[float]]) -> list[Rows]:
    """Each row has an estimate, its error and p-value, and the ends of its 95% interval."""
    body = [[name, *_core.estimate_texts(*numbers)] for name, numbers in rows.items()]
    return [[[first_heading, *_core.estimate_headings]], body]


def merged_names(columns: Sequence[Mapping[str, object]]) -> list[str]:
    """A name that is new goes before the next one of its own column, or else last."""
    names: list[str] = []
    for column in columns:
        place = len(names)
        for name in reversed(list(column)):
            if name in names:
                place = names.index(name)
            else:
                names.insert(place, name)
    return names


def summary_col(
    fits: Mapping[str, FitResults | Estimate] | Sequence[FitResults | Estimate],
    *,
    stars: bool = False,
) -> Summary:
    """Sets fits side by side, with each standard error in brackets under its estimate.

    A dict's keys head the columns. A column may also be what `derived`, `counterfactual` or
    `marginal_effects` returns. `stars` marks p-values under 0.1, 0.05 and 0.01.
    """
    columns: dict[Any, Any] = (
        dict(fits) if isinstance(fits, Mapping) else {f"({i + 1})": f for i, f in enumerate(fits)}
    )
    if not columns or not all(hasattr(each, "table_rows") for each in columns.values()):
        raise ValueError("summary_col takes a list or a dict of the results of fits")
    numbers = [each.table_rows() for each in columns.values()]
    room = len(STAR_LEVELS) if stars else 1  # For what follows a number's last digit.

    def cells(row: Sequence[float] | None) -> tuple[str, str]:
        if row is None:
            return "", ""
        estimate, se, *_ = _core.estimate_texts(*row)
        marks = "*" * sum(stars and row[2] < level for level in STAR_LEVELS)
        return estimate + marks.ljust(room), "" if math.isnan(row[1]) else f"({se}" + ")".ljust(
            room
        )

    body: list[list[str]] = []
    for name in merged_names(numbers):
        estimates, errors = zip(*(cells(each.get(name)) for each in numbers), strict=True)
        body += [[name, *estimates], ["", *errors]]
    facts = [each.table_facts() for each in columns.values()]
    foot = [
        [name, *(each.get(name, "") + " " * room for each in facts)] for name in merged_names(facts)
    ]
    note = "Standard errors are in brackets."
    note += " * p < 0.1, ** p < 0.05, *** p < 0.01." if stars else ""
    headings = ["", *(f"{name}{' ' * room}" for name in columns)]
    return Summary.of([[headings], body, *[foot] * bool(foot)], notes=[note])
