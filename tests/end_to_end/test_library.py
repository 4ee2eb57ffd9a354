"""The installed static library, and the machine code in it."""

import os
import platform
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
from conftest import BUILD, PROGRAM, ROOT, advest, needs_cuda_build

from bench import sass


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """A copy installed outside the tree, and not where it was configured to go."""
    root = tmp_path_factory.mktemp("installed")
    output("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", root)
    (library,) = root.rglob("lib/libadvest.a")
    assert output(library.parents[1] / "bin/advest", "--version").startswith("advest ")
    return library.parents[1]


@pytest.fixture(scope="module")
def flags(prefix):
    command = [
        "pkg-config",
        f"--define-variable=prefix={prefix}",
        "--cflags",
        "--libs",
        prefix / "lib/pkgconfig/advest.pc",
    ]
    return shlex.split(output(*command))


def compile_example(name, folder, *flags):
    shutil.copy(ROOT / "examples/library" / name, folder)
    # Only PATH, so that no library is found by way of the environment.
    environment = {"PATH": os.environ["PATH"]}
    output(
        "g++",
        "-std=c++20",
        "-Wall",
        "-Wextra",
        "-Werror",
        name,
        *flags,
        cwd=folder,
        env=environment,
    )
    return folder / "a.out"


def test_the_example_builds_with_plain_gcc_and_fits(flags, tmp_path):
    status, mean, sd = output(compile_example("fit.cpp", tmp_path, *flags)).splitlines()
    assert status == "converged"
    for line, truth, variance in ((mean, 3, 4), (sd, 2, 2)):
        estimate, error = map(float, line.split()[1:])
        assert error == pytest.approx((1.1 * variance / 1000) ** 0.5, rel=0.1)
        assert abs(estimate - truth) < 4 * error


def build_with_cmake(prefix, folder):
    shutil.copytree(ROOT / "examples/library", folder / "project")
    output("cmake", "-GNinja", "-Sproject", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder)
    output("cmake", "--build", "build", cwd=folder)
    return folder / "build/estimator"


def test_the_installed_copy_has_its_licences(prefix):
    assert "the advest authors" in (prefix / "share/doc/advest/LICENSE").read_text()
    notices = (prefix / "share/doc/advest/NOTICES.txt").read_text()
    assert "Boost Software License" in notices
    assert "NO LICENCE" not in notices


@pytest.mark.parametrize("finder", ["pkg-config", "CMake"])
def test_the_whole_estimator_is_one_call_that_prints_nothing(prefix, flags, tmp_path, finder):
    if finder == "CMake":
        program = build_with_cmake(prefix, tmp_path)
    else:
        program = compile_example("estimator.cpp", tmp_path, *flags)
    status, mean, sd = output(program, stderr=subprocess.STDOUT).splitlines()
    assert status == "converged"
    # The features match two moments of the 200 distinct observations. So each estimate is the
    # sample's own, with its usual error, but for the noise of 20,000 generated points.
    drawn = advest("simulate", "--model", "normal", "--parameters", "mean=3,sd=2", "--n", 200)
    x = np.array(drawn.stdout.split()[1:], float)
    squares = (x - x.mean()) ** 2
    for line, value, terms in ((mean, x.mean(), x), (sd, x.std(), squares / (2 * x.std()))):
        estimate, clustered, bootstrapped = map(float, line.split()[1:])
        assert estimate == pytest.approx(value, abs=4 * x.std() / 20_000**0.5)
        assert clustered == pytest.approx(terms.std() / 200**0.5, rel=0.05)
        assert bootstrapped == pytest.approx(terms.std() / 200**0.5, rel=0.15)


def test_a_models_header_works_with_the_static_library(flags, tmp_path):
    shutil.copy(ROOT / "examples/models/engel.hpp", tmp_path)
    status, *rows = output(compile_example("own_model.cpp", tmp_path, "-O1", *flags)).splitlines()
    assert status == "converged"
    for row, truth in zip(rows, (0.5, 0.85, 0.15), strict=True):
        estimate, error = map(float, row.split()[1:])
        assert abs(estimate - truth) < 4 * error < 0.5


def test_the_library_links_into_a_shared_object(flags, tmp_path):
    shared = compile_example("fit.cpp", tmp_path, "-shared", "-fPIC", "-Wl,-z,defs,-z,text", *flags)
    assert "find_problem" in output("nm", "--defined-only", shared)


@needs_cuda_build
def test_the_cuda_example_builds_with_plain_gcc(flags, tmp_path):
    compiler = output("nvcc", "--dryrun", "-x", "cu", "-c", os.devnull, stderr=subprocess.STDOUT)
    headers = re.search(r'INCLUDES="-I([^"]+)"', compiler)[1]
    program = compile_example("fit_cuda.cpp", tmp_path, "-isystem", headers, *flags)
    result = subprocess.run([program], capture_output=True, text=True, check=False)
    assert re.search(
        "the first fit has mean [23]|NVIDIA driver|no CUDA", result.stdout + result.stderr
    )


def test_the_library_never_prints_exits_synchronises_or_allocates_on_a_device():
    listing = output("nm", "--undefined-only", "-A", BUILD / "kernels/libadvest.a")
    used = set(re.findall(r":(\S+): +U (\S+)", listing))
    assert ("cpu_pool.cpp.o", "pthread_mutex_lock") in used
    used.discard(("cuda_plumbing.cu.o", "cudaStreamSynchronize"))  # Between the wide path's passes.
    forbidden = r"_*(v?f?printf(_chk)?|f?puts|fwrite|putchar|exit|cuda\w*(Malloc|Synchronize)\w*)"
    assert not [use for use in used if re.fullmatch(forbidden + r"|_ZSt4c(out|err)", use[1])]


def test_the_estimator_neither_prints_nor_exits():
    """It writes files, so it may use fwrite."""
    used = set(output("nm", "--undefined-only", BUILD / "libadvest_estimator.a").split())
    assert "fwrite" in used
    assert not used & {"stdout", "printf", "puts", "exit", "_exit", "_ZSt4cout", "_ZSt4cerr"}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="there is one instruction set")
@pytest.mark.parametrize("instruction_set", ["avx2", "avx512"])
def test_no_wide_code_can_replace_a_baseline_function(instruction_set):
    """The linker keeps any one copy of a function that several objects define."""
    archives = list(BUILD.glob(f"kernels/libcpu_{instruction_set}_*.a"))
    assert len(archives) == 6
    symbols = output("nm", "--defined-only", "-C", *archives)
    functions = re.findall(r" [TW] (.*)", symbols)
    assert len(functions) >= 2
    own_table = r"(common|product|graph|add_builtin)_kernels<|adapted_stages<"
    assert not [f for f in functions if not re.search(own_table, f) and instruction_set not in f]


def test_the_program_needs_only_the_c_library():
    needed = re.findall(r"NEEDED +(\S+)", output("objdump", "-p", PROGRAM))
    assert {re.split(r"[.-]", name)[0] for name in needed} <= {"libc", "libm", "ld"}


@needs_cuda_build
def test_every_kernel_writes_results():
    """nvcc silently empties a kernel in which a constexpr function calls host code."""
    ptx = sass.cuobjdump("--dump-ptx", PROGRAM)
    # After a call through a pointer, nothing would say how large a stack a thread needs.
    assert "callprototype" not in ptx
    parts = [part.partition("{") for part in re.split(r"\.(?:entry|func) ", ptx)[1:]]
    stores = r"\bst\.(global\.|shared\.)?(v\d\.)?[fub](32|64)"
    for name, count, marks in (
        ("12draw_samples", 20, ["st.global"]),
        ("16fit_replications", 3, ["bar.warp.sync", r"\d+Fit7advance|3Fit5write|6Solver"]),
        ("18adapt_replications", 1, ["lead_fits", "serve"]),
        ("15simulate_points", 10, [stores]),
        ("9Estimator3fit", 1, ["RootSearch3run"]),
        ("9Estimator5write", 1, [stores]),
        ("16sum_in_registers", 10, ["shfl.sync", stores]),
        ("11add_product", 2, ["ld.shared", stores]),
        ("14run_lane_stage", 4, ["st.shared"]),
        ("8compress", 2, ["atom.shared"]),
        ("14simulate_point", 20, [stores]),
        ("18run_point_formulas", 15, [stores]),
        ("14propose_starts", 10, [stores]),
        ("15interpret_tiles", 2, [stores, "bar.sync"]),
        ("15interpret_draws", 2, [stores, "bar.sync"]),
        ("14run_tile_stage", 2, [stores]),
        ("12step_solvers", 1, ["st.global"]),
    ):
        # A semicolon before the brace marks a function that is only declared.
        found = [
            code for head, _, code in parts if re.search(f"{name}[IE]", head) and ";" not in head
        ]
        assert len(found) == count, name
        assert all(re.search(mark, code) for code in found for mark in marks), name


@needs_cuda_build
def test_the_default_methods_kernel_spills_only_in_what_a_fit_runs_once():
    spills = sass.spills_of_kernel(BUILD / "kernels/libcuda_adapted.a", "GAndK")
    # The kernel has no name. `fit` and `write` both reload a pointer that `lead_fits` set aside.
    outermost = "^$|lead_fits|9Estimator(3fit|5write)|10RootSearch(3run|5begin)"
    assert not [name for name in spills if not re.search(outermost, name)]
    assert sum(spills.values()) < 50


@needs_cuda_build
def test_g_and_k_and_the_papers_single_precision_sums_do_not_spill():
    archive = BUILD / "kernels/libcuda_builtin.a"
    # In double precision, the kernel itself may set one barrier aside for the length of a fit.
    assert sass.spills_of_kernel(archive, "GAndK") in ({}, {"": 2})
    papers = r"sum_in_registers\w*(11NormalScale|10NormalMean)ELNS_8FeaturesE\dEEEf"
    sums = [each for each in sass.fused_functions(archive) if re.search(papers, each.name)]
    assert len(sums) == 3
    # Two registers may be saved around a division, before any loop.
    assert all(len(each.spills) <= 3 for each in sums)
