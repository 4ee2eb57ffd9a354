"""Single fits and studies on one core, beside an earlier build that gets the same data."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.command import Advest
from bench.record import Record
from bench.report import Table, interleave
from bench.samples import EXAMPLES, Example
from bench.workload import inline_table

# The example, its rows, the method if it is not each build's default, and any resamples.
CASES = (
    *(
        (name, n, method, 0)
        for method in ("", "age")
        for name, n in (("regression", 3000), ("regression", 30_000), ("durations", 5000))
    ),
    ("g-and-k", 1000, "", 0),
    ("returns", 1866, "", 1000),
)


def fit_timer(program: Advest, example: Example, data: Path, *options: str) -> Callable[[], float]:
    """Milliseconds for the whole command, after a call that compiles any header."""
    words = ("fit", data, f"--model={example.model}", "--threads=1", *options)
    program.call(*words)
    return lambda: 1000 * program.call(*words)[1]


def study_timer(
    program: Advest, example: Example, n: int, method: str, covariates: Path
) -> Callable[[], float]:
    """Milliseconds for each fit of a study."""
    lines = [f"n = {n}", "[truth]", f'model = "{example.model}"']
    lines.append(f"parameters = {inline_table(example.truth)}")
    lines += [f'covariates = "{covariates}"'] if example.covariates else []
    lines += ["[estimator]", f'model = "{example.model}"']
    lines += [f'method = "{method}"'] if method else []
    rate = program.timer("\n".join(lines), 2)
    return lambda: 1000 / rate()


def against_baseline(
    advest: Advest, baseline: Advest, rounds: int, record: Record
) -> Iterator[Table]:
    """Yields its table again after each case."""
    table = Table("Milliseconds a fit, on one core")
    for name, n, method, resamples in CASES:
        example = EXAMPLES[name]
        title = f"{name}, {n:,} rows, {method or 'the default method'}"
        title += f", {resamples:,} resamples" if resamples else ""
        options = [f"--method={method}"] if method else []
        options += [f"--bootstrap={resamples}"] if resamples else []
        with record.surviving(title), tempfile.TemporaryDirectory() as folder:
            data = Path(folder) / "data.csv"
            example.write(advest, n, data)
            measures = {}
            for build, program in (("", advest), (": baseline", baseline)):
                measures[f"advest fit{build}"] = fit_timer(program, example, data, *options)
                if not resamples:
                    measures[f"in a study{build}"] = study_timer(program, example, n, method, data)
            figures = interleave(measures, rounds)
            row = table.rows[title] = {}
            for way in ("advest fit", "in a study"):
                if way in figures:
                    ours, theirs = figures[way], figures[f"{way}: baseline"]
                    row[way], row[f"{way}: baseline"] = ours, theirs
                    row[f"{way}: times as fast"] = theirs / ours
        yield table
