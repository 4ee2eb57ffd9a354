import csv
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BUILD = ROOT / "build"
PROGRAM = BUILD / "host/advest"
MODELS = ROOT / "examples/models"
# Options that plan so much work for one thread that `auto` would take a GPU.
WORTH_A_GPU = ("--backend", "auto", "--dry-run", "--threads", 1, "--replications", 10**9)
os.environ["ADVEST_CACHE"] = str(BUILD / "model-cache")
# A shell starts background jobs with Ctrl-C ignored, and the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

needs_cuda_build = pytest.mark.skipif(
    not (BUILD / "kernels/libcuda_builtin.a").exists(), reason="built without nvcc"
)


def read_csv(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def results(folder):
    return [(folder / name).read_bytes() for name in ("replications.csv", "summary.csv")]


def advest(*arguments, status=0, **popen):
    result = subprocess.run(
        [PROGRAM, *map(str, arguments)], capture_output=True, errors="replace", check=False, **popen
    )
    assert result.returncode == status, result.stderr + result.stdout[-1000:]
    return result


def fit(data, model, *options, **popen):
    """The JSON of `advest fit`, with each parameter also under its own name."""
    found = json.loads(advest("fit", data, "--model", model, "--json", *options, **popen).stdout)
    return found | {each["name"]: each for each in found["parameters"]}


def write_columns(path, **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def study(top="n = 100", estimator='model = "normal"', mean=1, sd=1):
    truth = f'model = "normal"\nparameters = {{ mean = {mean}, sd = {sd} }}'
    estimator += "" if "features" in estimator else '\nfeatures = "quadratic"'
    return f"{top}\n[truth]\n{truth}\n[estimator]\n{estimator}\n"


@pytest.fixture
def run(tmp_path):
    """Runs a study, given as text, in a scratch folder. Results go to `out` in that folder."""

    def run_study(text, *options, status=0, out="out", prefix=(PROGRAM,), **popen):
        (tmp_path / "mine.toml").write_text(text)
        command = [*prefix, "run", "mine.toml", *map(str, options)]
        command += ["--out", out] if out else []
        command += [] if "--backend" in options else ["--backend", "cpu"]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **popen}
        result = subprocess.run(command, cwd=tmp_path, text=True, check=False, **streams)
        assert result.returncode == status, result.stderr
        return result

    return run_study


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps a module's tests in one process, to share fixtures, and starts the longest first."""
    for item in items:
        if item.path.name != "test_programs.py":
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    items.sort(key=lambda item: item.path.name != "test_install.py")


def pytest_unconfigure(config):
    """Ends the output with a plain count."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or not reporter.stats:
        return
    passed, failed, error, skipped = (
        len(reporter.stats.get(outcome, [])) for outcome in ("passed", "failed", "error", "skipped")
    )
    print(f"{passed} passed, {failed + error} failed" + (f", {skipped} skipped" if skipped else ""))
