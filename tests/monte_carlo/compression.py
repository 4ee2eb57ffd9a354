"""Fits the same samples with and without compression, and prints how often the two agree.

usage: compression.py [REPLICATIONS]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parent.parent.parent
CENSORED = Path(__file__).with_name("censored_normal.hpp")
SHARE_MIN = 0.999


def study(truth, parameters, estimator='method = "age"', top="n = 1000", model=None):
    return (
        f'{top}\n[truth]\nmodel = "{truth}"\nparameters = {{ {parameters} }}\n'
        f'[estimator]\nmodel = "{model or truth}"\n{estimator}\n'
    )


def paper(name):
    return (ROOT / f"examples/studies/{name}.toml").read_text()


SIZES = "n = [200, 1000]\nlambda = [1, 10]"
CASES = {
    "gaussian2": paper("gaussian2"),
    "laplace-gaussian": paper("laplace-gaussian"),
    "gaussian-mean": paper("gaussian-mean"),
    "normal": study("normal", "mean = 1, sd = 2", top=SIZES),
    "logistic": study("logistic", "location = 1, scale = 2", top=SIZES),
    "laplace": study("laplace", "location = 1, scale = 2", top=SIZES),
    "gev": study("gev", "location = 0, scale = 1, shape = [-0.2, 0.3]", top=SIZES),
    "g-and-k": study("g-and-k", "a = 3, b = 1, g = 2, k = 0.5", top=SIZES),
    "g-and-k, n = 20,000": study(
        "g-and-k", "a = 3, b = 1, g = 2, k = 0.5", top="n = 20000\nlambda = 2"
    ),
    "g-and-k at g = 4, k = 1": study("g-and-k", "a = 3, b = 1, g = 4, k = 1"),
    "censored": study(CENSORED, "mean = [0.5, 1.5, 2.5], sd = 1"),
    "f-GAN with kl, Laplace data": study(
        "laplace",
        "location = 0, scale = 1.5",
        'features = ["abs-quadratic", "soft-steps"]\nmethod = "fgan"\ndivergence = "kl"',
        model="normal-scale",
    ),
    "descent from far away": study(
        "normal",
        "mean = 1, sd = 1",
        'features = "quadratic"\nmethod = ["age", "fgan"]\ndivergence = ["kl", "js"]\n'
        'solver = "descent"\nstart = { sd = [0.05, 0.5, 8] }',
        model="normal-scale",
    ),
    "local GAN and NCE": study(
        "logistic", "location = 1, scale = 2", 'method = ["local-gan", "nce"]'
    ),
}


def compare(text, replications):
    """Whether each fit agrees, and whether it is the exact fit to the last bit."""
    tables = []
    for path in ("auto", "exact"):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "study.toml"
            file.write_text(f'{text}path = "{path}"\n')
            options = ["--backend=cpu", "--quiet", f"--replications={replications}"]
            program = ROOT / "build/host/advest"
            command = [program, "run", file, f"--out={folder}/out", *options]
            subprocess.run(command, check=True, capture_output=True)
            tables.append(pd.read_csv(f"{folder}/out/replications.csv", low_memory=False))
    compressed, exact = tables
    names = [column[:-3] for column in exact if column.endswith("_se")]
    gaps = (compressed[names] - exact[names]).abs()
    errors = exact[[f"{name}_se" for name in names]].set_axis(names, axis=1)
    same = compressed.status.eq(exact.status) & gaps.fillna(0).eq(0).all(axis=1)
    near = compressed.status.eq(exact.status) & gaps.le(0.01 * errors).all(axis=1)
    return pd.DataFrame({"agrees": same | near, "exact": same})


def main(replications=1000):
    print("| Case | Fits | Agree | Ended on all the points |\n|---|---|---|---|")
    shares = []
    for name, text in CASES.items():
        fits = compare(text, replications)
        shares.append(fits.agrees.mean())
        print(
            f"| {name} | {len(fits):,} | {shares[-1]:.3%} | {fits.exact.mean():.1%} |", flush=True
        )
    return 0 if min(shares) >= SHARE_MIN else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
