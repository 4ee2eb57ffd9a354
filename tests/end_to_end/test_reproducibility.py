"""The same bytes however the work is shared out, in memory that stays within its budget."""

import json
import re
import sys

import pytest
from conftest import BUILD, PROGRAM, read_csv, results, study

GRID = study(
    "replications = 70\nn = [50, 1500]\nlambda = [1.5, 30]",
    'model = ["normal", "normal-scale"]\nscheme = ["one-sample", "two-sample"]\n'
    'solver = ["newton", "descent"]\nsteps = 5\nprecision = ["single", "double"]',
)

PEAK_KIB = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def test_threads_and_budgets_change_no_byte(run, tmp_path):
    run(GRID, "--threads", 1, out="first")
    least = re.search(r"--memory (\S+) would do", run(GRID, "--memory", 1, status=2).stderr)[1]
    for threads, memory in ((2, "512MiB"), (2, least), (3, "600KiB")):
        run(GRID, "--threads", threads, "--memory", memory, "--overwrite")
        assert results(tmp_path / "out") == results(tmp_path / "first")


def test_nor_do_they_on_the_wide_path(run, tmp_path):
    text = study(
        "replications = 9\nn = [200, 1500]",
        'model = ["g-and-k", "normal"]\nmethod = "age"\nfeatures = "soft-steps"',
    )
    run(text, "--threads", 1, out="first")
    least = re.search(r"--memory (\S+) would do", run(text, "--memory", 1, status=2).stderr)[1]
    for threads, memory in ((2, least), (3, "512MiB"), (12, "512MiB")):
        run(text, "--threads", threads, "--memory", memory, "--overwrite")
        assert results(tmp_path / "out") == results(tmp_path / "first")


def test_only_gives_a_replications_rows_again_with_their_traces(run, tmp_path):
    run(GRID, out="all")
    header, *lines = (tmp_path / "all/replications.csv").read_text().splitlines()
    replay = run(GRID, "--only", 41)
    assert replay.stdout.splitlines() == [header, *lines[41::70]]
    passes = sum(int(row["passes"]) for row in read_csv(tmp_path / "all/replications.csv")[41::70])
    assert len(re.findall(r"^ +\d+ +\d+ ", replay.stderr, flags=re.MULTILINE)) == passes
    assert not (tmp_path / "out").exists()


def test_the_command_line_on_an_emulated_gpu(run, tmp_path):
    text = study("replications = 4\nn = 100\nlambda = [2, 25]", 'model = "normal-scale"')
    gpu = {"prefix": [BUILD / "tests/emulated_advest"]}
    run(text, out="cpu")
    run(text, "--backend", "cuda", **gpu)
    facts = json.loads((tmp_path / "out/run.json").read_text())
    assert (facts["backend"], facts["device"]) == ("cuda", "Emulated GPU")
    rows = [read_csv(tmp_path / folder / "replications.csv") for folder in ("out", "cpu")]
    for ours, theirs in zip(*rows, strict=True):
        assert float(ours["sd"]) == pytest.approx(float(theirs["sd"]), abs=1e-5)

    refusal = run(text, "--backend", "cuda", "--memory", 1, status=2, **gpu).stderr
    least = re.search(r"--memory (\S+) would do", refusal)[1]
    run(text, "--backend", "cuda", "--memory", least, out="tight", **gpu)
    assert results(tmp_path / "tight") == results(tmp_path / "out")
    lines = (tmp_path / "out/replications.csv").read_text().splitlines()
    assert run(text, "--backend", "cuda", "--only", 3, **gpu).stdout.splitlines() == lines[::4]


def test_the_saved_study_repeats_the_run(run, tmp_path):
    run(study("n = [30, 40]"), "--seed", 99, "--replications", 5, out="first")
    run((tmp_path / "first/study.toml").read_text())
    assert results(tmp_path / "out") == results(tmp_path / "first")
    run(study("n = [30, 40]"), "--replications", 5, out="other")
    assert results(tmp_path / "other") != results(tmp_path / "first")


def test_editing_the_grid_changes_no_other_cell(run, tmp_path):
    run(study("replications = 9\nn = [30, 40]\nlambda = [2, 3]"), out="wide")
    run(study("replications = 5\nn = 40\nlambda = 3"))
    assert (
        read_csv(tmp_path / "out/replications.csv")
        == (read_csv(tmp_path / "wide/replications.csv")[27:32])
    )


@pytest.mark.parametrize(
    ("sizes", "mebibytes"),
    [
        ("replications = 1_000_000\nn = 100\nlambda = 1", 1),
        ("replications = 2\nn = 1000\nlambda = 50_000", 16),
    ],
)
def test_peak_memory_stays_within_the_budget(run, tmp_path, sizes, mebibytes):
    result = run(
        study(sizes),
        "--memory",
        f"{mebibytes}MiB",
        prefix=[sys.executable, "-c", PEAK_KIB, PROGRAM],
    )
    assert int(result.stdout.split()[-1]) <= (mebibytes + 32) * 1024
    summary = read_csv(tmp_path / "out/summary.csv")[0]
    assert summary["converged"] == summary["replications"]
