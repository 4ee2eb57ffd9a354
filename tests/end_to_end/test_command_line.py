"""The command line, its refusals, and what it leaves in a run's folder."""

import json
import os
import pty
import re
import resource
import subprocess

import pytest
from conftest import PROGRAM, read_csv, study

FILES = ["replications.csv", "run.json", "study.toml", "summary.csv"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_a_run_writes_the_documented_files(run, tmp_path):
    result = run(study("replications = 3\nn = 50", 'model = ["normal-scale", "normal"]'), out=None)
    folder = tmp_path / "runs/mine"
    assert sorted(contents(folder)) == FILES
    assert "\r" not in result.stderr  # No progress bar without a terminal.
    keys = ["method", "divergence", "scheme", "n", "lambda", "model"]
    rows = read_csv(folder / "replications.csv")
    assert list(rows[0]) == [
        *keys,
        "replication",
        "status",
        "passes",
        "sd",
        "sd_se",
        "mean",
        "mean_se",
    ]
    assert [(row["replication"], row["mean"] == "") for row in rows] == [
        (replication, missing) for missing in (True, False) for replication in "012"
    ]
    assert [row["parameter"] for row in read_csv(folder / "summary.csv")] == ["sd", "mean", "sd"]
    facts = json.loads((folder / "run.json").read_text())
    assert (facts["format"], facts["backend"]) == (2, "cpu")
    assert facts["replications_per_second"] * facts["seconds"] == pytest.approx(6)


def test_the_instruction_set_can_be_narrowed(run, tmp_path):
    run(study(), "--instruction-set", "Baseline")
    assert json.loads((tmp_path / "out/run.json").read_text())["instruction_set"] == "baseline"


def test_a_dry_run_lists_the_cells_and_writes_nothing(run, tmp_path):
    plan = run(study("n = [100, 200]\nlambda = [2.5, 1e6]"), "--dry-run").stdout
    assert re.findall(r"^ *\d+ +\S+ +(\d+) +single", plan, flags=re.MULTILINE) == [
        "250",
        "100000000",
        "500",
        "200000000",
    ]
    assert "would use 512MiB of the 512MiB" in plan
    assert not (tmp_path / "out").exists()


def test_a_terminal_gets_a_progress_bar(run):
    ours, theirs = pty.openpty()
    run(study("replications = 20_000\nn = 1000"), stderr=theirs)
    assert re.search(r"\[#+ *\] +\d+% +\d+ s left", os.read(ours, 1 << 16).decode())


def test_quiet_hides_the_progress_bar_and_keeps_the_summary(run):
    ours, theirs = pty.openpty()
    result = run(study("replications = 20_000\nn = 1000"), "--quiet", stderr=theirs)
    assert "coverage" in result.stdout
    assert "%" not in os.read(ours, 1 << 16).decode()


def test_models_are_listed_and_the_example_in_help_runs(run):
    listing = subprocess.check_output([PROGRAM, "models"], text=True)
    for name in (
        "normal",
        "normal-scale",
        "normal-mean",
        "normal-2d",
        "laplace",
        "gev",
        "g-and-k",
        "soft-steps",
    ):
        assert re.search(rf"^{name}  ", listing, flags=re.MULTILINE)
    text = subprocess.check_output([PROGRAM, "--help"], text=True)
    assert "4 cells" in run(text.split("A study file:")[1].split("Exit status")[0]).stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--threads", 0], "--threads"),
        (["--replications", -5], "--replications"),
        (["--seed", 2**64], "--seed"),
        (["--memory", "lots"], "--memory"),
        (["--memory", "-1GiB"], "--memory"),
        (["--memory", "1KiB"], "would do"),
        (["--only", 500], "0 to 499"),
        (["--backend", "tpu"], "--backend"),
        (["--backend", "cuda"], "no usable GPU"),
        (["--instruction-set", "sse"], '"baseline", "avx2", "avx512"'),
        (["--shard", "3/3"], "from 0 to N - 1"),
        (["--fast"], "--fast"),
    ],
)
def test_a_bad_option_is_refused_before_any_work(run, tmp_path, options, message):
    result = run(study(), *options, status=2, env={"CUDA_VISIBLE_DEVICES": ""})
    assert message in result.stderr
    assert result.stdout == ""
    assert not (tmp_path / "out").exists()


def test_a_bad_study_is_refused_before_any_work(run, tmp_path):
    assert "mine.toml:2: lamda" in run(study("n = 10\nlamda = 2"), status=2).stderr
    assert "at most 1 MiB" in run("#" * (1 << 21), status=2).stderr
    assert not (tmp_path / "out").exists()
    (tmp_path / "wide.toml").write_text(study(), encoding="utf-16")
    for path, cause in (("none.toml", "No such file"), (".", "directory"), ("wide.toml", "UTF-8")):
        result = subprocess.run(
            [PROGRAM, "run", path], cwd=tmp_path, capture_output=True, check=False
        )
        assert result.returncode == 2
        assert cause.encode() in result.stderr


def test_a_folder_out_of_reach_is_refused(run):
    assert "cannot make a folder" in run(study(), out="mine.toml/out", status=2).stderr


# The journal of these 500 replications takes 24,000 bytes, and replications.csv over 50,000.
@pytest.mark.parametrize(("room", "file"), [(10_000, "journal"), (40_000, "replications.csv")])
def test_a_full_disk_is_an_error_and_spares_earlier_results(run, tmp_path, room, file):
    run(study(), "--replications", 2)
    before = contents(tmp_path / "out")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    result = run(study(), "--overwrite", status=1, preexec_fn=limit_file_size)
    assert re.search(rf"cannot write .*{file}", result.stderr)
    assert contents(tmp_path / "out") == before


def test_a_full_standard_output_is_an_error(run):
    with open("/dev/full", "w") as full:
        assert "No space left" in run(study(), "--only", 0, status=1, stdout=full).stderr
