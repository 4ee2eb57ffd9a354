"""Checks and installs the R package outside the checkout, and runs its tests and its manual."""

import os
import re
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import PROGRAM, ROOT, study

import advest

PACKAGE = ROOT / "host/r"
R_TESTS = [
    name
    for path in sorted(PACKAGE.glob("tests/testthat/test-*.R"))
    for name in re.findall(r'^test_that\("(.*)", \{$', path.read_text(), re.MULTILINE)
]
ENVIRONMENT = os.environ | {
    "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}",
    "ADVEST_COMMAND": "",
    "LC_ALL": "C.UTF-8",
    "OPENBLAS_NUM_THREADS": "1",
}


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """The folder in which R CMD check has installed the package and run its tests."""
    folder = tmp_path_factory.mktemp("r")
    subprocess.run(["R", "CMD", "build", PACKAGE], cwd=folder, env=ENVIRONMENT, check=True)
    # The check looks for circular dependencies in a repository, so it is given an empty one here.
    (folder / "profile").write_text(f'options(repos = c(CRAN = "file://{folder}"))\n')
    (folder / "src/contrib").mkdir(parents=True)
    (folder / "src/contrib/PACKAGES").touch()
    settings = {"ADVEST_R_JUNIT": f"{folder}/tests.xml", "R_PROFILE_USER": f"{folder}/profile"}
    command = ["R", "CMD", "check", "--no-manual", *folder.glob("*.tar.gz")]
    subprocess.run(command, cwd=folder, env=ENVIRONMENT | settings, check=False)
    return folder


@pytest.fixture
def r(checked, tmp_path):
    def run_r(code):
        (tmp_path / "script.R").write_text(code)
        result = subprocess.run(
            ["Rscript", "script.R"],
            cwd=tmp_path,
            env=ENVIRONMENT | {"R_LIBS": str(checked / "advest.Rcheck")},
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run_r


def test_r_cmd_check_finds_nothing(checked):
    log = (checked / "advest.Rcheck/00check.log").read_text()
    assert log.endswith("Status: OK\n"), log


@pytest.mark.parametrize("name", R_TESTS)
def test_in_r(checked, name):
    cases = [
        case
        for case in ElementTree.parse(checked / "tests.xml").iter("testcase")
        if case.get("name") == re.sub(r"[^._A-Za-z0-9]+", "_", name)
    ]
    assert cases
    assert [(fault.tag, fault.text) for case in cases for fault in case] == []


def test_the_manual_runs(r, tmp_path):
    (tmp_path / "study.toml").write_text(study("n = 100\nreplications = 5"))
    blocks = re.findall(r"```r\n(.*?)```", (ROOT / "docs/r.md").read_text(), re.DOTALL)
    r(
        "options(warn = 2)\n"
        + "".join(blocks)
        + """stopifnot(abs(coef(fit) - c(-500, 80, -300, 1000)) < 3.5 * sqrt(diag(vcov(fit))),
                       nrow(study$replications) == 20, gev$status == "converged",
                       results$converged == 5)"""
    )


def test_traced_models_give_the_numbers_that_python_does(r, tmp_path):
    @advest.model({"a": advest.real(), "b": advest.real("covariates"), "s": advest.positive()}, 1)
    def tobit(theta, z, x):
        return np.maximum(theta.a + x @ theta.b + theta.s * z[:, 0], 0)

    x = pd.DataFrame(np.random.default_rng(1).normal(size=(400, 2)), columns=["educ", "age"])
    sample = advest.simulate(tobit, {"a": 0.5, "b": [1, -1], "s": 2}, covariates=x, seed=7)
    expected = advest.fit(sample, tobit, outcome="y", covariates=["educ", "age"])
    x.to_numpy().T.tofile(tmp_path / "x")
    r("""library(advest)
        tobit <- advest_model(
          function(theta, z, x) pmax(theta$a + x %*% theta$b + theta$s * z[, 1], 0),
          list(a = real(), b = real("covariates"), s = positive()), 1)
        x <- matrix(readBin("x", "double", 800), 400, dimnames = list(NULL, c("educ", "age")))
        truth <- list(a = 0.5, b = c(1, -1), s = 2)
        sample <- advest_simulate(tobit, truth, covariates = x, seed = 7)
        fit <- advest(y ~ educ + age, tobit, sample)
        writeBin(c(sample$y, coef(fit), vcov(fit), t(confint(fit, level = 0.8)),
                   advest_moments(fit)$se), "found")""")
    parts = [sample["y"], expected.params, expected.cov_params(), expected.conf_int(0.2)]
    parts.append(expected.moments()["se"])
    wanted = np.concatenate([np.ravel(part) for part in parts])
    np.testing.assert_allclose(np.fromfile(tmp_path / "found"), wanted, rtol=1e-12)


def test_the_package_has_the_commands_version():
    assert f"\nVersion: {advest.__version__}\n" in (PACKAGE / "DESCRIPTION").read_text()
