"""Which back end `auto` takes, and what a user is told of the card. The card is the emulator's."""

import os

import pytest
from conftest import BUILD, study
from run_folders import facts

EMULATED = [BUILD / "tests/emulated_advest"]
FUSED = 'model = "normal-scale"\nmethod = "age"\n'
STEPS = 'model = "normal"\nmethod = "age"\nfeatures = "soft-steps"\n'
EXACT = 'path = "exact"\n'
MANY = 10**8


def takes_gpu(run, estimator, replications, threads, *options, **card):
    variables = {f"EMULATED_{name.upper()}": str(value) for name, value in card.items()}
    result = run(
        study("n = 1000", estimator),
        *("--backend", "auto", "--dry-run", "--replications", replications, "--threads", threads),
        *options,
        prefix=EMULATED,
        env=os.environ | variables,
    )
    return "Emulated GPU" in result.stdout


@pytest.mark.parametrize(
    ("estimator", "too_few", "enough"),
    [(FUSED, 10, 13), (FUSED + EXACT, 14, 18), (STEPS, 4, 8), (STEPS + 'path = "wide"', 3, 4)],
    ids=["registers", "registers and exact", "products", "wide"],
)
def test_enough_threads_beat_the_card(run, estimator, too_few, enough):
    assert takes_gpu(run, estimator, MANY, too_few)
    assert not takes_gpu(run, estimator, MANY, enough)


def test_little_work_does_not_repay_starting_the_card(run):
    assert takes_gpu(run, FUSED, 2 * 10**5, 1)
    assert not takes_gpu(run, FUSED, 2 * 10**4, 1)
    assert not takes_gpu(run, FUSED, 2 * 10**5, 1, "--shard", "1/10")


def test_a_lesser_card_counts_for_less(run):
    assert takes_gpu(run, FUSED, MANY, 2, double_slowdown=64)
    assert not takes_gpu(run, FUSED, MANY, 5, double_slowdown=64)
    assert not takes_gpu(run, FUSED, MANY, 4, multiprocessors=40)
    double = FUSED + 'precision = "double"'
    assert takes_gpu(run, double, MANY, 4)
    assert not takes_gpu(run, double, MANY, 4, double_slowdown=64)
    # Its kernels would first have to be compiled.
    assert not takes_gpu(run, FUSED, 2 * 10**5, 1, major_version=8)
    assert takes_gpu(run, FUSED, MANY, 1, major_version=8)


def test_a_run_stays_on_the_gpu_that_it_began_on(run, tmp_path):
    text = study("n = 100\nlambda = 2", FUSED)
    run(text, "--backend", "cuda", "--replications", 2, prefix=EMULATED)
    run(text, "--backend", "auto", "--replications", 4, prefix=EMULATED)
    assert facts(tmp_path / "out")["backend"] == "cuda"
    run(text, "--backend", "auto", "--replications", 4, "--overwrite", prefix=EMULATED)
    assert facts(tmp_path / "out")["backend"] == "cpu"


def test_a_run_stays_on_the_cpu_that_it_began_on(run):
    run(study("n = 1000", FUSED), "--replications", 2, prefix=EMULATED)
    assert not takes_gpu(run, FUSED, MANY, 1)
    assert takes_gpu(run, FUSED, MANY, 1, "--overwrite")


@pytest.mark.parametrize("major", [8, 9, 12])
def test_the_user_hears_when_the_driver_must_compile(run, major):
    text = study("n = 100\nlambda = 2\nreplications = 1", FUSED)
    environment = os.environ | {"EMULATED_MAJOR_VERSION": str(major)}
    messages = run(text, "--backend", "cuda", prefix=EMULATED, env=environment).stderr
    assert (f"-Dgpu_architectures={major}0" in messages) == (major != 9)
