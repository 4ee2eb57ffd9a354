"""A folder's results are whole, and advest replaces and reveals nothing of the user's."""

import os
import shutil

import pytest
from conftest import MODELS, advest, results, study, write_columns
from report_reader import Page
from run_folders import everything_in

SMALL = study("replications = 30\nn = [50, 200]")
NO_GNUPLOT = {"PATH": "/nonexistent"}


@pytest.fixture
def out(run, tmp_path):
    run(SMALL)
    return tmp_path / "out"


@pytest.mark.parametrize("name", ["replications.csv", "summary.csv", "study.toml", "run.json"])
@pytest.mark.parametrize("end", [0, 100, -2])
def test_a_cut_file_is_rebuilt_from_the_journal(run, out, name, end):
    advest("report", out, env=NO_GNUPLOT)
    whole = everything_in(out)
    (out / name).write_bytes(whole[name][:end])
    message = run(SMALL).stderr
    assert "rebuilt from its journal" in message
    assert "fits in" not in message
    assert everything_in(out) == whole


@pytest.mark.parametrize("name", ["replications.csv", "summary.csv"])
def test_a_table_that_lost_rows_to_an_edit_is_rebuilt_and_kept(run, out, name):
    whole = everything_in(out)
    heading, _, *rest = whole[name].splitlines(keepends=True)
    edited = b"".join([heading, *rest])
    (out / name).write_bytes(edited)
    run(SMALL)
    assert everything_in(out) == whole | {name.replace(".csv", ".edited.csv"): edited}


@pytest.mark.parametrize("options", [["--replications", 31], ["--overwrite", "--seed", 2]])
def test_notes_in_a_table_are_never_lost(run, out, options):
    annotated = (out / "summary.csv").read_bytes().replace(b"\n", b",a note\r\n")
    (out / "summary.csv").write_bytes(annotated)
    (out / "summary.edited.csv").write_text("earlier notes")
    (out / "replications.csv").write_text("")
    run(SMALL)
    assert (out / "summary.csv").read_bytes() == annotated

    assert "kept as summary.edited-2.csv" in run(SMALL, *options).stderr
    assert (out / "summary.edited-2.csv").read_bytes() == annotated
    assert (out / "summary.edited.csv").read_text() == "earlier notes"
    run(SMALL, *options, out="fresh")
    assert results(out) == results(out.with_name("fresh"))


@pytest.mark.parametrize("name", ["replications.csv", "summary.csv", "run.json"])
@pytest.mark.parametrize("options", [[], ["--overwrite"]])
def test_a_users_file_under_a_results_name_is_refused(run, tmp_path, name, options):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")
    assert f"{name} is in the way" in run(SMALL, *options, status=2).stderr
    assert os.listdir(tmp_path / "out") == [name]
    assert (tmp_path / "out" / name).read_text() == "mine"


def test_results_without_their_journal_are_replaced_only_when_asked(run, out):
    shutil.rmtree(out / "journal")
    before = everything_in(out)
    assert "--overwrite" in run(SMALL, "--seed", 2, status=2).stderr
    assert everything_in(out) == before
    run(SMALL, "--seed", 2, "--overwrite")
    assert sorted(os.listdir(out)) == sorted([*before, "journal"])
    assert "seed = 2" in (out / "study.toml").read_text()


def test_a_study_in_its_own_output_folder_is_left_alone(tmp_path):
    text = "# Why these sizes.\n" + SMALL
    (tmp_path / "study.toml").write_text(text)
    for options in ([], [], ["--replications", 40], ["--overwrite", "--seed", 5]):
        advest("run", "study.toml", "--out", ".", *options, cwd=tmp_path)
        assert (tmp_path / "study.toml").read_text() == text
    advest("report", tmp_path, env=NO_GNUPLOT)
    assert "seed = 5" in Page(tmp_path).text
    advest("run", "study.filled.toml", "--out", "again", cwd=tmp_path)
    assert results(tmp_path / "again") == results(tmp_path)


def test_a_saved_study_becomes_the_users_once_it_is_edited(out):
    text = (out / "study.toml").read_text().replace("= 30", "= 40  # Thirty were too few.")
    (out / "study.toml").write_text(text)
    assert (
        "20 fits in" in advest("run", out / "study.toml", "--out", out, "--backend", "cpu").stderr
    )
    assert (out / "study.toml").read_text() == text
    advest("report", out, env=NO_GNUPLOT)
    assert "2 cells of 40 replications" in Page(out).text


@pytest.mark.parametrize("name", ["tables.tex", "report.html"])
def test_a_report_replaces_only_a_report(run, out, name):
    (out / name).write_text("mine")
    before = everything_in(out)
    assert f"{name} is in the way" in advest("report", out, status=2).stderr
    assert everything_in(out) == before
    run(SMALL, "--overwrite")
    assert (out / name).read_text() == "mine"


def test_so_does_a_fits_report(tmp_path):
    data = write_columns(tmp_path / "data.csv", x=[i * i % 101 for i in range(100)])
    page = tmp_path / "index.html"
    command = ("fit", data, "--model", "normal", "--report", page)
    page.write_text("mine")
    assert "is in the way" in advest(*command, status=2).stderr
    assert page.read_text() == "mine"
    page.unlink()
    for _ in range(2):
        advest(*command, env=NO_GNUPLOT)


@pytest.mark.parametrize("options", [["--replications", 31], ["--overwrite", "--seed", 2]])
def test_a_report_goes_when_its_results_do(run, out, options):
    names = sorted(os.listdir(out))
    advest("report", out, env=NO_GNUPLOT)
    run(SMALL, *options)
    assert sorted(os.listdir(out)) == names


@pytest.fixture
def project(tmp_path):
    """A study that names a header and covariates, in a folder whose name is private."""
    folder = tmp_path / "private-name/project"
    (folder / "studies").mkdir(parents=True)
    shutil.copy(MODELS / "engel.hpp", folder / "studies")
    write_columns(folder / "studies/x.csv", income=range(400, 1400, 10))
    (folder / "studies/mine.toml").write_text(
        'replications = 10\nn = 100\n[truth]\nmodel = "engel.hpp"\ncovariates = "x.csv"\n'
        'parameters = { a = 0.5, b = 0.85, s = 0.14 }\n[estimator]\nmodel = "engel.hpp"\n'
    )
    return folder


@pytest.mark.parametrize("place", ["private-name/project/runs/mine", "scratch/mine"])
@pytest.mark.parametrize("names_directory", [False, True])
def test_a_folder_does_not_say_where_its_study_was(project, tmp_path, place, names_directory):
    source, out = project / "studies/mine.toml", tmp_path / place
    if names_directory:
        source.write_text(f'directory = "{source.parent}"\n{source.read_text()}')
    advest("run", source, "--out", out, cwd=project)
    advest("report", out, env=NO_GNUPLOT)
    assert not [name for name, text in everything_in(out).items() if b"private-name" in text]


def test_a_project_can_be_moved_with_its_runs(project, tmp_path):
    advest("run", "studies/mine.toml", cwd=project)
    moved = project.rename(tmp_path / "moved")
    advest("run", moved / "runs/mine/study.toml", "--out", tmp_path / "again", cwd="/")
    assert results(tmp_path / "again") == results(moved / "runs/mine")
    alone = (moved / "runs/mine").rename(tmp_path / "alone")
    more = advest("run", "studies/mine.toml", "--out", alone, "--replications", 11, cwd=moved)
    assert "10 fits were already done" in more.stderr
