"""`advest serve`, as a client in any language meets it."""

import json
import os
import re
import subprocess

import numpy as np
import pytest
from conftest import PROGRAM, ROOT, advest, study

BOX = {
    "call": "declare",
    "model": {
        "format": "advest-model",
        "version": 1,
        "name": "box",
        "parameters": [{"name": "mean"}],
        "latents": ["normal"],
    },
    "outcome_count": 1,
    "digest": "",
}
TABLE = {"file": "data", "rows": 50, "columns": [{"name": "y"}]}


def replies(folder, *requests, status=0):
    np.random.default_rng(1).normal(size=50).tofile(folder / "data")
    lines = [each if isinstance(each, str) else json.dumps(each) for each in requests]
    result = advest("serve", folder, input="\n".join(lines) + "\n", status=status)
    return [json.loads(line) for line in result.stdout.splitlines()[1:]], result.stderr


def test_the_manuals_client_fits_its_black_box(monkeypatch):
    monkeypatch.setenv("PATH", f"{PROGRAM.parent}:{os.environ['PATH']}")
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/serve.md").read_text(), re.DOTALL)
    exec(code, found := {})
    assert found["server"].returncode == 0
    y = found["y"]
    for each, wanted in zip(found["fit"]["parameters"], [y.mean(), y.std()], strict=True):
        assert abs(each["estimate"] - wanted) < 0.5 * each["se"]


def test_a_bad_request_is_refused_and_the_next_is_served(tmp_path):
    fit = {"call": "fit", "model": "normal", "data": TABLE}
    refused = {
        "bad request": "not JSON",
        "no call": {"call": "fly"},
        "'model' not found": {"call": "describe"},
        "file of 51 numbers": fit | {"data": TABLE | {"rows": 51}},
        "must be a finite number": fit | {"options": {"start": {"sd": None}}},
        "only a graph": {"call": "evaluate", "model": "normal", "rows": 50, "inputs": "data"}
        | {"theta": [0, 1]},
    }
    (*errors, last), _ = replies(tmp_path, *refused.values(), fit)
    for words, reply in zip(refused, errors, strict=True):
        assert words in reply["error"]
        assert reply["is_bad_input"]
    assert last["result"]["status"] == "converged"


@pytest.mark.parametrize("answer", [[], [{"outcomes": []}], [{"outcomes": ["data"]}]])
def test_a_black_box_that_is_not_answered_ends_the_command(tmp_path, answer):
    simulate = {"call": "simulate", "model": "box", "options": {"n": 9, "parameters": {"mean": 0}}}
    lines, said = replies(tmp_path, BOX, simulate, *answer, status=2)
    assert "simulate" in lines[-1]
    assert "was not answered" in said


def test_a_study_stops_when_its_client_has_gone(tmp_path):
    text = study("n = 100000\nreplications = 10000000")
    options = {"out": str(tmp_path / "run"), "backend": "cpu", "threads": 1}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([PROGRAM, "serve", tmp_path], **pipes) as server:
        try:
            request = {"call": "run", "text": text, "options": options}
            print(json.dumps(request), file=server.stdin, flush=True)
            while not (tmp_path / "run/journal").exists():
                with pytest.raises(subprocess.TimeoutExpired):
                    server.wait(0.01)
            server.stdout.close()
            assert server.wait(60) == 0
        finally:
            server.kill()
