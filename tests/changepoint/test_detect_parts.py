"""The parts of detect_changes, against slow and independent versions."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import linalg, signal, stats

import markov_cpsi as mc
from markov_cpsi.changepoint.data.cleaned import CleanedTable, fill_gaps
from markov_cpsi.changepoint.data.outliers import lonely_rows
from markov_cpsi.changepoint.data.series import as_series
from markov_cpsi.changepoint.detect.background import N_PHASES
from markov_cpsi.changepoint.detect.channels import slow_factors
from markov_cpsi.changepoint.detect.estimate import estimate_noise
from markov_cpsi.changepoint.detect.evidence import (
    Candidate,
    excess,
    gaussian_gain,
    restored_kurtosis,
    shock_gain,
)
from markov_cpsi.changepoint.detect.kinds import LEVEL, SLOPE, split_gains
from markov_cpsi.changepoint.detect.location import Profile, joint_profile
from markov_cpsi.changepoint.detect.model import (
    Channel,
    fit_mean,
    fit_model,
    growth_rate,
    straight_fit,
)
from markov_cpsi.changepoint.detect.proposals import mosum_proposals
from markov_cpsi.changepoint.detect.season import Season, with_seasons
from markov_cpsi.changepoint.detect.variance import variance_gains
from markov_cpsi.changepoint.noise.autoregression import Arma, autocovariances, whiten
from markov_cpsi.changepoint.noise.fitting import fit_noise
from markov_cpsi.changepoint.noise.partial_sums import WindowNoise

NOISES = [
    Arma(np.zeros(1), 0.0, 1.0),
    Arma(np.array([0.5, -0.3, 0.2]), 0.0, 1.0),
    Arma(np.array([0.95]), 0.8, 1.0),
]


def covariance(noise, n):
    return linalg.toeplitz(np.pad(autocovariances(*noise, n), (0, n))[:n])


def uneven_channel(rng, n):
    """A channel with gaps, unequal weights and two covariates."""
    times = np.cumsum(rng.choice([1, 1, 1, 4], n)).astype(np.int32)
    channel = Channel.of(rng.standard_normal(n), times)
    weights = rng.uniform(0.2, 3, n).astype(np.float32)
    return replace(channel, weights=weights, covariates=rng.standard_normal((2, times[-1] + 1)))


def change_column(times, position, kind):
    after = np.maximum(times - times[position - 1], 0)
    return after > 0 if kind == LEVEL else after


def dense_regression(c, columns, noise):
    factor = linalg.cholesky(covariance(noise, len(c.x)), lower=True)
    table = np.column_stack([*columns, c.x]).astype(float)
    white = linalg.solve_triangular(factor, table, lower=True) * np.sqrt(c.weights)[:, None]
    beta, squares, *_ = np.linalg.lstsq(white[:, :-1], white[:, -1])
    return beta, squares.item(), np.diag(np.linalg.inv(white[:, :-1].T @ white[:, :-1]))


@pytest.mark.parametrize("noise", NOISES)
def test_autocovariances_are_those_of_the_filter(noise):
    gamma = np.pad(autocovariances(*noise, 30), (0, 30))
    ar = noise.reflections
    if len(ar) > 1:
        partial = [linalg.solve_toeplitz(gamma[:p], gamma[1 : p + 1])[-1] for p in range(1, 6)]
        np.testing.assert_allclose(partial, [*ar, 0, 0], atol=1e-9)
        ar = linalg.solve_toeplitz(gamma[:3], gamma[1:4])
    response = signal.lfilter([1, -noise.ma], [1, *-ar], np.eye(1, 2000)[0])
    expected = [response[k:] @ response[: 2000 - k] for k in range(20)]
    np.testing.assert_allclose(gamma[:20], expected, atol=1e-7)


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("seed", range(3))
def test_the_sparse_regression_is_the_dense_one(noise, seed):
    rng = np.random.default_rng(seed)
    c = replace(uneven_channel(rng, 700), degrees=(3, 3))  # More than one chunk.
    positions = np.sort(rng.choice(np.arange(5, 695, 5), 8, replace=False))[[0, 0, *range(1, 8)]]
    kinds = np.array([LEVEL, SLOPE, *rng.choice([LEVEL, SLOPE], 7)])
    changes = [change_column(c.times, *change) for change in zip(positions, kinds, strict=True)]
    trend = np.vander(c.times / c.times[-1], 4).T
    beta, squares, variances = dense_regression(
        c, [*changes, *trend, *c.covariates[:, c.times]], noise
    )
    fit = fit_mean(c, positions, kinds, noise)
    np.testing.assert_allclose(fit.sizes, beta[:9], rtol=1e-4, atol=1e-6)
    np.testing.assert_allclose(fit.variances, variances[:9] * squares / 700, rtol=1e-4)
    fitted = np.column_stack([*changes, *trend, *c.covariates[:, c.times]]) @ beta
    np.testing.assert_allclose(fit.residuals(), c.x - fitted, atol=1e-4)


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("rate", "degree"), [(-6.0, 1), (0.01, 1), (3.0, 1), (-4.0, 4)])
def test_an_exponential_trend_under_crowded_steps_is_the_dense_regression(noise, rate, degree):
    c = uneven_channel(np.random.default_rng(0), 1100)
    c = replace(c, degrees=(degree, degree), rate=rate)
    positions, s = np.arange(4, 1095, 11), (c.times - c.times[0]) / np.ptp(c.times)
    columns = [
        *(c.times >= c.times[positions, None]),
        *(np.expm1(rate * s) ** d for d in range(degree + 1)),
        *c.covariates[:, c.times],
    ]
    fit = fit_mean(c, positions, np.full(len(positions), LEVEL), noise)
    fitted = np.column_stack(columns) @ dense_regression(c, columns, noise)[0]
    np.testing.assert_allclose(fit.residuals(), c.x - fitted, atol=1e-4)


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("dropped", [0, 5])
def test_seasons_written_by_chunks_are_the_dense_regression(noise, dropped):
    c = replace(uneven_channel(np.random.default_rng(0), 1100), degrees=(0, 0))
    t, none = c.times, np.empty(0, int)
    phases = (t - (t[0] + t[-1]) // 2) % 16
    columns = [
        t**0,
        *c.covariates[:, t],
        (phases >= 2) & (phases < 7),
        (phases >= 7) & (phases < 8),
    ]
    columns += [wave(2 * np.pi * j * t / 52.18) for j in (1, 2, 19) for wave in (np.cos, np.sin)]
    columns += [np.cos(np.pi * t), np.cos(np.pi * t / 3), np.sin(np.pi * t / 3)]
    for season in (
        Season(52.18, np.array([1, 2, 19]), none),
        Season(16.0, none, np.array([2, 7, 8]) * N_PHASES // 16),
        Season(6.0, np.array([1, 3]), none),
    ):
        c = with_seasons(c, season)
    # Outliers at an end must not move the edges.
    c = replace(c, x=c.x[dropped:], times=c.times[dropped:], weights=c.weights[dropped:])
    columns = np.array(columns)[:, dropped:]
    fitted = columns.T @ dense_regression(c, columns, noise)[0]
    np.testing.assert_allclose(fit_mean(c, none, none, noise).residuals(), c.x - fitted, atol=1e-4)


@pytest.mark.parametrize("rate", [-15, -1, 0.3, 7])
@pytest.mark.parametrize("n", [30, 5000])
def test_the_rate_of_an_exact_exponential_is_recovered(rate, n):
    x = np.exp(rate * np.linspace(0, 1, n) - max(rate, 0))
    assert growth_rate(straight_fit(Channel.of(x))) == pytest.approx(rate, abs=1e-3)


@pytest.mark.parametrize("noise", NOISES)
def test_whitening_by_blocks_is_the_inverse_of_the_cholesky_factor(noise):
    x = np.random.default_rng(0).standard_normal(2050)
    factor = linalg.cholesky(covariance(noise, len(x)), lower=True)
    expected = linalg.solve_triangular(factor, x, lower=True)
    np.testing.assert_allclose(whiten(x, *noise[:2]), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_skipping_low_windows_leaves_the_mosum_peaks_as_they_are(seed):
    rng = np.random.default_rng(seed)
    even = Channel.of(rng.standard_normal(900) + rng.standard_normal(18).repeat(50))
    weights = np.ones(900, np.float32)
    weights[0] = np.nextafter(weights[0], 2)  # Unequal weights turn the skipping off.
    peaks = [mosum_proposals(straight_fit(c)) for c in (even, replace(even, weights=weights))]
    assert len(peaks[0]) > 3 and peaks[0].tolist() == peaks[1].tolist()


@pytest.mark.parametrize("seed", range(20))
def test_a_joint_profile_is_the_sum_on_the_shared_rows(seed):
    rng = np.random.default_rng(seed)
    rows = [start + np.arange(rng.integers(1, 15)) for start in rng.integers(0, 12, 2)]
    a, b = (Profile(own, own, rng.exponential(size=len(own)), LEVEL, -5.0) for own in rows)
    shared, mine, theirs = np.intersect1d(a.rows, b.rows, return_indices=True)
    total, (joint, cost) = a.deviances[mine] + b.deviances[theirs], joint_profile(a, b)
    assert joint.rows.tolist() == shared.tolist() and cost == total.min(initial=np.inf)
    np.testing.assert_allclose(joint.deviances + cost, total)


@pytest.mark.parametrize("seed", range(10))
def test_gaps_are_filled_as_numpy_interpolates(seed):
    rng = np.random.default_rng(seed)
    times = np.sort(rng.choice(40, rng.integers(1, 41), replace=False)).astype(np.int32)
    x = rng.standard_normal(len(times))
    np.testing.assert_allclose(fill_gaps(x, times, 40), np.interp(np.arange(40), times, x))


def test_the_gains_of_a_variance_are_those_of_the_normal_likelihood():
    z = np.random.default_rng(0).standard_normal(50) * np.repeat([1, 3], 25)

    def deviance(part):
        return -2 * stats.norm.logpdf(part, scale=np.sqrt(np.mean(part**2))).sum()

    expected = [deviance(z) - deviance(z[:a]) - deviance(z[a:]) for a in range(2, 49)]
    np.testing.assert_allclose(variance_gains(np.abs(z)), expected, atol=1e-5)


def test_one_module_alone_knows_the_kinds_beyond_steps():
    sources = Path(mc.__file__).parent.rglob("*.py")
    naming = [path.name for path in sources if re.search(r"\bSLOPE\b", path.read_text("utf-8"))]
    assert naming == ["kinds.py"]


@pytest.mark.parametrize("kind", [LEVEL, SLOPE, LEVEL | SLOPE])
@pytest.mark.parametrize("phi", [0.0, 0.6, 0.99])
@pytest.mark.parametrize("sloped", [True, False])
def test_a_gain_is_the_difference_of_two_regressions(kind, phi, sloped):
    c, noise = uneven_channel(np.random.default_rng(0), 60), Arma(np.array([phi]), 0.0, 1.0)
    gains = split_gains(c.x, c.times, c.weights, phi, sloped, kind)
    line = [c.times**0, c.times][: 1 + sloped]
    for t in (3, 25, 57):
        new = [change_column(c.times, t, part) for part in (LEVEL, SLOPE) if part & kind]
        saved = dense_regression(c, line, noise)[1] - dense_regression(c, line + new, noise)[1]
        assert gains[t] == pytest.approx(saved, rel=1e-4)


@pytest.mark.parametrize(
    ("ar", "white", "penalty"), [([0.5, 0.3], 0, 2 * np.log(1500)), ([0.97], 3, 2)]
)
def test_the_deviance_is_the_gaussian_one(ar, white, penalty):
    rng = np.random.default_rng(1)
    x = signal.lfilter([1], [1, *-np.array(ar)], rng.standard_normal(1500))
    x += white * rng.standard_normal(1500)
    noise, deviance = fit_noise(x, np.ones(1500, np.float32), 0.0)
    factor = linalg.cholesky(covariance(noise, 1500), lower=True)
    squares = np.sum(linalg.solve_triangular(factor, x, lower=True) ** 2)
    assert deviance - penalty + 1500 == pytest.approx(2 * np.log(np.diag(factor)).sum() + squares)


@pytest.mark.parametrize("shape", [1, 10])
def test_the_corrected_gain_has_the_gamma_laws_tail(shape):
    z = (stats.gamma.isf(1e-8, shape) - shape) / np.sqrt(shape)
    assert gaussian_gain(z**2, 6 / shape) == pytest.approx(stats.norm.isf(1e-8) ** 2, rel=0.1)


def test_outliers_are_far_from_most_of_their_neighbours():
    x = np.random.default_rng(0).standard_t(1, 500)
    windows = np.pad(np.lib.stride_tricks.sliding_window_view(x, 5), ((2, 2), (0, 0)), "edge")
    expected = np.flatnonzero(np.median(np.abs(windows - x[:, None]), axis=1) > 5)
    assert lonely_rows(x, 5.0, 2).tolist() == expected.tolist()


@pytest.mark.parametrize("correlation", [0.0, 0.7])
def test_the_estimated_noise_gives_the_true_cusum_covariance_despite_changes(correlation):
    scales, xi = np.array([1.0, 10.0, 0.1]), mc.ar1_autocovariance(0.6)
    sigma = np.outer(scales, scales) * (correlation + (1 - correlation) * np.eye(3))
    jumps = [[5, 0, 0], [0, -50, 0.5]]
    y = mc.simulate_series(20_000, [5000, 12_000], jumps, sigma=sigma, xi=xi, rng=0).y
    fitted_sigma, fitted_xi, df = estimate_noise(CleanedTable(as_series(y)), 20)
    fitted = fitted_sigma * WindowNoise(fitted_xi, 20).variance / WindowNoise(xi, 20).variance
    np.testing.assert_allclose((fitted - sigma) / np.outer(scales, scales), 0, atol=0.12)
    assert df > 1000


def test_many_independent_slow_channels_have_no_slow_factor():
    shocks = np.random.default_rng(0).standard_normal((40, 100, 160))
    tables = signal.lfilter([1], [1, -0.9], shocks)[..., 100:]
    assert np.mean([len(slow_factors(list(table))) > 0 for table in tables]) <= 0.1


@pytest.mark.parametrize("nu", [4.5, 6, 12])
@pytest.mark.parametrize("shock", [40, 300])
def test_a_huge_shock_is_worth_the_normal_gain_that_is_as_rare_as_in_students_law(nu, shock):
    equally_rare = stats.norm.isf(stats.t.sf(shock * stats.t.std(nu), nu)) ** 2
    assert shock_gain(shock**2.0, 6 / (nu - 4)) == pytest.approx(equally_rare, rel=0.08)


def test_jumps_go_back_among_the_innovations_no_larger_than_normal_noise_reaches():
    z = stats.zscore(np.random.default_rng(0).laplace(size=5000))
    jumps = np.array([1.0, -3, 8, 50])
    whole = np.append(z, jumps.clip(max=np.sqrt(2 * np.log(len(z)))))
    restored = restored_kurtosis(stats.kurtosis(z), jumps**2, len(z))
    assert restored == pytest.approx(stats.kurtosis(whole), abs=0.01)
    assert restored > stats.kurtosis(z) + 0.02


def test_a_step_in_a_burst_is_not_discounted_again_for_the_tails():
    rng, rows = np.random.default_rng(0), np.arange(600)
    variances = np.where(abs(rows - 400) < 10, 9, 1)
    shocks = rng.standard_t(4, 600) * np.sqrt(variances)
    shocks[[200, 400]] = 100, 35
    channel = replace(Channel.of(shocks.cumsum()), weights=(9 / variances).astype(np.float32))

    def second_step(c):
        steps = ([200, 400], [200])
        fits = [fit_model(c, np.array(own), np.full(len(own), LEVEL)) for own in steps]
        return excess(*map(Candidate.of, fits))

    assert second_step(replace(channel, bursts=True)) > second_step(channel) + 5
