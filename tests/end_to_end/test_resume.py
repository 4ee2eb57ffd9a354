"""Runs that stop and go on, or are shared among processes, give an unbroken run's bytes."""

import fcntl
import json
import os
import random
import resource
import shutil
import signal
import struct
import subprocess
import zlib

import pytest
from conftest import BUILD, PROGRAM, advest, read_csv, results, study
from run_folders import edit_plan, everything_in, facts, records, write_records

TEXT = study(
    "replications = 1500\nn = [300, 1000]\nlambda = [3, 20]",
    'model = "normal"\nmethod = "age"\nfeatures = ["quadratic", "soft-steps"]',
)
SMALL = study("replications = 100\nn = [50, 200]", 'model = "normal"\nmethod = ["age", "mle"]')
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n"]
needs_mpi = pytest.mark.skipif(
    not shutil.which("mpirun") or "WITHOUT_MPI" in (BUILD / "build.ninja").read_text(),
    reason="built without MPI",
)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    (folder / "mine.toml").write_text(TEXT)
    advest("run", folder / "mine.toml", "--out", folder, "--backend", "cpu")
    return folder


def journal_size(folder):
    return sum(path.stat().st_size for path in folder.glob("journal/rank-*.bin"))


def start(unbroken, out, *prefix):
    command = [
        *prefix,
        PROGRAM,
        "run",
        unbroken / "mine.toml",
        "--out",
        out,
        "--backend",
        "cpu",
        "--memory",
        "1MiB",
    ]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def wait_until(job, reached):
    while job.poll() is None and not reached():
        os.sched_yield()


def test_a_run_killed_at_twenty_moments_ends_with_the_same_bytes(run, tmp_path, unbroken):
    """A moment is a seeded share of the journal's bytes, whatever the machine's speed."""
    out = tmp_path / "out"
    draws = random.Random(1)
    sizes = sorted(draws.randrange(journal_size(unbroken) * 9 // 10) for _ in range(18))
    moments = [out.exists, *(lambda size=size: journal_size(out) > size for size in sizes)]
    moments.append((out / ".advest-replications.csv.partial").exists)
    killed = 0
    for moment in moments:
        job = start(unbroken, out)
        wait_until(job, moment)
        job.send_signal(draws.choice([signal.SIGKILL, signal.SIGINT]))
        killed += job.wait() < 0
    assert killed >= 19
    assert "already done" in run(TEXT).stderr
    assert results(out) == results(unbroken)
    assert journal_size(out) < 1.05 * journal_size(unbroken)


@pytest.mark.parametrize("damage", ["cut", "garbled", "full disk"])
def test_a_torn_record_is_redone(run, tmp_path, damage):
    run(SMALL, out="whole")
    journal = tmp_path / "out/journal/rank-0.bin"
    if damage == "full disk":
        run(
            SMALL,
            status=1,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (17_001, 17_001)),
        )
    else:
        run(SMALL)
        (tmp_path / "out/run.json").unlink()
        journal.write_bytes(journal.read_bytes()[:-3] + (b"" if damage == "cut" else b"bad"))
    assert "100 fits in" in run(SMALL).stderr
    assert results(tmp_path / "out") == results(tmp_path / "whole")


def test_raising_replications_computes_only_the_new_ones(run, tmp_path):
    run(SMALL, out="whole")
    run(SMALL, "--replications", 30)
    assert run("# A comment.\n" + SMALL.replace('"age"', '"AGE"')).stderr.split()[:2] == [
        "280",
        "fits",
    ]
    assert results(tmp_path / "out") == results(tmp_path / "whole")
    before = everything_in(tmp_path / "out")
    assert "400 fits were already done" in run(SMALL).stderr
    assert everything_in(tmp_path / "out") == before


@pytest.mark.parametrize(
    ("text", "options", "change"),
    [
        (SMALL, ["--seed", 2], "seed was 1, and is now 2"),
        (SMALL, ["--replications", 99], "not lowered to 99"),
        (SMALL, ["--shard", "0/2"], "the shard was 0/1"),
        (SMALL.replace("200]", "201]"), [], "n was [50, 200], and is now [50, 201]"),
        (SMALL + "start = { sd = 2 }", [], "estimator.start.sd was not set"),
    ],
)
def test_any_other_change_is_refused_by_name(run, tmp_path, text, options, change):
    run(SMALL)
    before = results(tmp_path / "out")
    assert change in run(text, *options, status=2).stderr
    assert results(tmp_path / "out") == before


@pytest.mark.parametrize(
    "other",
    [
        "start = { mean = [0, 1], sd = [1, 2] }",
        "start = { SD = [1, 2], mean = [0, 1] }",
    ],
)
def test_the_same_values_in_other_cells_are_another_run(run, other):
    run(SMALL + "start = [{ mean = 0, sd = 1 }, { mean = 1, sd = 2 }]", "--replications", 2)
    assert "other cells" in run(SMALL + other, status=2).stderr


def interrupt(folder, record_count):
    """Leaves a finished folder as it was after this many records."""
    write_records(folder, records(folder)[:record_count])
    edit_plan(folder, finished=False, theory=[], files={})
    for name in ("study.toml", "replications.csv", "summary.csv", "run.json"):
        (folder / name).unlink()


def shift_estimates(folder, cell):
    """Makes a cell's rows those of an estimator whose mean is a tenth of an error higher."""
    changed = records(folder)
    for record in changed:
        for row in record.rows if record.cell == cell else []:
            row[2] += 0.1 * row[4]
    write_records(folder, changed)


@pytest.mark.parametrize(
    "elsewhere",
    [
        {"instruction_set": "other"},
        {"backend": "cuda", "device": "A card"},
        {"blas": "other"},
        {"version": "0.0.9", "builds": ["0.0.9 other"]},
    ],
)
def test_a_run_goes_on_elsewhere_and_records_the_mix(run, tmp_path, elsewhere):
    run(SMALL)
    whole, here = results(tmp_path / "out"), facts(tmp_path / "out")
    interrupt(tmp_path / "out", 3)
    edit_plan(tmp_path / "out", **elsewhere)
    message = run(SMALL).stderr
    assert "300 fits were already done" in message
    assert "run.json records the mix" in message
    assert results(tmp_path / "out") == whole
    for key in ("instruction_set", "backend", "device", "version"):
        assert facts(tmp_path / "out")[key] == ("mixed" if key in elsewhere else here[key])
    assert facts(tmp_path / "out")["builds"] == here["builds"] + elsewhere.get("builds", [])


def test_a_finished_run_records_no_mix_when_it_is_opened_elsewhere(run, tmp_path):
    run(SMALL, "--instruction-set", "baseline")
    (tmp_path / "out/run.json").unlink()
    run(SMALL)
    assert facts(tmp_path / "out")["instruction_set"] == "baseline"


def test_a_changed_estimator_is_refused_and_its_rows_stay_readable(run, tmp_path):
    run(SMALL)
    out = tmp_path / "out"
    whole = read_csv(out / "replications.csv")
    interrupt(out, 3)
    shift_estimates(out, cell=2)
    edit_plan(out, builds=["0.0.9 other"])
    before = everything_in(out)
    refusal = run(SMALL, status=2).stderr
    assert "the estimator or a model has changed" in refusal
    assert "advest rows out" in refusal
    assert f"advest rows {out}" in advest("report", out, status=2).stderr

    printed = advest("rows", out)
    assert "300 of its run's 400 fits" in printed.stderr
    (tmp_path / "rows.csv").write_text(printed.stdout)
    rows = read_csv(tmp_path / "rows.csv")
    assert rows[:200] == whole[:200]
    assert [float(row["mean"]) for row in rows[200:]] == [
        float(row["mean"]) + 0.1 * float(row["mean_se"]) for row in whole[200:300]
    ]
    assert everything_in(out) == before


def test_a_run_keeps_the_defaults_that_it_began_with(run, tmp_path):
    run(SMALL + 'divergence = "kl"')
    out = tmp_path / "out"
    whole = results(out)
    assert "divergence was kl, and is now js" in run(SMALL, status=2).stderr
    interrupt(out, 1)
    edit_plan(out, defaults={"estimator.divergence": '"kl"'})
    assert ",kl," in run(SMALL, "--only", 0).stdout
    assert 'keeps estimator.divergence = "kl"' in run(SMALL).stderr
    assert results(out) == whole
    run(SMALL, "--overwrite")
    assert read_csv(out / "summary.csv")[0]["divergence"] == "js"


def test_an_option_that_is_newer_than_the_run_may_keep_its_default(run, tmp_path):
    run(SMALL, "--replications", 10)
    recorded = json.loads((tmp_path / "out/journal/plan.json").read_text())["study"]
    del recorded["estimator.steps"]
    edit_plan(tmp_path / "out", study=recorded)
    assert "estimator.steps was not set" in run(SMALL + "steps = 7", status=2).stderr
    assert "40 fits were already done" in run(SMALL).stderr


@pytest.mark.parametrize("name", ["rank-0.bin", "rank-7.bin"])
def test_another_runs_journal_file_is_refused(run, tmp_path, name):
    run(SMALL, "--seed", 2, out="other")
    run(SMALL)
    out = tmp_path / "out"
    whole = results(out)
    shutil.copy(tmp_path / "other/journal/rank-0.bin", out / "journal" / name)
    before = everything_in(out)
    for refusal in (
        run(SMALL, status=2),
        advest("rows", out, status=2),
        advest("merge", out, "--out", tmp_path / "merged", status=2),
    ):
        assert f"{name} does not belong to the run" in refusal.stderr
    assert everything_in(out) == before
    (out / "journal" / name).unlink()
    run(SMALL)
    assert results(out) == whole


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "has format 3"),
        ({"format": 1e300}, "damaged"),
        ({"replications": -1}, "damaged"),
        ({"replications": 50}, "has been edited"),
        ({"shard": [5, 2]}, "damaged"),
        ({"theory": [{"target": ["1"] * 9, "n_variance": [], "gap": ""}] * 4}, "has been edited"),
        ({"study": {}}, "has been edited"),
        ({"builds": []}, "damaged"),
        ({"models": json.loads('{"a":' * 500 + "1" + "}" * 500)}, "nested too deeply"),
    ],
)
def test_an_edited_plan_is_refused(run, tmp_path, change, message):
    run(SMALL)
    plan = tmp_path / "out/journal/plan.json"
    plan.write_text(json.dumps(json.loads(plan.read_text()) | change))
    assert message in run(SMALL, status=2).stderr
    assert message in advest("merge", "out", "--out", "new", status=2, cwd=tmp_path).stderr
    assert "400 fits in" in run(SMALL, "--overwrite").stderr


@pytest.mark.parametrize("held", ["lock", "rank-0.bin"])
def test_overwrite_spares_a_journal_that_is_in_use(run, tmp_path, held):
    run(SMALL)
    before = everything_in(tmp_path / "out")
    with open(tmp_path / "out/journal" / held, "ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert "another run" in run(SMALL, "--overwrite", "--seed", 2, status=2).stderr
    assert everything_in(tmp_path / "out") == before


def test_columns_that_a_later_release_adds_to_the_journal_are_passed_over(run, tmp_path):
    run(SMALL)
    wider = records(tmp_path / "out")
    for record in wider[::2]:
        for row in record.rows:
            row.insert(2 + record.extra_numbers, -1)
            row += [-2, -3]
        record.extra_numbers += 1
        record.extra_series += 1
    write_records(tmp_path / "out", wider)
    assert advest("rows", tmp_path / "out").stdout.encode() == results(tmp_path / "out")[0]


def test_the_journal_has_its_documented_format(run, tmp_path):
    run(SMALL, "--replications", 2)
    heading, rest = (tmp_path / "out/journal/rank-0.bin").read_bytes().split(b"\n", 1)
    plan = json.loads((tmp_path / "out/journal/plan.json").read_text())
    assert heading.decode() == f"advest journal {plan['id']}"
    record = rest[: 20 + 2 * 6 * 8]
    checksum, *head = struct.unpack("<4IH2B", record[:20])
    assert (checksum, head) == (zlib.crc32(record[4:]), [0, 0, 2, 2, 0, 0])
    row = read_csv(tmp_path / "out/replications.csv")[1]
    assert struct.unpack("<6d", record[-48:]) == (
        1,
        *(float(row[key]) for key in ("passes", "mean", "sd", "mean_se", "sd_se")),
    )


def test_three_shards_merge_to_the_same_bytes_and_bad_sets_are_refused(run, tmp_path):
    run(SMALL, out="whole")
    for index in range(3):
        run(SMALL, "--shard", f"{index}/3", "--threads", index + 1, out=f"s{index}")
    run(SMALL, "--shard", "2/3", "--seed", 5, out="other")
    shutil.copytree(tmp_path / "s2", tmp_path / "unfinished")
    edit_plan(tmp_path / "unfinished", finished=False)
    for last, cause in (
        ([], "missing: 2"),
        (["s2", "s1"], "shard 1 is repeated"),
        (["other"], "seed was 1"),
        (["unfinished"], "is unfinished"),
        (["."], "not a run's folder"),
    ):
        assert (
            cause
            in advest("merge", "s0", "s1", *last, "--out", "out", status=2, cwd=tmp_path).stderr
        )
    assert (
        "one of the shards"
        in advest(
            "merge", "s0", "s1", "s2", "--out", "s1", "--overwrite", status=2, cwd=tmp_path
        ).stderr
    )
    assert "advest merge" in advest("report", tmp_path / "s0", status=2).stderr
    assert not (tmp_path / "out").exists()

    advest("merge", "s2", "s0", "s1", "--out", "out", cwd=tmp_path)
    assert results(tmp_path / "out") == results(tmp_path / "whole")
    assert "400 fits were already done" in run(SMALL, "--replications", 101).stderr


def test_shards_of_different_builds_merge_only_if_their_fits_agree(run, tmp_path):
    run(SMALL, out="whole")
    for index in range(2):
        run(SMALL, "--shard", f"{index}/2", out=f"s{index}")
    edit_plan(tmp_path / "s1", version="0.0.9", builds=["0.0.9 other"])
    assert "different builds" in advest("merge", "s0", "s1", "--out", "out", cwd=tmp_path).stderr
    assert results(tmp_path / "out") == results(tmp_path / "whole")
    assert facts(tmp_path / "out")["version"] == "mixed"

    shift_estimates(tmp_path / "s1", cell=3)
    refusal = advest("merge", "s0", "s1", "--out", "other", cwd=tmp_path, status=2).stderr
    assert "in s1, 8 of 8 fits for method mle, n 200 come out differently" in refusal
    assert not (tmp_path / "other").exists()


@needs_mpi
def test_two_ranks_give_the_same_bytes_even_after_one_dies(run, tmp_path, unbroken):
    out = tmp_path / "out"
    job = start(unbroken, out, *MPIRUN, "3")
    second = out / "journal/rank-1.bin"
    wait_until(job, lambda: second.exists() and second.stat().st_size > 20_000)
    ranks = subprocess.check_output(["pgrep", "-P", str(job.pid)], text=True).split()
    os.kill(int(ranks[1]), signal.SIGKILL)
    assert job.wait() != 0
    message = run(TEXT, prefix=[*MPIRUN, "2", PROGRAM]).stderr
    assert "on 2 ranks" in message
    assert "already done" in message
    assert results(out) == results(unbroken)


@needs_mpi
def test_under_mpi_a_mistake_is_reported_once(run):
    assert (
        run(study("n = 10\nlamda = 2"), prefix=[*MPIRUN, "2", PROGRAM], status=2).stderr.count(
            "lamda"
        )
        == 1
    )
