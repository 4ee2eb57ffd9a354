"""A function that cannot be traced is called as it is, on this thread or on an executor."""

import _thread
import itertools
import math
import multiprocessing
import os
import re
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import black_boxes
import numpy as np
import pandas as pd
import pytest
from black_boxes import AUTOREGRESSION, NEAR_THE_EDGE, NORMAL, bracketed, gamma, normal, whole_path
from scipy import signal, stats

import advest
from advest import real

SAMPLE = np.random.default_rng(1).normal(3, 2, 300)


def autoregression(rho, shocks):
    return signal.lfilter([1], [1, -rho], shocks)


SERIES = autoregression(0.6, 2 * np.random.default_rng(2).normal(size=500))


def assert_near(results, expected, errors=0.5):
    """`expected` are estimates from the same data, so they are much nearer than the truth is."""
    assert results.converged
    assert results.details["simulator"] == "black-box"
    assert (abs(results.params - np.array(expected)) < errors * results.bse).all()


def test_a_quantile_from_scipy_is_near_maximum_likelihood():
    data = np.random.default_rng(1).gamma(2.5, 3, 300)
    found = advest.fit(data, gamma, lambda_=10)
    assert_near(found, stats.gamma.fit(data, floc=0)[::2])
    stopped = found.details["trace_stopped"]
    assert stopped["file"] == black_boxes.__file__
    assert stopped["line"] == gamma.function.__code__.co_firstlineno + 2
    assert stopped["code"].startswith("return stats.gengamma.ppf")
    assert found.notes[-1].startswith("gamma is called as a black box, because")
    assert f"line {stopped['line']} of black_boxes.py" in found.summary()


def test_it_runs_on_the_calling_thread_and_may_change_its_arguments():
    threads, sizes = set(), []

    @advest.model({"a": real(), "b": real(1), "s": advest.positive()}, latents=1, trace=False)
    def vandal(theta, z, x):
        threads.add(threading.current_thread())
        sizes.append(len(z))
        y = theta.a + x @ theta.b + theta.s * z[:, 0]
        z[:], x[:], theta.b[:] = np.nan, np.nan, np.nan
        return y

    x = np.linspace(0, 1, 300)
    found = advest.fit({"y": SAMPLE + x, "x": x}, vandal, covariates="x", threads=2)
    assert_near(found, [*np.polyfit(x, SAMPLE + x, 1)[::-1], SAMPLE.std()])
    assert threads == {threading.current_thread()}
    assert found.details["simulator_calls"] == sum(size > 199 for size in sizes)
    advest.fit({"y": SAMPLE + x, "x": x}, vandal, covariates="x", threads=2, bootstrap=4)
    assert threads == {threading.current_thread()}


def test_a_generator_is_in_the_same_state_on_every_call():
    @advest.model({"rate": advest.positive()}, latents="rng")
    def counts(theta, rng, size):
        return rng.poisson(theta.rate, size)

    data = np.random.default_rng(3).poisson(14, 400)
    found = advest.fit(data, counts)
    assert_near(found, [data.mean()])
    assert found.bse["rate"] == pytest.approx(math.sqrt(14 / 400), rel=0.2)
    assert found.params.equals(advest.fit(data, counts).params)
    first, again, other = (advest.simulate(counts, {"rate": 5}, 50, seed=s) for s in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_numba_compiles_a_whole_model():
    import numba

    @advest.model(NORMAL, latents=1)
    @numba.njit
    def compiled(theta, z):
        y = np.empty(len(z))
        for i in range(len(z)):
            y[i] = theta.mean + theta.sd * z[i, 0]
        return y

    assert_near(advest.fit(SAMPLE, compiled), [SAMPLE.mean(), SAMPLE.std()])
    assert len(compiled.function.signatures) == 1


def test_steps_and_whole_paths_are_near_least_squares():
    def step(theta, state, z):
        y = theta.rho * state.y + theta.sd * z[:, 0]
        return y, {"y": y}

    def path(theta, z):
        return autoregression(theta.rho, theta.sd * z[:, 0])

    traced = advest.series(AUTOREGRESSION, 1, {"y": 0}, burn=50)(step)
    stepped = advest.series(AUTOREGRESSION, 1, {"y": 0}, burn=50, trace=False)(step)
    whole = advest.model(AUTOREGRESSION, 1, series=True, burn=50)(path)
    first, *others = (
        advest.simulate(m, {"rho": 0.6, "sd": 2}, 100) for m in (traced, stepped, whole)
    )
    for other in others:
        np.testing.assert_allclose(other, first, rtol=1e-12, atol=1e-12)
    rho = SERIES[1:] @ SERIES[:-1] / (SERIES[:-1] @ SERIES[:-1])
    expected = [rho, np.std(SERIES[1:] - rho * SERIES[:-1])]
    for model in (stepped, whole, whole_path):
        assert_near(advest.fit(SERIES, model, lambda_=10), expected, errors=1)


@pytest.mark.parametrize("trace", [True, False])
def test_a_series_may_have_a_vector_of_state_and_covariates(trace):
    @advest.series({"b": real(2), "c": real()}, 1, {"lags": [0, 0], "t": 0}, trace=trace)
    def lagged(theta, state, z, x):
        y = state.lags @ theta.b + theta.c * x[:, 0] + 1e-9 * z[:, 0]
        return {"y": y, "t": state.t}, {"t": state.t + 1, "lags": np.c_[y, state.lags[:, 0]]}

    x = pd.DataFrame({"x": SAMPLE[:40]})
    drawn = advest.simulate(lagged, {"b": [0.5, -0.3], "c": 2}, covariates=x)
    np.testing.assert_allclose(drawn.y, signal.lfilter([2], [1, -0.5, 0.3], x.x), atol=1e-7)
    assert drawn.t.tolist() == list(range(40))


def test_the_papers_methods_refuse_a_black_box():
    with pytest.raises(ValueError, match="black box"):
        advest.fit(SAMPLE, normal, method="age")


def test_a_step_gets_its_arrays_column_by_column():
    layouts = set()

    @advest.series(NORMAL, latents=2, state={"lags": [0, 0]}, trace=False)
    def step(theta, state, z):
        layouts.update([z.flags.f_contiguous, state.lags.flags.f_contiguous])
        return theta.mean + theta.sd * z[:, 0] + state.lags[:, 1] / 2, {"lags": z}

    advest.fit(SERIES[:60], step, lambda_=5)
    assert layouts == {True}


def test_a_report_says_that_it_is_of_a_black_box(tmp_path):
    found = advest.fit(SAMPLE, normal, lambda_=5, report=tmp_path / "fit.html")
    assert found.notes[-1].startswith("normal is called as a black box")
    assert found.summary().count(found.notes[-1]) == 1
    assert found.notes[-1] in (tmp_path / "fit.html").read_text()


def test_a_black_box_cannot_be_saved(tmp_path):
    with pytest.raises(ValueError, match=r"cannot be saved, because .* `return stats\.gengamma"):
        gamma.save(tmp_path / "gamma.json")
    assert not list(tmp_path.iterdir())


def test_a_run_goes_on_only_with_the_same_function(tmp_path):
    def study_of(shift):
        model = advest.model(NORMAL, 1, trace=False)(lambda t, z: shift + t.mean + t.sd * z)
        truth = {"model": "normal", "parameters": {"mean": 1, "sd": 2}}
        return {"n": 100, "replications": 3, "truth": truth, "estimator": {"model": model}}

    first = advest.run(study_of(0), tmp_path)
    assert "called as a black box" in first.text
    assert advest.run(study_of(0), tmp_path).summary.equals(first.summary)
    with pytest.raises(ValueError, match="overwrite"):
        advest.run(study_of(1), tmp_path)


def work_on(executor):
    truth = {"model": normal, "parameters": {"mean": 1, "sd": 2}}
    study = {"n": 100, "replications": 3, "truth": truth, "estimator": {"model": normal}}
    resampled = advest.fit(SAMPLE, normal, bootstrap=3, lambda_=5, executor=executor)
    with_failures = advest.fit(SAMPLE, bracketed, start=NEAR_THE_EDGE, lambda_=5, executor=executor)
    paths = advest.fit(SERIES[:200], whole_path, lambda_=5, executor=executor)
    replications = advest.run(study | {"lambda": 5}, executor=executor).replications
    fits = [(fit.params.tolist(), fit.bse.tolist()) for fit in (resampled, with_failures, paths)]
    return fits, replications.to_csv()


@pytest.fixture(scope="module")
def without_executor():
    return work_on(None)


def test_threads_change_no_number(without_executor, tmp_path, monkeypatch):
    monkeypatch.setenv("WITNESS", str(tmp_path))
    with ThreadPoolExecutor(3) as executor:
        assert work_on(executor) == without_executor
    assert len(list(tmp_path.iterdir())) > 1  # The calling thread makes the first checks.


def test_processes_change_no_number(without_executor, tmp_path, monkeypatch):
    monkeypatch.setenv("WITNESS", str(tmp_path))
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        assert work_on(executor) == without_executor
        local = advest.model(NORMAL, 1, trace=False)(lambda theta, z: theta.mean + theta.sd * z)
        with pytest.raises(Exception, match="top level of a module"):
            advest.fit(SAMPLE, local, executor=executor)
        monkeypatch.setattr(black_boxes, "SHIFT", 10)
        with pytest.raises(ValueError, match="other results on the executor"):
            advest.fit(SAMPLE, normal, executor=executor)
    assert {path.name.split("-")[0] for path in tmp_path.iterdir()} > {str(os.getpid())}


def test_a_dask_cluster_changes_no_number(without_executor, tmp_path):
    from distributed import Client, LocalCluster

    here, folder = os.getpid(), str(tmp_path)

    # As in a notebook, the workers cannot import this one.
    @advest.model(NORMAL, latents=1, trace=False)
    def local(theta, z):
        if os.getpid() != here:
            open(f"{folder}/worker", "w").close()
        return theta.mean + theta.sd * z

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", local_directory=tmp_path / "dask", **options) as cluster,
        Client(cluster) as client,
    ):
        found = advest.fit(SAMPLE, local, bootstrap=3, lambda_=5, executor=client.get_executor())
    assert (found.params.tolist(), found.bse.tolist()) == without_executor[0][0]
    assert (tmp_path / "worker").exists()


def test_an_executor_takes_several_resamples_at_once():
    running, most, lock = set(), [0], threading.Lock()

    class Counting(ThreadPoolExecutor):
        def submit(self, work):
            with lock:
                running.add(work)
                most[0] = max(most[0], len(running))
            return super().submit(lambda: (time.sleep(0.002), work(), running.remove(work))[1])

    with Counting(32) as executor:
        advest.fit(SAMPLE, normal, lambda_=5, executor=executor)
        in_one_fit = most[0]
        advest.fit(SAMPLE, normal, lambda_=5, executor=executor, bootstrap=16)
    assert 2 <= in_one_fit < most[0]


@pytest.mark.parametrize("workers", [0, 2])
def test_ctrl_c_stops_a_slow_simulator_whose_progress_is_shown(workers, capsys):
    @advest.model(NORMAL, latents=1, trace=False)
    def slow(theta, z):
        if len(z) > 199:
            time.sleep(0.2)
            # By now the progress has been shown.
            if next(calls) == 16:
                _thread.interrupt_main()
        return theta.mean + theta.sd * z

    calls, threads = itertools.count(), threading.active_count()
    with ThreadPoolExecutor(2) as executor, pytest.raises(KeyboardInterrupt):
        advest.fit(
            SAMPLE, slow, bootstrap=999, progress=True, executor=executor if workers else None
        )
    assert next(calls) < 30, "the fit went on to its end"
    assert threading.active_count() <= threads
    shown = capsys.readouterr().err
    assert re.search(r"\d+ calls of the simulator in \d s", shown)
    assert shown.endswith("\r\033[K")
