"""A random table, saved in a random ordinary style, gives the clean fit or a refusal."""

import json
import random
import subprocess

import pytest
from conftest import PROGRAM

TABLES = 150
NAMES = ["x", "wage", "Net income", "Income, EUR", "2020", "0", "10yr", "y_1"]
LABELS = ["Ann", "O'Neil", "Smith, J.", "a;b", '"Big" Al', 'Jo "Ace"', "two\nlines", "Malmö"]


def random_values(draws):
    centre, spread = draws.choice([(0, 1), (3, 2), (50, 9), (1000, 200), (5000, 900), (2e6, 3e5)])
    decimals = draws.choice([0, 1, 2, 3, 6] if spread > 5 else [1, 2, 3, 6])
    count = draws.choice([40, 200, 1200])
    return [f"{draws.gauss(centre, spread):.{decimals}f}" for _ in range(count)]


def number_style(draws, values, separator):
    """Returns a way to write a number, as a spreadsheet in some country would, and its mark."""
    mark = draws.choice(".," if separator in ";\t" else "...,")
    thousands = draws.choice([""] * 4 + [" ", "," if mark == "." else "."])
    if thousands == "." and "." not in values[0] and min(map(float, values)) >= 1000:
        thousands = ""  # Alone, 1.234 and 2.345 are plain decimals, whatever was meant.
    trims, brackets = draws.random() < 0.3, draws.random() < 0.05

    def write(value):
        whole, _, decimals = value.lstrip("-").partition(".")
        decimals = decimals.rstrip("0") if trims else decimals
        text = f"{int(whole):,}".replace(",", thousands) + (mark + decimals if decimals else "")
        if value.startswith("-"):
            return f"({text})" if brackets else "-" + text
        return text

    return write, "comma" if mark == "," else "point"


def random_file(draws, values):
    """Returns its text, a user's first options and fuller ones, and the count of missing values."""
    separator = draws.choice(",,,;;\t| ")
    number, mark = number_style(draws, values, separator)
    cells = [number(value) for value in values]
    gaps = draws.choice([0, 0, 0, 1, 5])
    for _ in range(gaps):
        cells.insert(draws.randrange(len(cells)), draws.choice(["NA", "NaN", ""]))
    name = draws.choice(NAMES)
    others = {
        "id": lambda i: str(i + 1),
        "name": lambda _: draws.choice(LABELS),
        "day": lambda i: f"2020-{i % 12 + 1:02}-{i % 28 + 1:02}",
        "z": lambda _: number(f"{draws.gauss(0, 1):.2f}"),
        "flag": lambda _: draws.choice(["TRUE", "FALSE"]),
    }
    columns = [(name, cells)]
    for other in draws.sample(sorted(others), draws.choice([0, 0, 1, 1, 2, 3])):
        column = [others[other](i) for i in range(len(cells))]
        columns.insert(draws.randint(0, len(columns)), (other, column))
    headings = [heading for heading, _ in columns]
    rows = [list(row) for row in zip(*(column for _, column in columns), strict=True)]
    # With no label, a total that lies among the values is an observation to any reader.
    stands_out = abs(sum(map(float, values))) > max(abs(float(value)) for value in values)
    if draws.random() < 0.1 and (stands_out or "name" in headings):
        total = number(f"{sum(map(float, values)):.6f}")
        rows.append([{name: total, "name": "Total"}.get(heading, "") for heading in headings])

    quotes_all, is_careless = draws.random() < 0.2, draws.random() < 0.2

    def field(text):
        needs_quotes = separator in text or "\n" in text or ('"' in text and not is_careless)
        is_lost = not text and (separator == " " or len(columns) == 1)
        return (
            '"' + text.replace('"', '""') + '"' if quotes_all or needs_quotes or is_lost else text
        )

    header = separator.join(map(field, headings))
    lines = [separator.join(map(field, row)) for row in rows]
    writer = draws.choice(["plain"] * 4 + ["title", "pandas", "write.table", "numpy", "no header"])
    if writer == "title":
        title = draws.choice(["Survey\n", "Survey, 2020\n\n", "# A comment\n"])
        # One word above a lone number is a clean file's header and its first value.
        if title != "Survey\n" or headings != [name] or not name.isdigit():
            header = title + header
    elif writer == "pandas" and separator != " ":
        header = separator + header
        lines = [f"{i}{separator}{line}" for i, line in enumerate(lines)]
    elif writer == "write.table":
        header = separator.join(f'"{heading}"' for heading in headings)
        lines = [f'"{i + 1}"{separator}{line}' for i, line in enumerate(lines)]
    elif writer == "numpy" and '"' not in header:
        header = "# " + header
    elif writer == "no header":
        header, name = None, f"column {headings.index(name) + 1}"
    end = draws.choice(["\n", "\n", "\r\n", "\r"])
    text = end.join(lines if header is None else [header, *lines]) + draws.choice(
        ["", end, 2 * end]
    )
    options = ["--outcome", name] if draws.random() < 0.6 else []
    options += ["--drop-missing"] if gaps and draws.random() < 0.8 else []
    fuller = ["--outcome", name, "--decimal", mark, "--drop-missing"]
    return draws.choice(["", "", "\ufeff"]) + text, (options, fuller), gaps


def fit_or_refusal(path, text, options):
    path.write_bytes(text.encode())
    command = [PROGRAM, "fit", path, "--model", "normal", "--method", "mle", "--json"]
    result = subprocess.run(
        [*command, "--threads", "1", *options], capture_output=True, check=False
    )
    assert result.returncode in (0, 2), result.stderr
    return json.loads(result.stdout) if result.returncode == 0 else None


@pytest.mark.parametrize("seed", range(4))
def test_no_style_gives_another_fit(tmp_path, seed):
    fitted = 0
    for number in range(TABLES):
        draws = random.Random(f"{seed} {number}")
        values = random_values(draws)
        text, attempts, gaps = random_file(draws, values)
        clean = fit_or_refusal(tmp_path / "clean.csv", "\n".join(["x", *values]), ["--keep-totals"])
        for options in attempts:
            found = fit_or_refusal(tmp_path / f"{number}.csv", text, options)
            if found is None:
                continue
            fitted += 1
            assert (found["n"], found["dropped"]) == (len(values), gaps), (number, options)
            assert found["parameters"] == clean["parameters"], (number, options)
    # A reader that refused everything would otherwise pass.
    assert fitted > len(attempts) * TABLES / 2
