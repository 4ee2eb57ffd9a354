"""The instructions that a GPU's warps would issue for a fit, as the emulator counts them."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from bench import sass
from bench.report import Figure, Table
from bench.workload import Workload

FITS = 2


def instructions_a_fit(emulated_advest: Path, workload: Workload) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.toml").write_text(workload.study("newton"))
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
    table = Table("Compressed fits by newton")
    for workload in (Workload("g-and-k", 1000, 10), Workload("gaussian2", 1000, 10)):
        instructions = instructions_a_fit(emulated_advest, workload)
        table.rows[str(workload)] = {
            "instructions a fit, emulated": Figure([instructions]),
            "H100 ceiling, calculated": Figure(
                [sass.H100_WARP_INSTRUCTIONS_PER_SECOND / instructions]
            ),
        }
    return table
