"""Models from headers: in fits and studies, their cache, and the checks against nonsense."""

import json
import math
import os
import random
import re
import shutil
import statistics
import subprocess
from pathlib import Path

import pytest
from conftest import (
    BUILD,
    MODELS,
    PROGRAM,
    ROOT,
    WORTH_A_GPU,
    advest,
    fit,
    needs_cuda_build,
    read_csv,
    study,
    write_columns,
)
from report_reader import Page

from bench import sass

SHARED = ROOT.parent / "shared/data"
needs_real_data = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the published data sets are absent"
)


def header(parameters, formula, latents=1, members=""):
    third = ", const auto& x" if "covariates" in members else ""
    return f"""struct Mine {{
  static constexpr std::array parameters{{{parameters}}};
  static constexpr std::array<Latent, {latents}> latents{{}};
  ADVEST_HD static auto generate(const auto& t, const auto& z{third}) {{
    return {formula};
  }}
  {members}
}};
static_assert(Model<Mine>);
"""


def simulated(folder, model, parameters, *options):
    (folder / "data.csv").write_text(
        advest("simulate", "--model", model, "--parameters", parameters, *options).stdout
    )
    return folder / "data.csv"


def normals(count, seed):
    draws = random.Random(seed)
    return [draws.gauss(0, 1) for _ in range(count)]


def gaps(found, values, errors=None):
    errors = errors or [each["se"] for each in found["parameters"]]
    rows = zip(found["parameters"], values, errors, strict=True)
    return max(abs(each["estimate"] - value) / error for each, value, error in rows)


def test_a_header_is_compiled_once_for_what_it_says_wherever_it_is(tmp_path):
    folder = tmp_path / 'a "b" $(touch hit); c'
    folder.mkdir()
    model = folder / "-my model.hpp"
    (folder / "shift.hpp").write_text("constexpr double shift = 0;")
    model.write_text(
        '#include "shift.hpp"\n'
        + header('real("mean"), positive("sd")', "shift + t[0] + t[1] * z[0]")
    )
    data = simulated(tmp_path, "normal", "mean=3e6,sd=2e4", "--n", 300)
    cache = {"env": {**os.environ, "ADVEST_CACHE": str(tmp_path / "cache")}, "cwd": tmp_path}

    command = [PROGRAM, "fit", data, "--model", model, "--json", "--method=age"]
    jobs = [
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **cache
        )
        for _ in range(4)
    ]
    printed = [job.communicate() for job in jobs]
    assert sum("Compiling" in messages for _, messages in printed) == 1
    builtin = fit(data, "normal", "--method=age")
    for text, _ in printed:
        assert gaps(json.loads(text), [builtin[name]["estimate"] for name in ("mean", "sd")]) < 1e-6
    assert not list(tmp_path.rglob("hit"))

    cache["env"]["ADVEST_CACHE"] = shutil.move(tmp_path / "cache", tmp_path / "moved cache")
    model = folder.rename(tmp_path / "moved") / model.name
    model.write_text("// A comment changes nothing.\n" + model.read_text())
    assert "Compiling" not in advest("fit", data, "--model", model, **cache).stderr
    (model.parent / "shift.hpp").write_text("constexpr double shift = 1e6;")
    assert fit(data, model, "--method=age", **cache)["mean"]["estimate"] == pytest.approx(
        builtin["mean"]["estimate"] - 1e6
    )


def value_of(model, *options, **variables):
    """What a model with one parameter, and no noise, simulates at 0."""
    command = ["simulate", "--model", model, "--parameters", "a=0", "--n", 1, *options]
    return float(advest(*command, env=os.environ | variables).stdout.split()[1])


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize("macro", ["NDEBUG", "__OPTIMIZE__", "__AVX2__", "ADVEST_HD"])
def test_an_edit_under_any_condition_of_the_real_compilation_is_compiled(tmp_path, macro):
    if macro == "__AVX2__" and " avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this processor has no AVX2")
    # As a system header it is no part of the user's own text, so only preprocessing can see it.
    (tmp_path / "system").mkdir()
    model = tmp_path / "mine.hpp"
    model.write_text("#include <shift.hpp>\n" + header('real("a")', "t[0] + shift + 0 * z[0]"))
    for shift in (1, 2):
        (tmp_path / "system/shift.hpp").write_text(
            f"#ifdef {macro}\nconstexpr double shift = {shift};\n"
            "#else\nconstexpr double shift = 0;\n#endif\n"
        )
        assert value_of(model, CPLUS_INCLUDE_PATH=str(tmp_path / "system")) == shift


def test_an_unchanged_header_is_not_read_by_the_compiler_again(tmp_path):
    log = tmp_path / "log"
    compiler = script(tmp_path / "compiler", f'echo "$*" >>{log}; exec g++ $EXTRA "$@"')
    model = tmp_path / "mine.hpp"
    model.write_text(
        '#if __has_include("shift.hpp")\n#include "shift.hpp"\n#endif\n'
        "#ifndef SHIFT\n#define SHIFT 1\n#endif\n" + header('real("a")', "t[0] + SHIFT + 0 * z[0]")
    )
    assert value_of(model, ADVEST_CXX=compiler) == 1
    log.write_text("")
    assert value_of(model, ADVEST_CXX=compiler) == 1
    assert log.read_text() == ""
    assert value_of(model, ADVEST_CXX=compiler, UNRELATED="1") == 1
    assert "advest-source" not in log.read_text()
    # Neither of these changes a file that the compiler read.
    assert value_of(model, ADVEST_CXX=compiler, EXTRA="-DSHIFT=2") == 2
    (tmp_path / "shift.hpp").write_text("#define SHIFT 3\n")
    assert value_of(model, ADVEST_CXX=compiler) == 3
    (tmp_path / "shift.hpp").unlink()
    assert value_of(model, ADVEST_CXX=compiler) == 1
    script(tmp_path / "compiler", 'exec g++ -DSHIFT=4 "$@"')
    assert value_of(model, ADVEST_CXX=compiler) == 4


@pytest.mark.skipif(not shutil.which("g++-11"), reason="g++ 11 is not installed")
def test_the_oldest_documented_compiler_works(tmp_path):
    (tmp_path / "mine.hpp").write_text(header('real("a")', "t[0] + 2 + 0 * z[0]"))
    assert value_of(tmp_path / "mine.hpp", ADVEST_CXX="g++-11") == 2


def test_a_users_files_hide_neither_the_systems_nor_each_others(run, tmp_path):
    for folder, text in (("model", "double shift = 3"), ("features", "double scale = 2")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "features.h").write_text(f"constexpr {text};")
        (tmp_path / folder / "cmath").write_text("#error not the system's")
    (tmp_path / 'model/it\'s "mine".hpp').write_text(
        '#include "features.h"\n' + header('real("a")', "t[0] + shift + z[0]")
    )
    (tmp_path / "features/mine.hpp").write_text(
        '#include "features.h"\n'
        "struct Own { static auto features(const auto& x) { return scale * x[0]; } };\n"
        "static_assert(FeatureSet<Own>);"
    )
    estimator = (
        'model = "model/it\'s \\"mine\\".hpp"\nfeatures = "features/mine.hpp"\nmethod = "age"'
    )
    run(study("n = 100\nreplications = 2", estimator))
    assert float(read_csv(tmp_path / "out/summary.csv")[0]["target"]) == pytest.approx(1 - 3)


def test_a_runs_identity_is_the_users_own_text_whatever_compiles_it(run, tmp_path):
    (tmp_path / "system").mkdir()
    (tmp_path / "system/version.h").write_text("#define ZERO 0\n")
    (tmp_path / "other").mkdir()
    (tmp_path / "other/version.h").write_text("#define ZERO (1 - 1)\nint newer();\n")
    (tmp_path / "unused.hpp").write_text("// Nothing yet.\n")
    (tmp_path / "computed.hpp").write_text("constexpr double scale = 1;\n")
    (tmp_path / "mine.hpp").write_text(
        '#include <version.h>\n#if 0\n#include "unused.hpp"\n#endif\n'
        '#define NAME "computed.hpp"\n#include NAME\n'
        + header('real("a")', "t[0] + ZERO + scale * z[0]")
    )
    text = study("n = 100\nreplications = 4", 'model = "mine.hpp"\nfeatures = "linear"')
    first = os.environ | {"CPLUS_INCLUDE_PATH": str(tmp_path / "system")}
    wrapper = script(tmp_path / "newer", f'exec g++ -isystem "{tmp_path}/other" "$@"')
    run(text, "--shard", "0/2", out="0", env=first)
    (tmp_path / "unused.hpp").write_text("/* Still\r\nnothing. */ // Nor \\\n here.\r\n")
    run(text, "--shard", "1/2", out="1", env=os.environ | {"ADVEST_CXX": wrapper})
    advest("merge", "0", "1", "--out", "out", cwd=tmp_path)
    assert len(read_csv(tmp_path / "out/replications.csv")) == 4

    for name in ("unused.hpp", "computed.hpp"):
        before = (tmp_path / name).read_text()
        (tmp_path / name).write_text(before + 'constexpr auto page = "http://a";\n')
        assert "mine.hpp has changed" in run(text, status=2, env=first).stderr
        (tmp_path / name).write_text(before)


@pytest.mark.parametrize(
    ("text", "start", "detail"),
    [
        (header('real("a")', "t[0] + zz[0]"), "mine.hpp:5: error", "zz"),
        (
            header('real("a")', "z[0] > 0 ? t[0] : z[0]"),
            "mine.hpp:5: error",
            "select(condition, a, b)",
        ),
        ('#include "gone.hpp"\n' + header('real("a")', "t[0]"), "mine.hpp:1: error", "gone.hpp"),
        ("struct Mine {};", "mine.hpp: the header must end", "static_assert(Model<"),
        (header('real("=a")', "t[0] + z[0]"), "mine.hpp: a parameter's name", "=a"),
    ],
    ids=["a typo", "a branch", "a missing include", "no name", "a formula for a name"],
)
def test_a_mistake_in_a_header_leads_with_its_line(tmp_path, text, start, detail):
    (tmp_path / "mine.hpp").write_text(text)
    message = advest("simulate", "--model", "mine.hpp", "--n", 1, status=2, cwd=tmp_path).stderr
    first = message.split("advest: ", 1)[1].splitlines()[0]
    assert first.startswith(start)
    assert detail in first


def test_the_tutorials_model_fits(tmp_path):
    text = re.search(
        r"```cpp file=engel.hpp\n(.*?)```", (ROOT / "docs/models.md").read_text(), flags=re.DOTALL
    )[1]
    (tmp_path / "engel.hpp").write_text(text)
    incomes = write_columns(
        tmp_path / "x.csv", Pay=[math.exp(6.8 + 0.45 * z) for z in normals(500, 1)]
    )
    data = simulated(
        tmp_path,
        tmp_path / "engel.hpp",
        "a=0.5,b=0.85,s=0.15",
        "--covariates",
        incomes,
        "--columns",
        "pay",
    )
    assert gaps(fit(data, tmp_path / "engel.hpp"), [0.5, 0.85, 0.15]) < 3.5


def test_intervals_cover_in_a_small_sample_with_a_covariate(run, tmp_path):
    write_columns(tmp_path / "x.csv", income=[math.exp(6.8 + 0.45 * z) for z in normals(235, 2)])
    shutil.copy(MODELS / "engel.hpp", tmp_path)
    truth = 'model = "engel.hpp"\ncovariates = "x.csv"\n'
    truth += "parameters = { a = 0.545, b = 0.856, s = 0.136 }"
    text = f'replications = 2000\nn = 235\n[truth]\n{truth}\n[estimator]\nmodel = "engel.hpp"'
    text += '\nmethod = "age"'
    run(text)
    for row in read_csv(tmp_path / "out/summary.csv"):
        assert int(row["converged"]) >= 1990
        assert 0.92 <= float(row["coverage"]) <= 0.97

    advest(
        "run",
        tmp_path / "out/study.toml",
        "--out",
        tmp_path / "again",
        "--replications",
        3,
        cwd="/",
    )
    assert (
        read_csv(tmp_path / "again/replications.csv")
        == read_csv(tmp_path / "out/replications.csv")[:3]
    )
    (tmp_path / "x.csv").write_text((tmp_path / "x.csv").read_text() + "500\n")
    assert "the content of x.csv has changed" in run(text, status=2).stderr
    # A folder's results need neither file, and reading them compiles nothing.
    (tmp_path / "engel.hpp").unlink()
    advest("report", tmp_path / "again")
    assert "the model engel" in Page(tmp_path / "again").text


def test_the_panel_recovers_its_persistence_and_both_variances(run, tmp_path):
    model = f'model = "{MODELS / "panel.hpp"}"'
    values = "parameters = { mean = 1, persistence = 0.5, sd_effect = 0.8, sd_shock = 1.2 }"
    estimator = f'{model}\nmethod = "age"'
    run(f"replications = 200\nn = 1000\n[truth]\n{model}\n{values}\n[estimator]\n{estimator}")
    for row in read_csv(tmp_path / "out/summary.csv"):
        assert row["converged"] == "200"
        assert abs(float(row["bias"])) < math.sqrt(float(row["variance"])) / 2 < 0.04
        assert float(row["coverage"]) > 0.88


def test_a_regression_by_likelihood_is_least_squares(tmp_path):
    import numpy as np

    columns = {f"x{j}": [10**j * z for z in normals(600, j)] for j in range(1, 6)}
    truth = "intercept=5,b1=1,b2=-0.1,b3=0,b4=1e-3,b5=1e-4,s=3"
    model = MODELS / "regression.hpp"
    data = simulated(
        tmp_path, model, truth, "--covariates", write_columns(tmp_path / "x.csv", **columns)
    )
    y, *x = np.loadtxt(data, delimiter=",", skiprows=1).T
    slopes, (squares,), *_ = np.linalg.lstsq(np.column_stack([y * 0 + 1, *x]), y)
    best = [*slopes, math.sqrt(squares / 600)]
    assert gaps(fit(data, model, "--method", "mle"), best) < 1e-6
    assert gaps(fit(data, model, "--method", "local-gan"), best) < 1.5
    assert gaps(fit(data, model, "--method", "age"), best) < 2
    assert gaps(fit(data, model), best) < 0.6

    columns["x4"] = [a - 2 * b for a, b in zip(columns["x1"], columns["x3"], strict=True)]
    found = fit(write_columns(data, y=y, **columns), model, status=1)
    assert "Not identified by these data and features: b1, b3, b4." in found["table"]
    found = fit(data, model, "--method", "age", status=1)
    assert "Not identified by these data and features: b1, b3, b4." in found["table"]


def test_a_probit_fits_as_it_is_and_the_papers_methods_point_to_the_default(tmp_path):
    probit = MODELS / "probit.hpp"
    x1, x2 = normals(2000, 1), normals(2000, 2)
    covariates = write_columns(tmp_path / "x.csv", x1=x1, x2=x2)
    data = simulated(tmp_path, probit, "a=0.3,b1=1,b2=-0.5", "--covariates", covariates)
    found = fit(data, probit)
    assert found["derivatives"] == "secant"
    assert gaps(found, [0.3, 1, -0.5]) < 3.5
    message = advest("fit", data, "--model", probit, "--method", "age", status=2).stderr
    assert "jumps as a, b1, b2 move" in message
    assert "adapted" in message

    found = fit(write_columns(data, y=[int(x > 0) for x in x1], x1=x1, x2=x2), probit, status=1)
    assert (found["status"], found["b1"]["estimate"]) == ("separated", None)
    assert "Separation" in found["table"]


def test_heckmans_model_keeps_the_rows_with_no_wage(tmp_path):
    model = MODELS / "heckman.hpp"
    educ = [12 + 2 * z for z in normals(1500, 1)]
    covariates = write_columns(tmp_path / "x.csv", educ=educ, kids=[i % 3 for i in range(1500)])
    truth = "work=-1.5,work_educ=0.2,work_kids=-0.7,wage_base=1,wage_educ=0.1,s=0.5,rho=0.6"
    data = simulated(tmp_path, model, truth, "--covariates", covariates)
    found = fit(data, model, "--unobserved", "wage", "--report", tmp_path / "report.html")
    assert found["n"] == 1500
    assert gaps(found, [-1.5, 0.2, -0.7, 1, 0.1, 0.5, 0.6]) < 3.5
    assert (
        "--unobserved" in advest("fit", data, "--model", model, "--drop-missing", status=1).stdout
    )


def test_own_features_give_their_moments_and_leave_the_test_to_the_default_ones(tmp_path):
    (tmp_path / "moments.hpp").write_text(
        "struct Moments { static auto features(const auto& x) {"
        " return std::array{x[0], x[0] * x[0]}; } };\nstatic_assert(FeatureSet<Moments>);"
    )
    x = [math.exp(z / 2) for z in normals(400, 3)]
    data = write_columns(tmp_path / "data.csv", x=x)
    found = fit(data, "normal", "--features", tmp_path / "moments.hpp")
    assert gaps(found, [statistics.mean(x), statistics.pstdev(x)]) < 0.1
    assert found["test"]["p_value"] < 1e-3
    assert "on the default features" in found["table"]


def test_the_papers_errors_hold_under_a_narrow_smoothing(tmp_path):
    model = tmp_path / "smoothed.hpp"
    first = "logistic((t[0] - normal_cdf(z[1])) / 0.005)"
    model.write_text(header('between("w", 0, 1), real("m")', f"t[1] + z[0] + 6 * {first}", 2))
    x = [z + 6 * (i < 90) for i, z in enumerate(normals(300, 4))]
    data = write_columns(tmp_path / "data.csv", x=x)
    for seed in range(1, 5):
        found = fit(data, model, "--method", "age", "--seed", seed)
        assert found["w"]["se"] == pytest.approx((0.3 * 0.7 / 300) ** 0.5, rel=0.2)


def test_a_truth_may_jump_but_only_the_default_fits_a_mixture_weight(run, tmp_path):
    model = MODELS / "contaminated_normal.hpp"
    truth = (
        f'[truth]\nmodel = "{model}"\nparameters = {{ mean = 0, sd = 1, share = 0.1, spread = 4 }}'
    )
    (tmp_path / "even.hpp").write_text(
        "struct Even { static auto features(const auto& x) { return x[0] * x[0]; } };\n"
        "static_assert(FeatureSet<Even>);"
    )
    age = '[estimator]\nmethod = "age"'
    run(f'n = 2000\n{truth}\n{age}\nmodel = "normal-scale"\nfeatures = "even.hpp"')
    (row,) = read_csv(tmp_path / "out/summary.csv")
    assert float(row["target"]) == pytest.approx(math.sqrt(0.9 + 0.1 * 16), rel=1e-6)
    assert abs(float(row["bias"])) < 4 * float(row["mean_se"])

    assert (
        "jumps as share moves"
        in run(f'n = 500\n{truth}\n{age}\nmodel = "{model}"', status=2).stderr
    )
    data = simulated(tmp_path, model, "mean=0,sd=1,share=0.1,spread=4", "--n", 3000)
    assert gaps(fit(data, model), [0, 1, 0.1, 4]) < 3.5
    refused = advest("fit", data, "--model", model, "--method", "age", status=2)
    assert "jumps as share moves" in refused.stderr
    spread = fit(data, model, "--method", "age", "--fix", "share=0.1")["spread"]
    assert abs(spread["estimate"] - 4) < 3.5 * spread["se"] < 2


@pytest.mark.parametrize("method", ["adapted", "age"])
def test_parameters_that_the_data_cannot_pin_down_are_named(tmp_path, method):
    model = tmp_path / "loose.hpp"
    model.write_text(
        header(
            'real("a"), real("b"), positive("s"), positive("u"), real("unused")',
            "t[0] + t[1] + t[2] * z[0] + t[3] * z[1]",
            2,
        )
    )
    data = simulated(tmp_path, "normal", "mean=3,sd=2", "--n", 1000)

    def standings(*options, status=1):
        found = fit(data, model, "--method", method, *options, status=status)
        assert all(
            (each["se"] is None) == (each["standing"] != "estimated")
            for each in found["parameters"]
        )
        return found["status"], {
            each["name"] for each in found["parameters"] if each["standing"] == found["status"]
        }

    assert standings("--fix", "u=1") == ("not-identified", {"a", "b", "unused"})
    assert standings("--fix", "b=0,unused=0") == ("not-identified", {"s", "u"})
    assert standings("--fix", "b=0,unused=0,u=2.3") == ("on-bound", {"s"})
    assert standings("--fix", "b=0,unused=0,u=1", status=0) == ("converged", set())


def test_of_two_roots_the_better_is_chosen_or_the_other_is_named(tmp_path):
    model = tmp_path / "square.hpp"
    model.write_text(header('real("a"), positive("s")', "t[0] * t[0] + t[1] * z[0]"))
    data = simulated(tmp_path, "normal", "mean=4,sd=1", "--n", 500)
    assert abs(fit(data, model)["a"]["estimate"]) == pytest.approx(2, abs=0.05)
    found = fit(data, model, "--method", "age")
    assert abs(found["a"]["estimate"]) == pytest.approx(2, abs=0.05)
    assert re.search(r"another root.*: a = -?[12]\.\d+, s = ", found["table"])


def test_a_header_with_narrow_features_gets_the_built_in_models_kernels(run, tmp_path):
    members = "static constexpr bool starts_at_moments = true;"
    members += "static auto start(const auto& data) { return data.mean[0]; }"
    (tmp_path / "mine.hpp").write_text(header('real("mean")', "t[0] + z[0]", members=members))
    run(study("n = 100\nreplications = 50", 'model = "mine.hpp"\nfeatures = "linear"'))
    run(
        study("n = 100\nreplications = 50", 'model = "normal-mean"\nfeatures = "linear"'),
        out="builtin",
    )
    mine, builtin = (
        [float(row["mean"]) for row in read_csv(tmp_path / out / "replications.csv")]
        for out in ("out", "builtin")
    )
    # The wide path's single-precision sums would differ in the seventh digit.
    assert mine == pytest.approx(builtin, rel=1e-13)


@needs_cuda_build
def test_a_header_compiles_for_cuda_without_spills_and_loads(run, tmp_path):
    """The emulator finds a card. The model's real kernels then need a real one."""
    shutil.copy(ROOT / "examples/models/engel.hpp", tmp_path)
    (tmp_path / "x.csv").write_text("income\n" + "".join(f"{500 + i}\n" for i in range(100)))
    text = (
        'n = 100\nreplications = 2\n[truth]\nmodel = "engel.hpp"\ncovariates = "x.csv"\n'
        "parameters = { a = 0.5, b = 0.85, s = 0.15 }\n"
        '[estimator]\nmodel = "engel.hpp"\nmethod = "age"\nfeatures = "quadratic"\n'
    )
    gpu = {
        "prefix": [BUILD / "tests/emulated_advest"],
        "env": {**os.environ, "CUDA_VISIBLE_DEVICES": ""},
    }
    assert re.search(
        "driver|no CUDA-capable", run(text, "--backend", "cuda", status=1, **gpu).stderr
    )
    objects = Path(os.environ["ADVEST_CACHE"]).glob("**/model.so")
    for_cuda = [
        each for each in objects if re.search(rb"fit_replications\w*Engel", each.read_bytes())
    ]
    # In double precision, the kernel itself may set one barrier aside for the length of a fit.
    assert sass.spills_of_kernel(max(for_cuda, key=os.path.getmtime), "Engel") in ({}, {"": 2})

    gpu["env"]["ADVEST_NVCC"] = "/nonexistent/nvcc"
    text += 'precision = "single"'  # Or `auto` would not ask for the GPU.
    assert "was not found" in run(text, *WORTH_A_GPU, out="other", **gpu).stderr


@pytest.mark.parametrize(("method", "wanted"), [("adapted", "adapted"), ("age", "fused")])
def test_nvcc_is_given_only_the_kernels_that_the_method_needs(run, tmp_path, method, wanted):
    (tmp_path / "mine.hpp").write_text(header('real("mean")', "t[0] + z[0]"))
    shows_entry = 'case "$*" in *-shared*) tail -n 1 advest-source.cu >&2; exit 1; esac'
    nvcc = {"ADVEST_NVCC": script(tmp_path / "nvcc", shows_entry)}
    gpu = {"prefix": [BUILD / "tests/emulated_advest"], "env": os.environ | nvcc}
    text = study("n = 100", f'model = "mine.hpp"\nmethod = "{method}"\nfeatures = "soft-steps"')
    message = run(text, "--backend", "cuda", status=1, **gpu).stderr
    assert re.findall(r"advest::add_(\w+)_kernels<", message) == [wanted]


def test_the_cpu_does_the_work_when_nvcc_fails_unless_a_gpu_was_asked_for(run, tmp_path):
    text = study("n = 100\nreplications = 2", 'model = "mine.hpp"\nfeatures = "linear"')
    (tmp_path / "mine.hpp").write_text(header('real("mean")', "t[0] + z[0]"))
    compilers = {
        "ADVEST_NVCC": script(tmp_path / "nvcc", 'echo "nvcc fatal: given $*" >&2; exit 1'),
        "ADVEST_CXX": shutil.which("g++"),
    }
    gpu = {"prefix": [BUILD / "tests/emulated_advest"], "env": os.environ | compilers}
    planned = run(text, *WORTH_A_GPU, **gpu)
    assert "Using the CPU: the model could not be compiled" in planned.stderr
    assert "Emulated GPU" not in planned.stdout
    message = run(text, "--backend", "cuda", out="other", status=1, **gpu).stderr
    assert re.search(f"nvcc fatal: .*-ccbin {re.escape(compilers['ADVEST_CXX'])}", message)


@needs_real_data
def test_g_and_k_on_currency_returns_is_near_the_mle(tmp_path):
    prices = [math.log(float(row["cd"])) for row in read_csv(SHARED / "Garch.csv")]
    returns = [prices[i + 1] - prices[i] for i in range(len(prices) - 1)]
    found = fit(write_columns(tmp_path / "returns.csv", x=returns), "g-and-k")
    errors = [4.657e-5, 5.814e-5, 0.03188, 0.02556]
    assert gaps(found, [-8.4948e-5, 1.66518e-3, 0.020315, 0.344204], errors) <= 1
    assert all(
        each["se"] <= 1.3 * error for each, error in zip(found["parameters"], errors, strict=True)
    )


@needs_real_data
def test_engels_model_is_near_the_mle():
    found = fit(SHARED / "engel.csv", MODELS / "engel.hpp")
    assert gaps(found, [0.545142, 0.855897, 0.136207], [0.13761, 0.020236, 0.006283]) <= 0.6


@needs_real_data
def test_mrozs_tobit_and_probit_are_near_the_mle(tmp_path):
    tobit = MODELS / "tobit.hpp"
    mle = [965.305, -8.81424, 80.6456, 131.564, -1.86416, -54.4050, -894.022, -16.2180, 1122.02]
    errors = [446.44, 4.4591, 21.583, 17.279, 0.53766, 7.4185, 111.88, 38.641, 41.579]
    for seed in range(1, 5):
        assert gaps(fit(SHARED / "Mroz87.csv", tobit, "--seed", seed), mle, errors) <= 1.5

    probit = tmp_path / "probit.hpp"
    probit.write_text(tobit.read_text().replace("max(wish, 0)", "select(wish > 0, 1, 0)"))
    mle = [0.270077, -0.012024, 0.130905, 0.123348, -0.001887, -0.052853, -0.868329, 0.036005, 1]
    errors = [0.50859, 0.00484, 0.02525, 0.01872, 0.0006, 0.00848, 0.11852, 0.04348, 1]
    for seed in range(1, 5):
        options = ("--outcome", "lfp", "--fix", "s=1", "--seed", seed)
        assert gaps(fit(SHARED / "Mroz87.csv", probit, *options), mle, errors) <= 0.3
