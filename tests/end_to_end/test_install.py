"""The package installs with no nvcc and no MPI, and works outside the checkout."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import MODELS, ROOT, study

SCRIPT = """
import advest, numpy
rows = {"income": numpy.linspace(400, 2000, 500)}
data = advest.simulate("engel.hpp", {"a": 0.5, "b": 0.85, "s": 0.15}, covariates=rows)
found = advest.fit(data, model="engel.hpp")
assert abs(found.params["b"] - 0.85) < 4 * found.bse["b"] < 0.1
assert advest.run("study.toml").summary["converged"].tolist() == [500, 500]
assert "site-packages" in advest.__file__
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    shutil.copy(MODELS / "engel.hpp", folder)
    (folder / "study.toml").write_text(study())
    return folder


def call(home, *command, status=0, **variables):
    path = [
        each for each in os.environ["PATH"].split(os.pathsep) if not shutil.which("nvcc", path=each)
    ]
    variables = {"PATH": os.pathsep.join(path), "ADVEST_CACHE": str(home / "cache"), **variables}
    result = subprocess.run(
        command,
        cwd=home,
        env=os.environ | variables,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    assert result.returncode == status, result.stdout[-3000:]
    return result.stdout


def install_and_use(home, name, *source):
    call(home, sys.executable, "-m", "venv", "--without-pip", name)
    python = home / name / "bin/python"
    scratch = home / f"{name}-tmp"
    scratch.mkdir()
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]
    call(home, *pip, *source, TMPDIR=str(scratch), CCACHE_BASEDIR=str(scratch))
    call(home, python, "-c", SCRIPT)
    assert "500 replications" in call(
        home, home / name / "bin/advest", "run", "study.toml", "--out", f"{name}-run"
    )
    assert "did you mean" in call(
        home, home / name / "bin/advest", "simulate", "--model", "nromal", status=2
    )
    (core,) = (home / name).rglob("advest/_core.*.so")
    assert (core.parent / "py.typed").exists()
    notices = (core.parent / "NOTICES.txt").read_text()
    assert "NO LICENCE" not in notices
    for author in ("Victor Zverovich", "Niels Lohmann", "Mark Adler", "Wenzel Jakob", "Thibaut"):
        assert author in notices  # Of fmt, JSON, zlib, nanobind and robin-map.
    (licence,) = core.parents[1].glob("advest-*.dist-info/**/LICENSE")
    assert "the advest authors" in licence.read_text()
    needed = re.findall(r"NEEDED +(\w+)", call(home, "objdump", "-p", core))
    assert set(needed) <= {"libc", "libm", "ld"}


def test_a_wheel(home):
    call(
        home,
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        "--no-build-isolation",  # The module's objects are then the ones already compiled.
        "--config-settings=setup-args=-Dmpi=disabled",
        ROOT,
    )
    install_and_use(home, "from-wheel", *home.glob("advest-*.whl"))


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_the_repository(home):
    install_and_use(
        home, "from-git", "--config-settings=setup-args=-Dmpi=disabled", f"git+file://{ROOT}"
    )


def test_a_missing_library_is_named_with_its_package(home):
    compiler = home / "compiler-without-xsimd"
    compiler.write_text(
        "#!/bin/sh\n"
        'for word; do case $word in *.cpp) grep -qs xsimd "$word" && exit 1; esac; done\n'
        'exec g++ "$@"\n'
    )
    compiler.chmod(0o755)
    command = ["meson", "setup", home / "build", ROOT, "-Dcuda=disabled"]
    message = call(home, *command, status=1, CXX=str(compiler))
    assert "apt install libxsimd-dev" in message
