"""Each example in examples/python recovers the values that its data were simulated from."""

import runpy

import pandas as pd
import pytest
from conftest import ROOT

EXAMPLES = ROOT / "examples/python"
# How each is run, and about the largest standard error that maximum likelihood would have.
EXPECTED = {
    "tobit": ("traced", 200),
    "roy": ("traced", 0.07),
    "negative_binomial": ("black-box", 0.07),
    "income_panel": ("traced", 0.03),
    "pricing": ("traced", 0.1),
    "garch": ("traced", 0.03),
    "stochastic_volatility": ("traced", 0.1),
}


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_an_example_finds_its_truth(path):
    assert len(path.read_text().splitlines()) < 40
    example = runpy.run_path(str(path))
    results, (route, error) = example["results"], EXPECTED[path.stem]
    assert results.converged
    assert results.details["simulator"] == route
    assert ((results.params - pd.Series(example["truth"])).abs() < 3.5 * results.bse).all()
    assert results.bse.max() < 2 * error
