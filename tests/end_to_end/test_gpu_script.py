"""bench/gpu.sh and the benchmark that it runs, with stand-ins for the programs and the card."""

import json
import os
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT

TOOLS = ("advest", "library_tests", "nvidia-smi", "nvcc", "compute-sanitizer", "ncu", "python3")


def stand_in(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def script(tmp_path):
    """Each program succeeds at once, unless it is given a text. Returns the status and the logs."""

    def run_script(seconds=570, **texts):
        for name in TOOLS:
            stand_in(tmp_path / name, texts.get(name, ""))
        result = subprocess.run(
            ["bench/gpu.sh", tmp_path, tmp_path / "logs", str(seconds)],
            cwd=ROOT,
            env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"},
            capture_output=True,
            check=False,
        )
        logs = [(tmp_path / "logs" / name).read_text() for name in ("steps.log", "output.log")]
        return result.returncode, *logs

    return run_script


def test_every_step_runs(script):
    status, steps, _ = script()
    assert status == 0
    assert steps.endswith("14 passed, 0 failed, 0 skipped\n")


@pytest.mark.parametrize("program", ["advest", "library_tests"])
def test_a_program_that_cannot_start_is_not_a_missing_card(script, program):
    status, steps, output = script(**{program: "echo 'GLIBC_2.99 not found' >&2; exit 1"})
    assert status == 2
    assert f"{program} cannot start" in steps
    assert "GLIBC_2.99" in output


@pytest.mark.parametrize(
    ("variable", "expected", "reason"),
    [("MAJOR_VERSION=7", 3, "below 7.5"), ("CUBLAS_NEEDS_FILE=1", 4, "libcublas.so.0")],
)
def test_the_preflight_needs_a_card_and_cublas(script, variable, expected, reason):
    status, steps, output = script(
        advest=f'EMULATED_{variable} exec {BUILD}/tests/emulated_advest "$@"'
    )
    assert status == expected
    assert "passed" not in steps
    assert reason in output


def test_a_failure_loses_no_other_step(script):
    status, steps, _ = script(
        library_tests='case "$*" in *exclude*) kill -KILL $$;; esac',
        python3='case "$*" in *ceilings*) exit 1;; esac',
        ncu="exit 1",
    )
    assert status == 1
    assert steps.endswith("11 passed, 2 failed, 1 skipped\n")


def test_a_program_that_hangs_cannot_outlast_the_time_or_lose_its_output(script):
    hang = '[ "$1" = --version ] || { trap "" TERM; echo so far; sleep 100; echo woke; }'
    status, steps, output = script(seconds=6, library_tests=hang)
    assert "woke" not in output
    assert status == 1
    assert "so far" in output
    assert "failed" in steps.splitlines()[-1]


# It knows only the rate of its fits. It fails at one workload, and at the network.
ADVEST = """
out=${3#--out=}
! grep -qE 'laplace|mlp' "$2" || { echo 'a fault on the card' >&2; exit 1; }
! grep -q g-and-k "$2" || [ -z "$KILLS" ] || kill -KILL $PPID
mkdir "$out"
echo '{"device": "A card", "instruction_set": "sm_90", "seconds": 1}' >"$out/run.json"
: >"$out/replications.csv"
"""


@pytest.fixture
def benchmark_on_card(tmp_path):
    """JAX seems to be installed for CUDA, but cannot be imported."""
    stand_in(tmp_path / "advest", ADVEST)
    (tmp_path / "jax_plugins.py").touch()
    (tmp_path / "jax.py").write_text(
        "import os\nraise ImportError('JAX at ' + os.environ['JAX_DEFAULT_MATMUL_PRECISION'])"
    )

    def run_benchmark(*options, **variables):
        files = [f"--json={tmp_path}/bench.json", f"--markdown={tmp_path}/bench.md"]
        command = [sys.executable, "-m", "bench", "--backend=cuda", "--rounds=1", *files]
        result = subprocess.run(
            [*command, f"--advest={tmp_path}/advest", *options],
            cwd=ROOT,
            env=os.environ | {"PYTHONPATH": str(tmp_path)} | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        return result, json.loads((tmp_path / "bench.json").read_text())

    return run_benchmark


def test_the_benchmark_outlives_a_part_a_workload_and_a_peer(benchmark_on_card):
    result, figures = benchmark_on_card()
    assert result.returncode == 1
    assert "a fault on the card" in result.stderr
    assert "JAX at highest" in result.stderr
    failures = result.stderr.splitlines()[-1]
    assert "network" in failures
    assert "python" not in failures
    rates = figures["Replications a second"]
    assert "g-and-k (1000, 10)" in rates
    assert len(rates) == 4


def test_a_killed_benchmark_keeps_its_rows_and_those_of_an_earlier_one(benchmark_on_card, tmp_path):
    assert benchmark_on_card("--only=scaling")[0].returncode == 0
    result, figures = benchmark_on_card("--only=peers", "--append", KILLS="1")
    assert result.returncode < 0
    assert len(figures["Replications a second"]) == 3
    assert "Fits a second, each on the whole card" in figures
    text = (tmp_path / "bench.md").read_text()
    assert text.count("whole card") == text.count("gaussian2 (100, 10)") == 1
