"""`advest reproduce`, against independent simulations and the paper's own figures.

Set ADVEST_FULL_GRID=1 to check every cell of the default run.
"""

import json
import math
import os
import random
import shutil
import statistics

import pytest
from conftest import ROOT, advest, read_csv
from report_reader import Page, printed, words
from test_statistics import disagreements

FULL = bool(os.environ.get("ADVEST_FULL_GRID"))
LAMBDA_MAX = 1000 if FULL else 10
TABLES = [*range(4, 12), *range(14, 21)]
NO_GNUPLOT = {**os.environ, "PATH": "/nonexistent"}


def reproduce(*options, **popen):
    return advest("reproduce", *options, "--backend", "cpu", **popen)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Runs outside the checkout, since the studies are inside the program."""
    root = tmp_path_factory.mktemp("reproduce")
    result = reproduce(*TABLES, *([] if FULL else ["--lambda-max", LAMBDA_MAX]), cwd=root)
    (root / "printed").write_text(result.stdout)
    return root / "runs/reproduction"


def matching(rows, cell):
    """The MLE has one row for every lambda, and Table 20's divergence is immaterial."""
    keys = ["method", "n", "model_mean"]
    keys += [] if cell["method"] == "mle" else ["lambda"]
    keys += ["divergence"] if cell["divergence"] else []
    keys += ["pilot_mean"] if "pilot_mean" in cell else []
    return [row for row in rows if all(row.get(key, "") == cell[key] for key in keys)]


def compared(folder, table):
    return [row for row in read_csv(folder / "comparison.csv") if row["table"] == str(table)]


def expected_cells(name):
    rows = read_csv(ROOT / "tests/data" / name)
    return [row for row in rows if int(row["lambda"]) <= LAMBDA_MAX]


def test_two_gaussians_and_gaussian_mean_agree_with_independent_simulations(folder):
    cells = expected_cells("simulated-tables.csv")
    assert len(cells) == (68 if FULL else 52)
    for theirs in cells:
        rows = matching(read_csv(folder / f"table-{theirs['table']}/summary.csv"), theirs)
        assert {(row["replications"], row["converged"]) for row in rows} == {("500", "500")}
        if theirs["table"] == "20":
            assert len(rows) == (2 if theirs["method"] == "local-gan" else 1)
            assert not [miss for row in rows for miss in disagreements(row, theirs)], theirs
            continue
        assert len(rows) == 6
        # These are sums over the coefficients, for which the simulations give no mean.
        ours = {
            key: sum(float(row[key]) for row in rows) for key in ("variance", "robust_variance")
        }
        ours |= {"converged": 500, "mean": 0}
        assert not list(disagreements(ours, {**theirs, "mean": 0})), theirs


def test_what_agrees_with_the_paper_is_within_a_factor_of_two_and_the_rest_is_flagged(folder):
    cells = expected_cells("verdicts.csv")
    assert sum(cell["verdict"] == "agrees" for cell in cells) == (178 if FULL else 102)
    for cell in cells:
        (row,) = matching(compared(folder, cell["table"]), cell)
        published = float(cell["published"])
        assert float(row["published_variance"]) == published
        if cell["verdict"] == "agrees":
            assert 0.5 <= float(row["variance"]) / published <= 2, cell
        if published > 10 * float(cell["simulated"]):
            assert row["verdict"] == "differs", cell


def test_verdicts_follow_the_stated_rule(folder):
    rows = [row for row in read_csv(folder / "comparison.csv") if row["converged"]]
    assert {"agrees", "differs"} <= {row["verdict"] for row in rows}
    for row in rows:
        ours, text = float(row["variance"]), row["published_variance"]
        half_unit = 0.5 * 10 ** -len(text.split(".")[1])
        gap = max(
            0,
            math.log(ours / (float(text) + half_unit)),
            math.log((float(text) - half_unit) / ours),
        )
        our_error = float(row["variance_se"]) / ours
        reach = 3 * math.hypot(our_error, our_error * math.sqrt(int(row["converged"]) / 500))
        verdict = "differs" if gap > reach else "inconclusive" if reach > math.log(2) else "agrees"
        assert row["verdict"] == verdict, row


def test_sums_over_coefficients_have_the_bootstraps_errors(folder):
    """The target is the log density ratio of N(0, 0.1 I) to N((0.2, 0.2), 0.05 I)."""
    target = [0.8 - math.log(2), -4, -4, 5, 5, 0]
    cell = {"method": "fgan", "divergence": "kl", "n": "1000", "lambda": "10", "model_mean": ""}
    rows = matching(read_csv(folder / "table-5/replications.csv"), cell)
    errors = [[float(row[f"psi{j}"]) - target[j] for j in range(6)] for row in rows]

    def totals(sample):
        means = [statistics.fmean(column) for column in zip(*sample, strict=True)]
        return sum(math.dist(each, means) ** 2 for each in sample) / 499, math.hypot(*means) ** 2

    draws = random.Random(0)
    resampled = zip(*(totals(draws.choices(errors, k=500)) for _ in range(400)), strict=True)
    (row,) = matching(compared(folder, 5), cell)
    columns = ("variance", "squared_bias")
    for column, value, values in zip(columns, totals(errors), resampled, strict=True):
        assert float(row[column]) == pytest.approx(value, rel=1e-5)
        assert float(row[f"{column}_se"]) == pytest.approx(statistics.stdev(values), rel=0.15)


def test_table_20_has_the_closed_forms(folder):
    fits = read_csv(folder / "table-20/replications.csv")
    entropy = 0.5 * math.log(2 * math.pi * math.e)
    rows = compared(folder, 20)
    assert len(rows) == 20
    for row in rows:
        variance = (1 + 1 / float(row["lambda"] or "inf")) / int(row["n"])
        assert float(row["asymptotic_variance"]) == pytest.approx(variance, rel=1e-4)
        assert float(row["asymptotic_nll"]) == pytest.approx(entropy + variance / 2)
        if row["converged"]:
            losses = [entropy + (float(fit["mean"]) - 1) ** 2 / 2 for fit in matching(fits, row)]
            assert float(row["nll"]) == pytest.approx(statistics.mean(losses))
            assert float(row["nll_se"]) == pytest.approx(
                statistics.stdev(losses) / 500**0.5, rel=0.01
            )


def test_the_page_has_every_table_and_the_papers_figures(folder):
    page = Page(folder)
    for table in TABLES:
        assert len(page.tables[f"Table {table}"][0]) == len(compared(folder, table))
        assert len(page.images[f"Table {table}"]) >= 6
    for shown, row in zip(page.tables["Table 9"][0], compared(folder, 9), strict=True):
        assert shown[:2] + shown[3:4] == [row["n"], row["lambda"], row["published_variance"]]
        assert float(row["asymptotic_variance"]) == printed(shown[6])
        assert shown[7] == row["verdict"]
        assert not row["variance"] or float(row["variance"]) == printed(shown[4])
    assert {row[6] for row in page.tables["Table 6"][0]} == {"∞"}

    assert "AGE" in words(page.images["Figure 1"][0])
    assert "diverges for f-GAN" in page.text
    laplace, gaussian = map(words, page.images["Figure 2"])
    assert f"KL, θ = {1.5 * math.sqrt(2):.3f}" in laplace
    assert {f"KL, θ = {math.sqrt(2):.3f}", "reverse KL, θ = 1.000"} <= set(gaussian)


def test_the_cells_left_out_are_named(folder):
    rows = read_csv(folder / "comparison.csv")
    assert len(rows) == 272
    for row in rows:
        assert row["published_variance"]
        assert (row["verdict"] == "not run") == (int(row["lambda"] or 0) > LAMBDA_MAX)
    named = "Table 5 at λ = " + ("10000, 50000." if FULL else "100, 1000, 10000, 50000;")
    for text in ((folder.parent.parent / "printed").read_text(), Page(folder).text):
        assert named in text
        assert "--full" in text


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    out = tmp_path_factory.mktemp("small")
    reproduce(20, 11, 20, "--full", "--replications", 3, "--seed", 7, "--out", out, env=NO_GNUPLOT)
    return out


@pytest.fixture
def copy(small, tmp_path):
    return shutil.copytree(small, tmp_path / "out")


def test_a_tables_folder_is_an_ordinary_run(small, tmp_path):
    assert {row["verdict"] for row in read_csv(small / "comparison.csv")} == {"inconclusive"}
    assert "3 replications with seed 7" in Page(small).text
    advest("run", small / "table-20/study.toml", "--out", tmp_path, "--backend", "cpu")
    for name in ("replications.csv", "summary.csv"):
        assert (tmp_path / name).read_bytes() == (small / "table-20" / name).read_bytes()


def test_report_writes_a_reproductions_page_again(small, copy):
    (copy / "report.html").unlink()
    advest("report", copy, env=NO_GNUPLOT)
    assert (copy / "report.html").read_text() == (small / "report.html").read_text()
    advest("report", copy, "--baseline", "method=mle", env=NO_GNUPLOT)
    tables = Page(copy).tables
    assert (len(tables["Table 11"]), len(tables["Table 20"][1])) == (1, 18)
    assert "method" in advest("report", copy, "--baseline", "method=nce", status=2).stderr


def test_a_reproduction_that_was_altered_is_refused(copy):
    text = (copy / "table-20/study.toml").read_text()
    (copy / "table-20/study.toml").write_text(text.replace("sd = 1", "sd = 2"))
    assert "not the study of Table 20" in advest("report", copy, status=2).stderr
    shutil.rmtree(copy / "table-11")
    assert "table-11/run.json" in advest("report", copy, status=2).stderr
    (copy / "reproduction.json").write_text(json.dumps({"format": 1, "tables": [12]}))
    assert "damaged" in advest("report", copy, status=2).stderr


def test_results_are_never_overwritten_unasked(small, copy):
    assert "--overwrite" in reproduce(9, "--out", copy, status=2).stderr
    assert "holds a run" in reproduce(9, "--out", copy / "table-20", "--overwrite", status=2).stderr
    assert "would do" in reproduce(20, "--out", copy, "--overwrite", "--memory", 1, status=2).stderr
    assert sorted(os.listdir(copy)) == sorted(os.listdir(small))
    reproduce(20, "--out", copy, "--overwrite", "--replications", 2, env=NO_GNUPLOT)
    assert {row["converged"] for row in read_csv(copy / "comparison.csv")} == {"2"}


@pytest.mark.parametrize(
    "name", ["comparison.csv", "reproduction.json", "report.html", "tables.tex"]
)
def test_a_users_file_is_spared_even_by_overwrite(tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert "is in the way" in reproduce(9, "--out", tmp_path, "--overwrite", status=2).stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([9, 12], "choose from 4 to 11 and 14 to 21"),
        (["--lambda-max", 1], "--lambda-max"),
        (["--lambda-max", 100, "--full"], "cannot be used with --full"),
        (["--out", "/dev/null/out"], "cannot make a folder"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(tmp_path, options, message):
    assert message in reproduce(*options, cwd=tmp_path, status=2).stderr
    assert not os.listdir(tmp_path)
