"""The tabulated peak law and its closed form, against quadrature and plain simulation."""

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad
from scipy.linalg import toeplitz

from markov_cpsi.changepoint.data.model import ar1_autocovariance
from markov_cpsi.changepoint.data.simulator import simulate_series
from markov_cpsi.changepoint.mosum.aggregation import choose_aggregation
from markov_cpsi.changepoint.mosum.candidates import find_candidates
from markov_cpsi.changepoint.mosum.cusum import prefix_sums
from markov_cpsi.changepoint.noise.partial_sums import WindowNoise
from markov_cpsi.changepoint.scan.peak_table import peak_law


def length_law(h, n_channels, xi=(1.0,)):
    return peak_law(WindowNoise(xi, h), choose_aggregation("l2", n_channels), np.eye(n_channels))


def four_row_tail(height):
    def density(r):
        rival = stats.norm(r / np.sqrt(3), np.sqrt(2 / 3))
        return 2 * stats.norm.pdf(r) * (rival.cdf(r) - rival.cdf(-r)) ** 2

    return quad(density, height, height + 8, epsabs=0, epsrel=1e-4)[0]


def test_the_law_of_four_rows_matches_quadrature_far_into_the_tail():
    law, heights = length_law(2, 1), [0.5, 2, 4, 6.5, 12]
    assert law.chance == pytest.approx(four_row_tail(0), rel=0.02)
    exact = np.log([four_row_tail(height) for height in heights])
    np.testing.assert_allclose(law.log_pvalues(heights) + np.log(law.chance), exact, atol=0.04)


@pytest.mark.parametrize(
    ("name", "n_channels", "h", "phi", "rho"),
    [
        ("l2", 1, 5, 0, 0),
        ("l2", 1, 80, 0, 0),
        ("l2", 6, 30, 0.8, 0),
        ("l2", 2, 12, -0.5, 0),
        ("max", 4, 30, 0.5, 0.6),
        ("sum", 3, 8, 0, -0.3),
        ("double_cusum", 3, 10, 0.5, 0.5),
    ],
)
def test_null_candidates_are_as_many_and_as_high_as_the_law_says(name, n_channels, h, phi, rho):
    xi, score = ar1_autocovariance(phi), choose_aggregation(name, n_channels)
    correlation, noise = rho + (1 - rho) * np.eye(n_channels), WindowNoise(xi, h)
    y = simulate_series(12_000 * h, sigma=correlation, xi=xi, rng=0).y
    _, scores = find_candidates(prefix_sums(y), h, score)
    law = peak_law(noise, score, correlation)
    pvalues = np.exp(law.log_pvalues(scores / np.sqrt(noise.variance)))
    assert len(scores) == pytest.approx(len(y) * law.chance, rel=0.06)
    assert stats.kstest(pvalues, "uniform").pvalue > 0.002
    assert stats.binomtest(int(np.sum(pvalues <= 0.05)), len(pvalues), 0.05).pvalue > 0.002


def test_the_law_falls_steadily_and_stays_finite_at_any_height():
    logs = length_law(25, 3).log_pvalues(np.r_[np.linspace(1.5, 60, 500), 1e4, 1e12])
    assert np.isfinite(logs).all() and (np.diff(logs) < 0).all()


def test_an_estimated_variance_gives_the_f_tail_when_every_centre_is_a_candidate():
    heights = np.array([1.0, 3.0, 10.0, 1000.0])
    logs = length_law(1, 3).studentised(8).log_pvalues(heights)
    np.testing.assert_allclose(logs, stats.f.logsf(heights**2 / 3, 3, 8), atol=0.05)


def test_a_stationary_matrix_has_the_law_of_its_autocovariances():
    xi = 0.5 ** np.arange(20)
    by_matrix, by_lags = length_law(10, 2, 7 * toeplitz(xi)), length_law(10, 2, xi)
    assert by_matrix.log_pvalues(3.0) == pytest.approx(by_lags.log_pvalues(3.0), abs=1e-6)
