"""Many threads, limits on memory, and the launchers of clusters."""

import os
import random
import re
import resource
import subprocess
import sys

import pytest
from conftest import PROGRAM, advest, read_csv, results, study, write_columns

PRODUCTS = study("replications = 600\nn = 300", 'model = "normal"\npath = "wide"')
ONE_LARGE_FIT = study(
    "replications = 1\nn = 1000\nlambda = 20_000", 'model = "normal"\npath = "exact"'
)
SMALL = study("replications = 6\nn = 50")
PEAK_KIB = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def limited(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size)), "timeout": 300}


@pytest.mark.parametrize("text", [PRODUCTS, ONE_LARGE_FIT], ids=["many fits", "one large fit"])
def test_any_threads_under_any_limit_give_the_same_bytes(run, tmp_path, text):
    run(text, "--threads", 1, out="alone")
    for threads, limit in (
        (512, {}),
        (8, limited(resource.RLIMIT_AS, 10**9)),
        (512, limited(resource.RLIMIT_AS, 10**9)),
        (8, limited(resource.RLIMIT_AS, 100 << 20)),
        (512, limited(resource.RLIMIT_DATA, 100 << 20)),
    ):
        run(text, "--threads", threads, "--overwrite", **limit)
        assert results(tmp_path / "out") == results(tmp_path / "alone")


@pytest.mark.parametrize("path", ["exact", "wide"])
def test_every_instruction_set_agrees_with_double_precision(run, tmp_path, path):
    def estimates(precision, instruction_set):
        estimator = f'model = "normal"\npath = "{path}"\nprecision = "{precision}"'
        text = study("replications = 5\nn = 200", estimator)
        run(text, "--instruction-set", instruction_set, "--overwrite")
        rows = read_csv(tmp_path / "out/replications.csv")
        return [float(row[key]) for row in rows for key in ("mean", "sd", "mean_se", "sd_se")]

    expected = estimates("double", "baseline")
    for instruction_set in ("baseline", "avx2", "avx512"):
        assert estimates("single", instruction_set) == pytest.approx(expected, rel=1e-3)


def test_a_study_that_cannot_fit_under_the_limit_says_so(run):
    limit = limited(resource.RLIMIT_AS, 100 << 20)
    message = run(study("replications = 1\nn = 40_000_000\nlambda = 1"), status=1, **limit).stderr
    assert "out of memory" in message


@pytest.fixture(scope="module")
def long_data(tmp_path_factory):
    draws = random.Random(1)
    rows = range(1_100_000)
    x = [round(draws.gauss(3, 2), 5) for _ in rows]
    path = tmp_path_factory.mktemp("long") / "data.csv"
    return write_columns(path, x=x, group=[i // 1000 for i in rows])


def peak_kib(*arguments):
    command = [sys.executable, "-c", PEAK_KIB, PROGRAM, *map(str, arguments)]
    return int(subprocess.check_output(command).split()[-1])


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--cluster", "group"],
        ["--method", "age"],
        ["--method", "age", "--precision", "single"],
        ["--method", "age", "--cluster", "group"],
        ["--method", "local-gan"],
        ["--method", "mle"],
        ["--method", "age", "--bootstrap", 3, "--backend", "cpu"],
    ],
    ids=lambda options: " ".join(map(str, options)),
)
def test_fit_suggests_a_budget_that_it_accepts_and_keeps(long_data, tmp_path, options):
    model = ["--model", "normal", "--outcome", "x"]
    command = ["fit", long_data, *model, *options] + ([] if "mle" in options else ["--lambda", 1])
    refusal = advest(*command, "--memory", 1, status=2).stderr
    mebibytes = int(re.search(r"--memory (\d+)MiB would do", refusal)[1])
    assert advest(*command, "--memory", f"{mebibytes - 1}MiB", status=2).stderr == refusal
    small = write_columns(tmp_path / "small.csv", x=[i**0.5 for i in range(100)])
    # The least that a fit accepts is 2 MiB, and only the first is counted as the program's.
    program = peak_kib("fit", small, *model, "--memory", "2MiB") - 1024
    assert peak_kib(*command, "--memory", f"{mebibytes}MiB") <= program + mebibytes * 1024


@pytest.mark.parametrize(
    "variables",
    [
        {"PMI_RANK": "0", "PMI_SIZE": "3"},
        {"PMI_RANK": "2", "PMI_SIZE": "3", "SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "1"},
        {"MV2_COMM_WORLD_RANK": "1", "MV2_COMM_WORLD_SIZE": "3"},
        {"PALS_RANKID": "1"},
        {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "3"},
    ],
    ids=["MPICH", "MPICH in a job", "MVAPICH", "Cray", "srun"],
)
def test_ranks_that_cannot_be_joined_must_each_take_a_shard(run, tmp_path, variables):
    message = run(SMALL, status=2, env=os.environ | variables).stderr
    assert f"--shard ${next(iter(variables))}/" in message
    assert not (tmp_path / "out").exists()
    run(SMALL, "--shard", "1/3", env=os.environ | variables)
    assert [row["replication"] for row in read_csv(tmp_path / "out/replications.csv")] == ["2", "3"]


@pytest.mark.parametrize(
    "variables",
    [
        {"PMIX_RANK": "0", "SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "1"},
        {"PMI_RANK": "0", "PMI_SIZE": "1"},
        {"SLURM_PROCID": "0", "SLURM_NTASKS": "8"},
        {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "8", "SLURM_PTY_PORT": "1"},
    ],
    ids=["srun with PMIx", "MPICH", "a batch script", "an interactive job"],
)
def test_a_lone_task_runs_without_mpi(run, tmp_path, variables):
    (tmp_path / "libmpi.so.40").write_text("This hides any real one.")
    environment = os.environ | variables | {"LD_LIBRARY_PATH": str(tmp_path)}
    run(SMALL, env=environment)
    assert len(read_csv(tmp_path / "out/replications.csv")) == 6
    run(SMALL, "--shard", "0/2", out="shard", env=environment)
    assert len(read_csv(tmp_path / "shard/replications.csv")) == 3
