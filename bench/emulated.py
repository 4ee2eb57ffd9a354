"""The instructions that a GPU's warps would issue for a fit, as the emulator counts them."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from bench import sass
from bench.report import Figure, Table
from bench.workload import G_AND_K, Workload, inline_table

FITS = 2


def instructions_a_fit(emulated_advest: Path, study: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.toml").write_text(study)
        messages = subprocess.run(
            [
                emulated_advest.resolve(),
                "run",
                "study.toml",
                "--out=out",
                "--backend=cuda",
                f"--replications={FITS}",
            ],
            cwd=folder,
            env=os.environ | {"EMULATED_COUNTS": "1"},
            check=True,
            capture_output=True,
            text=True,
        ).stderr
    (total,) = re.findall(r"(\d+) warp instructions", messages)
    return int(total) / FITS


def ceilings(emulated_advest: Path) -> Table:
    table = Table("Whole fits")
    g_and_k, gaussian = Workload("g-and-k", 1000, 10), Workload("gaussian2", 1000, 10)
    studies = {f"{each}, compressed": each.study("newton") for each in (g_and_k, gaussian)}
    studies["g-and-k, 1,000 rows, the default method"] = (
        f'n = 1000\n[truth]\nmodel = "g-and-k"\nparameters = {inline_table(G_AND_K)}\n'
        '[estimator]\nmodel = "g-and-k"\n'
    )
    for name, study in studies.items():
        instructions = instructions_a_fit(emulated_advest, study)
        table.rows[name] = {
            "instructions a fit, emulated": Figure([instructions]),
            "H100 ceiling, calculated": Figure(
                [sass.H100_WARP_INSTRUCTIONS_PER_SECOND / instructions]
            ),
        }
    return table
