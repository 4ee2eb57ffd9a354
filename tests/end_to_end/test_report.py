"""`advest report` on a run's folder."""

import csv
import json
import math
import os
import re
import resource
import shutil
import statistics
from collections import Counter

import pytest
from conftest import advest, read_csv, study, write_columns
from report_reader import Page, printed, words

# Under reverse KL the target is sd = 1. At n = 12, some fits fail.
STUDY = study(
    "replications = 300\nn = [12, 200]\nlambda = [1, 10]",
    'model = "normal-scale"\nmethod = ["age", "fgan"]\ndivergence = "reverse-kl"',
)
METHODS = {"AGE": "age", "f-GAN": "fgan"}
NO_GNUPLOT = {"PATH": "/nonexistent"}
SHIFT = """#include <advest/model.hpp>
struct Shift {
  static constexpr std::array parameters{advest::real("mean")};
  static constexpr std::array latents{advest::Latent::normal};
  ADVEST_HD static auto generate(const auto& theta, const auto& z) { return theta[0] + z[0]; }
};
static_assert(advest::Model<Shift>);
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    (root / "study.toml").write_text(STUDY)
    advest("run", root / "study.toml", "--out", root / "out", "--backend", "cpu")
    advest("report", root / "out", "--baseline", "method=age")
    return root / "out"


@pytest.fixture
def folder(original, tmp_path):
    """A copy of the run, without its report."""
    ignore = shutil.ignore_patterns("report.html", "tables.tex")
    return shutil.copytree(original, tmp_path / "out", ignore=ignore)


def cell_rows(path, method, n, lam):
    cell = (METHODS[method], n, lam)
    return [row for row in read_csv(path) if (row["method"], row["n"], row["lambda"]) == cell]


def edit(path, change):
    path.write_bytes(change(path.read_bytes()))


def spy_on_gnuplot(tmp_path):
    """An environment in which gnuplot's input is kept in `given`."""
    (tmp_path / "bin").mkdir()
    spy = tmp_path / "bin/gnuplot"
    spy.write_text(f'#!/bin/sh\ntee -a "{tmp_path}/given" | {shutil.which("gnuplot")} "$@"\n')
    spy.chmod(0o755)
    return {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}


def plots_given(tmp_path):
    """Each plot's series, as rows of numbers."""
    return [
        [
            [[float(number) for number in line.split()] for line in block.splitlines()]
            for block in re.findall(r"<< END\n(.*?)END", script, flags=re.DOTALL)
        ]
        for script in (tmp_path / "given").read_text().split("set terminal")[1:]
    ]


def test_the_page_stands_alone_and_has_every_figure(original):
    page = Page(original)
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    assert not {"script", "link", "iframe", "object"} & set(page.tags)
    counts = {section: len(images) for section, images in page.images.items()}
    assert counts == {"Variance against λ": 2, "Distribution": 16, "Coverage": 1}
    assert {"n = 200", "AGE", "f-GAN", "λ"} <= set(words(page.images["Variance against λ"][1]))


def test_the_tables_are_those_of_the_replications(original):
    page = Page(original)
    (estimates,), (coverages,) = page.tables["Estimates"], page.tables["Coverage"]
    assert len(estimates) == 8
    failures = {tuple(row[:3]): row[3:] for row in page.tables["Failures"][0]}
    for row, coverage in zip(estimates, coverages, strict=True):
        rows = cell_rows(original / "replications.csv", *row[:3])
        fits = [(float(r["sd"]), float(r["sd_se"])) for r in rows if r["status"] == "converged"]
        values = [value for value, _ in fits]
        assert row[3:5] == ["sd", "1"]
        assert statistics.mean(values) - 1 == printed(row[5])
        assert statistics.stdev(values) / math.sqrt(len(values)) == printed(row[6])
        assert statistics.variance(values) == printed(row[7])
        assert statistics.mean((value - 1) ** 2 for value in values) == printed(row[11])
        covered = statistics.mean(abs(value - 1) <= 1.959964 * se for value, se in fits)
        assert 100 * covered == printed(coverage[4])
        counts = Counter(r["status"] for r in rows)
        shown = [int(count) for count in failures.get(tuple(row[:3]), ["300"])]
        assert shown[0] == counts["converged"]
        assert sorted(filter(None, shown)) == sorted(counts.values())


def test_paired_ratios_match_the_jackknife(original):
    (ratios,) = Page(original).tables["Paired comparison"]
    assert [row[0] for row in ratios] == ["f-GAN"] * 4
    for _, n, lam, _, ratio, error, count in ratios:
        both = [cell_rows(original / "replications.csv", m, n, lam) for m in ("f-GAN", "AGE")]
        pairs = [
            [(float(row["sd"]) - 1) ** 2 for row in pair]
            for pair in zip(*both, strict=True)
            if all(row["status"] == "converged" for row in pair)
        ]
        top, bottom = map(sum, zip(*pairs, strict=True))
        assert int(count) == len(pairs)
        assert top / bottom == printed(ratio)
        left_out = [(top - a) / (bottom - b) for a, b in pairs]
        jackknife = math.sqrt((len(pairs) - 1) * statistics.pvariance(left_out))
        assert float(error.strip("()")) == pytest.approx(jackknife, rel=0.15)
    assert min(int(row[-1]) for row in ratios) < 300


def test_the_figures_plot_the_fits_and_the_closed_form(run, tmp_path):
    """On this model AGE's variance is (1 + 1 / lambda) / n, and the MLE's 1 / n."""
    estimator = 'model = "normal-mean"\nfeatures = "linear"\nmethod = ["age", "mle"]'
    run(study("replications = 400\nn = 100\nlambda = [1, 100]", estimator))
    advest("report", tmp_path / "out", "--baseline", "method=MLE", env=spy_on_gnuplot(tmp_path))
    (curve, dots, flat, _), (bars, density), (_, quantiles, specks) = plots_given(tmp_path)[:3]
    assert len(curve) == 5
    for x, y, *_ in curve:
        assert 10**y == pytest.approx((1 + 10**-x) / 100, rel=1e-4)
    assert [10**y for _, y, *_ in flat] == pytest.approx([0.01, 0.01], rel=1e-4)

    rows = read_csv(tmp_path / "out/replications.csv")
    values = sorted(float(row["mean"]) for row in rows[:400])
    _, y, low, high = dots[0]
    assert 10**y == pytest.approx(statistics.variance(values))
    assert (high - low) * math.log(10) / 2 == pytest.approx(1.96 * math.sqrt(2 / 400), rel=0.2)
    width = bars[1][0] - bars[0][0]
    for x, height, *_ in bars:
        inside = sum(abs(value - x) < width / 2 for value in values)
        assert height * width * 400 == pytest.approx(inside)
    for x, height, *_ in density:
        assert height == pytest.approx(statistics.NormalDist(1, 0.02**0.5).pdf(x), rel=1e-2)
    normal = statistics.NormalDist(
        (values[100] + values[300]) / 2, (values[300] - values[100]) / 1.349
    )
    assert [y for _, y, *_ in quantiles] == [
        values[int(400 * normal.cdf(x))] for x, *_ in quantiles
    ]
    assert (quantiles[0][1], quantiles[-1][1]) == (values[0], values[-1])
    assert specks
    assert all(speck in quantiles for speck in specks)

    # The MLE has no lambda, so its one cell is the baseline of both.
    (ratios,) = Page(tmp_path / "out").tables["Paired comparison"]
    for (*_, ratio, error, _), expected in zip(ratios, (2, 1.01), strict=True):
        assert abs(float(ratio) - expected) <= 4 * float(error.strip("()"))


def test_the_latex_has_the_same_tables(original):
    text = (original / "tables.tex").read_text()
    bodies = re.findall(r"\\endfoot\n(.*?)\\end\{longtable\}", text, flags=re.DOTALL)
    rows = [
        [line.removesuffix(" \\\\").split(" & ") for line in body.splitlines()]
        for body in (body.replace("$-$", "\N{MINUS SIGN}") for body in bodies)
    ]
    assert rows == [table for tables in Page(original).tables.values() for table in tables]
    assert text.isascii()


def test_a_users_text_stays_text(run, tmp_path):
    name = "<b>&#x;]]>'\"`touch ran` \\input{x} 5% $a_b^c# ~ @数"
    device = "<script>alert(1)</script>"
    run(study("replications = 20\nn = 50\nlambda = [1, 2]"))
    named = (tmp_path / "out").rename(tmp_path / (name + "\x1b\udcff"))
    facts = json.loads((named / "run.json").read_text())
    (named / "run.json").write_text(json.dumps({**facts, "device": device}))
    advest("report", ".", cwd=named)
    page = Page(named)
    assert page.title == name
    assert device in page.text
    assert not {"b", "script"} & set(page.tags)
    assert not (named / "ran").exists()
    drawn = words(page.images["Variance against λ"][0])
    assert name in [text.replace("\N{ZERO WIDTH SPACE}", "") for text in drawn]
    assert (
        r"\section*{\textless{}b\textgreater{}\&\#x;]]\textgreater{}'"
        r'"`touch ran` \textbackslash{}input\{x\} 5\% \$a\_b\textasciicircum{}c\# '
        r"\textasciitilde{} @{[}U+6570]}"
    ) in (named / "tables.tex").read_text()


@pytest.mark.parametrize("name", ["x''", "'''", "5%d %s %%", "PM2.5_1", r"a\n\042 `b` @c $d"])
def test_a_columns_name_stays_text_in_a_fits_figures(tmp_path, name):
    values = statistics.NormalDist().samples(200, seed=1)
    data = write_columns(tmp_path / "data.csv", **{name: values})
    advest("fit", data, "--model", "normal", "--report", tmp_path / "report.html")
    histogram, _ = Page(tmp_path).images["Data and simulations"]
    assert words(histogram).count(name) == 2


def test_a_models_name_stays_text_on_an_axis(run, tmp_path):
    name = "top 5%d''.hpp"
    (tmp_path / name).write_text(SHIFT)
    models = f'model = ["normal", "{name}"]\nfeatures = "soft-steps"\ntarget = {{ mean = 1 }}'
    run(study("replications = 20\nn = 200", models))
    advest("report", tmp_path / "out")
    (coverage,) = Page(tmp_path / "out").images["Coverage"]
    assert any(name in label for label in words(coverage))


def test_without_gnuplot_the_tables_are_still_written(original, folder):
    result = advest("report", folder, "--baseline", "method=age", env=NO_GNUPLOT)
    assert "apt install gnuplot-nox" in result.stderr
    assert Page(folder).tables == Page(original).tables
    assert not Page(folder).images
    assert (folder / "tables.tex").read_text() == (original / "tables.tex").read_text()


def test_a_failing_gnuplot_is_an_error_that_spares_the_tables(folder, tmp_path):
    (tmp_path / "gnuplot").write_text("#!/bin/sh\necho no svg terminal >&2\nexit 1\n")
    (tmp_path / "gnuplot").chmod(0o755)
    assert "no svg terminal" in advest("report", folder, status=1, env={"PATH": tmp_path}).stderr
    assert len(Page(folder).tables["Estimates"][0]) == 8


def test_a_full_disk_spares_the_earlier_report(folder):
    advest("report", folder, env=NO_GNUPLOT)
    before = {path: path.read_bytes() for path in folder.glob("*.*")}

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = advest("report", folder, status=1, env=NO_GNUPLOT, preexec_fn=limit_file_size)
    assert "cannot write" in result.stderr
    assert {path: path.read_bytes() for path in folder.glob("*.*")} == before


def test_files_saved_again_by_a_spreadsheet_give_the_same_tables(original, folder):
    def respelt(field):
        return f"{float(field):.14E}" if re.fullmatch(r"-?\d[\d.e+-]*", field) else field

    for name in ("summary.csv", "replications.csv"):
        rows = list(csv.reader((folder / name).read_text().splitlines()))
        with open(folder / name, "w", encoding="utf-8-sig", newline="") as file:
            changed = [[*map(respelt, reversed(row)), "a, note"] for row in rows]
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows([*changed, ["", ""], []])
    advest("report", folder, "--baseline", "method=age", env=NO_GNUPLOT)
    assert Page(folder).tables == Page(original).tables


def swap_lines(text):
    first, second, third, *rest = text.splitlines(keepends=True)
    return b"".join([first, third, second, *rest])


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("run.json", None, "no finished run"),
        ("run.json", lambda text: text[:30], "run.json is damaged"),
        ("run.json", lambda text: text.replace(b'"format": 2', b'"format": 3'), "newer advest"),
        ("study.toml", None, "study.toml: No such file"),
        ("study.toml", lambda text: text.replace(b"300", b"299"), "replications.csv:301: "),
        ("summary.csv", None, "summary.csv: No such file"),
        ("summary.csv", lambda text: b"", "summary.csv is empty"),
        ("summary.csv", lambda text: text.replace(b",", b";"), "commas between fields"),
        ("summary.csv", lambda text: text.decode().encode("utf-16"), "in UTF-8"),
        ("summary.csv", lambda text: text.replace(b",mse,", b",MSE,"), "no column named mse"),
        ("summary.csv", lambda text: re.sub(rb"(\.\d\d)\d+", rb"\1", text), "rounded"),
        ("summary.csv", lambda text: re.sub(rb"0\.(\d+)", rb'"0,\1"', text), "not a plain number"),
        ("replications.csv", swap_lines, "replications.csv:2: .* sorted"),
        ("replications.csv", lambda text: text[: text.rindex(b"\n", 0, -1)], "ends before"),
        ("replications.csv", lambda text: text[:-30], "fields"),
        ("replications.csv", lambda text: text + text.splitlines()[-1], "more rows"),
        ("replications.csv", lambda text: text.replace(b"converged", b"fine", 1), "no status"),
        ("replications.csv", lambda text: text.replace(b",1.0", b",7.0", 1), "disagree"),
    ],
)
def test_a_damaged_folder_is_refused(folder, name, change, message):
    if change:
        edit(folder / name, change)
    else:
        (folder / name).unlink()
    assert re.search(message, advest("report", folder, status=2).stderr)
    assert not (folder / "report.html").exists()


@pytest.mark.parametrize(
    ("baseline", "message"),
    [
        ("age", "KEY=VALUE"),
        ("solver=newton", "method, divergence, scheme, n, lambda"),
        ("method=mle", "[age, fgan]"),
        ("lambda=-1", "[1, 10]"),
        ("method=age,method=fgan", "twice"),
        ("scheme=one-sample", "no other cell"),
    ],
)
def test_a_bad_baseline_is_refused(folder, baseline, message):
    assert message in advest("report", folder, "--baseline", baseline, status=2).stderr
    assert not (folder / "report.html").exists()


def test_only_a_folder_has_a_report(folder):
    assert "No such file" in advest("report", folder / "none", status=2).stderr
    assert "not a folder" in advest("report", folder / "summary.csv", status=2).stderr


@pytest.mark.parametrize("count", [1, 2])
def test_too_few_fits_leave_gaps_and_no_nonsense(run, tmp_path, count):
    run(STUDY.replace("12", "3"), "--replications", count)
    advest("report", tmp_path / "out", "--baseline", "method=age")
    page = Page(tmp_path / "out")
    assert any("\N{EN DASH}" in row for row in page.tables["Estimates"][0])
    assert not re.search(r"\b(nan|inf)\b", page.text)


def test_a_large_grid_has_a_bounded_page_that_says_so(run, tmp_path):
    top = f"replications = 5\nn = {list(range(20, 540))}\nlambda = [1, 2]"
    run(study(top))
    advest("report", tmp_path / "out")
    page = Page(tmp_path / "out")
    assert page.tags["img"] == 24 + 16 + 1
    for note in ("first 24 plots", "8 of 2080 estimates", "48 furthest", "first 2000 of 2080 rows"):
        assert note in page.text
    assert (tmp_path / "out/tables.tex").read_text().count(" & sd & ") == 2 * 1040


def test_memory_does_not_grow_with_the_replications(run, tmp_path):
    estimator = 'model = "normal-mean"\nfeatures = "linear"\nmethod = "mle"'
    run(study("replications = 300_000\nn = [4, 5]", estimator))
    assert (tmp_path / "out/replications.csv").stat().st_size > 30 << 20

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (6 << 20, 6 << 20))

    advest("report", tmp_path / "out", "--baseline", "n=4", env=NO_GNUPLOT, preexec_fn=limit_memory)
    ((*_, ratio, error, pairs),) = Page(tmp_path / "out").tables["Paired comparison"][0]
    assert abs(float(ratio) - 4 / 5) <= 4 * float(error.strip("()"))
    assert pairs == "300000"
