"""Folders that earlier releases wrote open, whole."""

import csv
import json
import shutil

import pytest
from conftest import ROOT, advest, read_csv, results, study
from report_reader import Page
from run_folders import everything_in, facts

NO_GNUPLOT = {"PATH": "/nonexistent"}
TABLES = ["replications.csv", "summary.csv"]


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(ROOT / "tests/stored/format-1", tmp_path / "stored")


def go_on(project, folder, *options, status=0):
    command = ("run", "study.toml", "--out", folder, "--backend", "cpu", *options)
    return advest(*command, cwd=project, status=status).stderr


def rows_in(folder):
    return list(csv.DictReader(advest("rows", folder).stdout.splitlines()))


def assert_keeps(rows, stored_rows):
    """A later release may add columns, but must keep every stored field."""
    assert [{key: row[key] for key in stored_rows[0]} for row in rows] == stored_rows


def assert_agrees(rows, stored_rows, parameter):
    for row, old in zip(rows, stored_rows, strict=True):
        assert all(row[key] == old[key] for key in ("method", "lambda", "replication", "status"))
        error = float(old[f"{parameter}_se"])
        assert float(row[parameter]) == pytest.approx(float(old[parameter]), abs=0.01 * error)


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture
def project(stored):
    return stored / "header"


def test_a_finished_run_is_read_and_left_as_it_is(project):
    folder = project / "finished"
    before = everything_in(folder)
    assert "24 fits were already done" in go_on(project, folder)
    assert_keeps(rows_in(folder), read_csv(folder / "replications.csv"))
    assert everything_in(folder) == before

    advest("report", folder, env=NO_GNUPLOT)
    assert len(Page(folder).tables["Estimates"][0]) == len(read_csv(folder / "summary.csv"))
    assert "directory" not in Page(folder).text


def test_a_stored_study_without_a_method_meant_age(stored):
    saved = stored / "header/finished/study.toml"
    saved.write_text(saved.read_text().replace('method = "age"\n', ""))
    advest("report", saved.parent, env=NO_GNUPLOT)
    assert "method = AGE" in Page(saved.parent).text


def test_a_study_that_would_now_be_adapted_is_told_to_name_age(run, tmp_path):
    """Its folder is made into one of format 1, which recorded no defaults."""
    text = study("replications = 4\nn = 100", 'model = "normal"\nfeatures = "soft-steps"')
    run(text + 'method = "age"', "--replications", 6, out="whole")
    run(text + 'method = "age"', "--shard", "0/2", out="old")
    run(text + 'method = "age"')
    for folder in (tmp_path / "out", tmp_path / "old"):
        journal = folder / "journal/rank-0.bin"
        journal.write_bytes(journal.read_bytes().split(b"\n", 1)[1])
        plan = json.loads((folder / "journal/plan.json").read_text())
        newer = ("estimator.draws", "estimator.derivatives")
        known = {key: value for key, value in plan["study"].items() if key not in newer}
        edit_json(folder / "journal/plan.json", format=1, study=known)
        edit_json(folder / "run.json", format=1)
    edit_json(tmp_path / "out/journal/plan.json", finished=False, replications=6)

    assert 'add method = "age"' in run(text, "--seed", 2, status=2).stderr
    message = run(text, "--replications", 6).stderr
    assert 'add method = "age"' in message
    assert "4 fits were already done" in message
    assert results(tmp_path / "out") == results(tmp_path / "whole")

    run(text, "--shard", "1/2", out="new")
    refusal = advest("merge", "old", "new", "--out", "merged", cwd=tmp_path, status=2).stderr
    assert 'add method = "age"' in refusal


@pytest.mark.parametrize(
    ("name", "finished", "kept", "parameter"),
    [("tables", ".", 14, "sd"), ("header", "finished", 12, "b")],
)
def test_an_interrupted_run_keeps_its_rows_and_goes_on(stored, name, finished, kept, parameter):
    project = stored / name
    folder = project / "interrupted"
    whole = read_csv(project / finished / "replications.csv")
    assert_keeps(rows_in(folder), whole[:kept])
    assert f"{kept} fits were already done" in go_on(project, folder)
    rows = read_csv(folder / "replications.csv")
    assert_keeps(rows[:kept], whole[:kept])
    assert_agrees(rows, whole, parameter)
    assert "0.1.0 format 1" in facts(folder)["builds"]
    assert (facts(folder)["format"], len(facts(folder)["builds"])) == (2, 2)
    advest("report", folder, env=NO_GNUPLOT)


@pytest.mark.parametrize("folder", ["finished", "interrupted"])
@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("line.hpp", "s * latent", "1.05 * s * latent", "a model has changed"),
        ("x.csv", "x\n1\n", "x\n2\n", "the content of x.csv has changed"),
    ],
)
def test_an_edited_model_does_not_go_on(project, folder, file, old, new, message):
    (project / file).write_text((project / file).read_text().replace(old, new))
    before = everything_in(project / folder)
    assert message in go_on(project, folder, status=2)
    assert everything_in(project / folder) == before


def test_a_finished_run_takes_more_replications(project):
    folder = project / "finished"
    whole = read_csv(folder / "replications.csv")
    assert "24 fits were already done" in go_on(project, folder, "--replications", 13)
    rows = read_csv(folder / "replications.csv")
    assert_keeps([row for row in rows if row["replication"] != "12"], whole)
    assert "directory = '..'" in (folder / "study.toml").read_text()
    assert sorted(path.name for path in folder.glob("*.*")) == sorted(
        [*TABLES, "run.json", "study.toml"]
    )


@pytest.mark.parametrize("name", TABLES)
def test_a_cut_table_is_rebuilt(project, name):
    path = project / "finished" / name
    whole = read_csv(path)
    path.write_bytes(path.read_bytes()[:700])
    go_on(project, "finished")
    assert_keeps(read_csv(path), whole)


def test_rows_of_one_build_merge_without_their_header(project):
    advest("merge", "finished", "--out", "merged", cwd=project, env={"PATH": "/nonexistent"})
    for name in TABLES:
        assert_keeps(read_csv(project / "merged" / name), read_csv(project / "finished" / name))
    assert "24 fits were already done" in go_on(project, "merged", "--replications", 13)


def test_a_stored_shard_merges_with_a_new_one_once_its_header_is_trusted(project):
    (project / "study.toml").write_text((project / "study.toml").read_text() + 'method = "age"\n')
    go_on(project, "part1", "--shard", "1/2")
    command = ("merge", "part1", "shards/part0", "--out", "merged")
    assert "--trust-headers" in advest(*command, cwd=project, status=2).stderr
    assert not (project / "merged").exists()
    advest(*command, "--trust-headers", cwd=project)
    whole = read_csv(project / "finished/replications.csv")
    assert_agrees(read_csv(project / "merged/replications.csv"), whole, "b")


def test_the_rows_of_a_grid_of_tables_are_labelled_without_its_study(stored):
    project = stored / "tables"
    assert_keeps(rows_in(project / "interrupted"), read_csv(project / "replications.csv")[:14])


def test_a_grid_that_its_plan_leaves_open_asks_for_the_study(stored):
    folder = stored / "tables/interrupted"
    recorded = json.loads((folder / "journal/plan.json").read_text())["study"]
    edit_json(folder / "journal/plan.json", study=recorded | {"truth.parameters.sd": "[1, 2]"})
    assert "copy that run's study file" in advest("rows", folder, status=2).stderr
    tables = "[{ mean = 0, sd = 1 }, { mean = 1e-7, sd = 2 }]"
    text = (stored / "tables/study.toml").read_text()
    (folder / "study.toml").write_text(text.replace("{ mean = [0, 1e-7], sd = 1 }", tables))
    assert len(rows_in(folder)) == 14


@pytest.mark.parametrize(
    ("folder", "message"),
    [("finished", "journal/ and summary.csv disagree"), ("interrupted", "is another run's")],
)
def test_another_runs_journal_is_refused(project, folder, message):
    go_on(project, "other", "--seed", 4)
    unnamed = (project / "other/journal/rank-0.bin").read_bytes().split(b"\n", 1)[1]
    (project / folder / "journal/rank-0.bin").write_bytes(unnamed)
    assert message in go_on(project, folder, status=2)


@pytest.mark.parametrize("sizes", [(0, 0), (9, 9), (1, 0)])
def test_an_edited_theory_is_worked_out_again(project, sizes):
    limit = {"target": ["1"] * sizes[0], "n_variance": ["1"] * sizes[1], "gap": ""}
    folder = project / "finished"
    targets = [float(row["target"]) for row in read_csv(folder / "summary.csv")]
    edit_json(folder / "journal/plan.json", theory=[limit] * 2)
    assert "damaged" in advest("merge", folder, "--out", project / "merged", status=2).stderr
    go_on(project, folder)
    assert [float(row["target"]) for row in read_csv(folder / "summary.csv")] == pytest.approx(
        targets
    )
