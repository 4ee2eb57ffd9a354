"""The search for cuBLAS. The emulator's is version 0, and here it needs a stand-in to be loaded."""

import shutil
import subprocess
import sys

import pytest
from conftest import BUILD, study

WIDE = study("n = 100", 'model = "normal"\nmethod = "age"\npath = "wide"')


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """The first does not say where the second is, though it needs it."""
    folder = tmp_path_factory.mktemp("cublas")
    for name, needs in (("libcublasLt.so.0", []), ("libcublas.so.0", ["-l:libcublasLt.so.0"])):
        flags = ["-shared", "-nostdlib", f"-Wl,-soname,{name},--no-as-needed", "-L.", *needs]
        subprocess.run(["gcc", "-xc", "/dev/null", "-o", name, *flags], cwd=folder, check=True)
    return folder


@pytest.fixture
def start(run, tmp_path, libraries):
    """With the libraries in `folder`. An @ in a variable stands for the current folder."""
    scripts = {
        "toolkit/bin/nvcc": f"echo '#$ _HERE_={tmp_path}/toolkit/bin' >&2",
        "wrappers/nvcc": f'exec {tmp_path}/toolkit/bin/nvcc "$@"',
        "bin/python3": f'exec {sys.executable} -S "$@"',
    }
    for name, text in scripts.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)

    def start_with(folder, variables, status, without=()):
        ignore = shutil.ignore_patterns(*without)
        shutil.copytree(libraries, tmp_path / folder, dirs_exist_ok=True, ignore=ignore)
        environment = {key: value.replace("@", str(tmp_path)) for key, value in variables.items()}
        return run(
            WIDE,
            *("--backend", "cuda", "--dry-run"),
            status=status,
            prefix=[BUILD / "tests/emulated_advest"],
            env={"EMULATED_CUBLAS_NEEDS_FILE": "1", **environment},
        )

    return start_with


@pytest.mark.parametrize(
    ("folder", "variables"),
    [
        ("anywhere", {"LD_LIBRARY_PATH": "@/anywhere"}),
        ("toolkit/lib64", {"CUDA_HOME": "@/toolkit"}),
        ("toolkit/lib", {"CUDA_HOME": "@/elsewhere", "CUDA_PATH": "@/toolkit"}),
        ("toolkit/lib64", {"PATH": "@/wrappers"}),
        ("toolkit/lib", {"ADVEST_NVCC": "@/toolkit/bin/nvcc"}),
        ("packages/nvidia/cu0/lib", {"PATH": "@/bin", "PYTHONPATH": "@/packages"}),
        ("packages/nvidia/cublas/lib", {"PATH": "@/bin", "PYTHONPATH": "@/packages"}),
    ],
)
def test_cublas_is_found(start, folder, variables):
    assert "Emulated GPU" in start(folder, variables, 0).stdout


@pytest.mark.parametrize(
    ("folder", "variables"),
    [
        (".", {"PATH": "@/bin"}),
        ("lib64", {"CUDA_HOME": ""}),
        ("toolkit/lib64", {"CUDA_HOME": "toolkit"}),
        ("toolkit/lib64", {"PATH": "toolkit/bin"}),
        ("nvidia/cu0/lib", {"PATH": "@/bin", "PYTHONPATH": "."}),
        ("packages/nvidia/cu0/lib", {"PATH": "bin", "PYTHONPATH": "@/packages"}),
    ],
)
def test_nothing_comes_from_the_current_folder(start, folder, variables):
    assert "libcublas.so.0 is not on the library path" in start(folder, variables, 2).stderr


def test_a_copy_that_cannot_be_loaded_is_named(start):
    result = start("toolkit/lib", {"CUDA_HOME": "@/toolkit"}, 2, without=["*Lt*"])
    assert "toolkit/lib/libcublasLt.so.0" in result.stderr
