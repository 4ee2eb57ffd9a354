"""A few replications of the hardest of compression.py's cases."""

import pytest
from compression import CASES, SHARE_MIN, compare


@pytest.mark.parametrize(
    ("case", "replications"),
    [
        ("g-and-k at g = 4, k = 1", 300),
        ("f-GAN with kl, Laplace data", 200),
        ("descent from far away", 20),
    ],
)
def test_compression_changes_no_fit(case, replications):
    assert compare(CASES[case], replications).agrees.all()


def test_a_censored_simulator_agrees_in_999_fits_of_1000():
    """The guard only estimates the error at a kink, so this takes enough fits to judge a share."""
    assert compare(CASES["censored"], 1000).agrees.mean() >= SHARE_MIN


def test_most_fits_of_a_smooth_model_stay_on_their_nodes():
    fits = compare(CASES["local GAN and NCE"], 50)
    assert fits.agrees.all()
    assert fits.exact.mean() < 0.05
