"""The parts of detect_changes, against slow and independent versions."""

import numpy as np
import pytest
from scipy import linalg, signal, stats

import markov_cpsi as mc
from markov_cpsi.changepoint.data.outliers import far_from_median
from markov_cpsi.changepoint.data.panel import Panel
from markov_cpsi.changepoint.detect.estimate import estimate_noise
from markov_cpsi.changepoint.detect.evidence import log_weighted_chi2_tail
from markov_cpsi.changepoint.detect.jumps import measure_jumps
from markov_cpsi.changepoint.detect.location import split_profile
from markov_cpsi.changepoint.noise.autoregression import autocovariances, burg, fit_noise, levinson
from markov_cpsi.changepoint.noise.partial_sums import WindowNoise


def ar2_panel(seed, shape=(2, 300)):
    shocks = np.random.default_rng(seed).standard_normal(shape)
    return Panel(signal.lfilter([1], [1, -0.5, -0.3], shocks), np.full(shape[0], 1e-12))


@pytest.mark.parametrize("seed", range(5))
def test_reflections_are_the_partial_autocorrelations(seed):
    reflections = np.random.default_rng(seed).uniform(-0.8, 0.8, 4)
    gamma = autocovariances(reflections, 2.0, 8)
    partial = [linalg.solve_toeplitz(gamma[:p], gamma[1 : p + 1])[-1] for p in range(1, 8)]
    np.testing.assert_allclose(partial, [*reflections, 0, 0, 0], atol=1e-9)
    np.testing.assert_allclose(levinson(gamma[:5]), reflections)


@pytest.mark.parametrize("bounds", [[0, 300], [0, 120, 122, 300]])
def test_the_deviance_is_that_of_independent_gaussian_segments(bounds):
    x = ar2_panel(0).channels[0]
    reflections, variance, deviance = burg(x.copy(), np.array(bounds))
    gamma = np.pad(autocovariances(reflections, variance, 300), (0, 300))
    log_likelihood = sum(
        stats.multivariate_normal(cov=linalg.toeplitz(gamma[: len(part)])).logpdf(part)
        for part in np.split(x, bounds[1:-1])
    )
    assert deviance + 300 * (1 + np.log(2 * np.pi)) == pytest.approx(-2 * log_likelihood)


@pytest.mark.parametrize(("before", "after"), [(1, 1), (5, 5), (3, 140), (150, 150)])
def test_contrast_variances_are_quadratic_forms(before, after):
    noise = fit_noise(ar2_panel(1))
    variances, _ = noise.contrast_variances(np.full((2, 1), before), np.full((2, 1), after))
    contrast = np.repeat([-1 / before, 1 / after], [before, after])
    for i in range(2):
        xi = linalg.toeplitz(np.pad(noise.autocovariances(i, 300), (0, 300))[: len(contrast)])
        assert variances[i, 0] == pytest.approx(contrast @ xi @ contrast)


def test_jumps_and_profiles_skip_gaps():
    panel = ar2_panel(2)
    panel.channels[np.random.default_rng(0).random((2, 300)) < 0.2] = np.nan
    x, rows = panel.channels, np.array([[10], [90], [250]])
    jumps = measure_jumps(panel, fit_noise(panel), *rows)
    sizes = np.nanmean(x[:, 90:250], axis=1) - np.nanmean(x[:, 10:90], axis=1)
    np.testing.assert_allclose(jumps.sizes[:, 0], sizes)
    a, b = (np.isfinite(part).sum(axis=1) for part in (x[:, 10:90], x[:, 90:250]))
    weights = np.array([1.0, 3.0])
    expected = weights @ (sizes**2 * a * b / (a + b))
    assert split_profile(x, weights, 10, 250)[80] == pytest.approx(expected)


@pytest.mark.parametrize("n", [2, 16, 300])
def test_the_saddlepoint_matches_the_chi_square_tail(n):
    tails = np.array([1e-2, 1e-6, 1e-40])
    approximate = log_weighted_chi2_tail(stats.chi2.isf(tails, n), np.ones(n))
    np.testing.assert_allclose(approximate, np.log(tails), atol=0.1)


def test_the_saddlepoint_matches_a_simulated_weighted_sum():
    weights = np.array([4.0, 1.0, 0.5, 0.3, 0.2])
    totals = np.random.default_rng(0).chisquare(1, (200_000, 5)) @ weights
    tail = log_weighted_chi2_tail(np.quantile(totals, [0.99]), weights)
    assert np.exp(tail[0]) == pytest.approx(0.01, rel=0.1)


def test_outliers_are_far_from_the_running_median():
    x = np.random.default_rng(0).standard_t(1, 500)
    medians = np.median(np.lib.stride_tricks.sliding_window_view(x, 9), axis=1)
    expected = np.flatnonzero(np.abs(x - np.pad(medians, 4, "edge")) > 5)
    assert far_from_median(x, 5.0).tolist() == expected.tolist()


@pytest.mark.parametrize("correlation", [0.0, 0.7])
def test_the_estimated_noise_gives_the_true_cusum_covariance_despite_changes(correlation):
    scales, xi = np.array([1.0, 10.0, 0.1]), mc.ar1_autocovariance(0.6)
    sigma = np.outer(scales, scales) * (correlation + (1 - correlation) * np.eye(3))
    jumps = [[5, 0, 0], [0, -50, 0.5]]
    y = mc.simulate_series(20_000, [5000, 12_000], jumps, sigma=sigma, xi=xi, rng=0).y
    fitted_sigma, fitted_xi, df = estimate_noise(y).matrix_normal(20)
    fitted = fitted_sigma * WindowNoise(fitted_xi, 20).variance / WindowNoise(xi, 20).variance
    np.testing.assert_allclose((fitted - sigma) / np.outer(scales, scales), 0, atol=0.12)
    assert df > 1000
