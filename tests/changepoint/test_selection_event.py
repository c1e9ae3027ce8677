import json
from pathlib import Path

import numpy as np
import pytest
from scipy.linalg import toeplitz
from scipy.stats import kstest

from markov_cpsi import ar1_autocovariance, simulate_series
from markov_cpsi.changepoint.mosum.aggregation import choose_aggregation
from markov_cpsi.changepoint.mosum.candidates import find_candidates
from markov_cpsi.changepoint.mosum.cusum import cusum_weights, prefix_sums
from markov_cpsi.changepoint.scan.selection_event import selection_event

REFERENCE = json.loads((Path(__file__).parent / "selective_scan.json").read_text())
WHITE = np.ones(1)
AGGREGATIONS = {
    "l2": ("l2", None),
    "max": ("max", None),
    "sum": ("sum", None),
    "top_k": ("top_k", 2),
    "double_cusum": ("double_cusum", None),
    "falling weights": ([3, 2, 0.5], None),
    "rising weights": ([1, 3, 0.5], None),
    "mixed rows": ([[2, -1, 0.5], [0.5, 1, 1], [-1, 4, 0]], None),
}


def choose(name, n_channels):
    given, k = AGGREGATIONS[name]
    return choose_aggregation(given, n_channels, k)


def standardise(y, sigma, aggregation):
    if aggregation.weights is None:
        return np.linalg.solve(np.linalg.cholesky(sigma), y.T).T, np.eye(len(sigma))
    sd = np.sqrt(np.diag(sigma))
    return y / sd, sigma / np.outer(sd, sd)


def plain_scan(y, h, aggregation):
    windows = np.lib.stride_tricks.sliding_window_view(y, 2 * h, axis=0)
    cusums = np.einsum("kr,tir->tki", cusum_weights(h), windows)
    return h + np.flatnonzero(aggregation(cusums).argmax(axis=1) == h - 1), cusums[:, h - 1]


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize(
    ("case", "expected"), [(case, each) for case in REFERENCE for each in case["expected"]]
)
def test_matches_the_brute_force_reference(case, expected, dense):
    sigma, h = np.array(case["sigma"]), case["h"]
    aggregation = choose_aggregation(expected["aggregation"], len(sigma), expected["k"])
    y, correlation = standardise(np.array(case["y"]), sigma, aggregation)
    xi = case["xi_ar1"] ** np.arange(len(y))
    xi, prefix = toeplitz(xi) if dense else xi, prefix_sums(y)
    found = np.array(expected["candidates"])
    given = found if expected["conditioning"] == "set" else None
    events = [selection_event(prefix, t, h, aggregation, correlation, xi, given) for t in found]
    assert [e.statistic for e in events] == pytest.approx(expected["statistics"], abs=1e-9)
    assert np.exp([e.log_pvalue() for e in events]) == pytest.approx(expected["pvalues"], abs=1e-6)


@pytest.mark.parametrize("name", AGGREGATIONS)
@pytest.mark.parametrize("seed", range(4))
def test_region_is_where_a_plain_rescan_selects_the_same(name, seed):
    rng = np.random.default_rng(seed)
    n_rows, h, n_channels = 36, int(rng.integers(1, 6)), int(rng.choice([3, 4, 20]))
    factor = rng.standard_normal((n_channels, n_channels + 2))
    scale = rng.uniform(0.5, 2, n_rows) if seed % 2 else np.ones(n_rows)
    dense = toeplitz(np.r_[1, rng.uniform(-0.3, 0.3), 0.15, np.zeros(n_rows - 3)])
    dense *= np.outer(scale, scale)
    series = simulate_series(n_rows, [18], 2, sigma=factor @ factor.T, xi=dense, rng=rng)
    aggregation, xi = choose(name, n_channels), dense if seed % 2 else dense[0, :3]
    y, correlation = standardise(series.y, series.sigma, aggregation)
    found, centres = plain_scan(y, h, aggregation)
    for t in found[:4]:
        delta, contrast = aggregation.direction(centres[t - h]), np.zeros(n_rows)
        contrast[t - h : t + h] = cusum_weights(h)[h - 1]
        variance = (contrast @ dense @ contrast) * (delta @ correlation @ delta)
        move = np.outer(dense @ contrast, correlation @ delta) / variance
        for given in (None, found):
            event = selection_event(prefix_sums(y), t, h, aggregation, correlation, xi, given)
            assert event.sd**2 == pytest.approx(variance)
            ends = event.region[np.isfinite(event.region) & (event.region > 1e-6)]
            trials = np.r_[ends * (1 - 1e-7), ends * (1 + 1e-7), event.statistic]
            for x in np.r_[trials, event.statistic * rng.exponential(1.5, 12)]:
                again, moved = plain_scan(y + (x - event.statistic) * move, h, aggregation)
                same = t in again if given is None else np.array_equal(again, found)
                same &= np.allclose(aggregation.direction(moved[t - h]), delta)
                assert same == np.searchsorted(event.region.ravel(), x) % 2, (t, x, event.region)


@pytest.mark.parametrize("name", ["l2", "top_k", "double_cusum", "rising weights"])
def test_null_pvalues_are_uniform_under_both_kinds_of_correlation(name):
    sigma, xi = toeplitz([1, 0.6, -0.1]) * np.outer([1, 5, 2], [1, 5, 2]), ar1_autocovariance(0.6)
    aggregation = choose(name, 3)
    y, correlation = standardise(
        simulate_series(6000, sigma=sigma, xi=xi, rng=1).y, sigma, aggregation
    )
    prefix = prefix_sums(y)
    found = find_candidates(prefix, 6, aggregation)[0]
    for given in (None, found):
        events = [selection_event(prefix, t, 6, aggregation, correlation, xi, given) for t in found]
        assert kstest(np.exp([e.log_pvalue() for e in events]), "uniform").pvalue > 0.005


@pytest.mark.parametrize("name", ["l2", "sum"])
def test_intervals_cover_the_tested_contrast(name):
    changes, aggregation = np.arange(20, 4000, 20), choose(name, 3)
    jumps = np.outer((-1.0) ** np.arange(len(changes)), [1.5, -1, 0])
    series = simulate_series(4000, changes, jumps, rng=2)
    prefix, means, covered = prefix_sums(series.y), plain_scan(series.mean, 6, aggregation)[1], []
    for t in find_candidates(prefix, 6, aggregation)[0]:
        event = selection_event(prefix, t, 6, aggregation, None, WHITE)
        low, high = event.confidence_interval(0.8)
        covered.append(low <= event.direction @ means[t - 6] <= high)
    assert np.mean(covered) == pytest.approx(0.8, abs=3 * np.sqrt(0.16 / len(covered)))


@pytest.mark.parametrize("name", AGGREGATIONS)
@pytest.mark.parametrize("jump", [40, 1e6])
def test_a_huge_jump_has_a_finite_log_pvalue(name, jump):
    prefix = prefix_sums(simulate_series(60, [30], [jump, 0.7 * jump, 0.3 * jump], rng=0).y)
    event = selection_event(prefix, 30, 10, choose(name, 3), None, WHITE)
    assert -np.inf < event.log_pvalue() < -100


@pytest.mark.parametrize("name", ["l2", "max", "sum", "double_cusum"])
@pytest.mark.parametrize("whole_set", [False, True])
def test_ties_in_counts_raise_no_false_alarms(name, whole_set):
    prefix = prefix_sums(np.random.default_rng(0).poisson(4, (5000, 3)) / 2)
    aggregation = choose(name, 3)
    found = find_candidates(prefix, 5, aggregation)[0]
    given = found if whole_set else None
    events = [selection_event(prefix, t, 5, aggregation, None, WHITE, given) for t in found]
    pvalues = np.exp([event.log_pvalue() for event in events])
    assert pvalues.min() > 1e-5
    assert np.mean(pvalues <= 0.05) < 0.05 + 3 * np.sqrt(0.0475 / len(found))


@pytest.mark.parametrize("name", ["l2", "max", "double_cusum"])
@pytest.mark.parametrize("given", [None, np.array([22])])
def test_a_noiseless_step_beside_constant_channels_is_significant(name, given):
    y = np.outer(np.arange(35) >= 22, [5.0, 0, 0])
    event = selection_event(prefix_sums(y), 22, 8, choose(name, 3), None, WHITE, given)
    assert event.log_pvalue() < np.log(1e-6)


@pytest.mark.parametrize("name", ["l2", "max", "sum", "double_cusum"])
def test_a_distant_level_does_not_disturb_the_region(name):
    y, aggregation = simulate_series(400, n_channels=3, rng=0).y, choose(name, 3)
    plain, shifted = prefix_sums(y), prefix_sums(y + 1e7 * (np.arange(400)[:, None] < 100))
    for t in find_candidates(plain[:100], 5, aggregation)[0]:
        one, other = (selection_event(p, t, 5, aggregation, None, WHITE) for p in (plain, shifted))
        assert other.region == pytest.approx(one.region, rel=1e-4)


@pytest.mark.parametrize("name", ["l2", "max"])
@pytest.mark.parametrize("whole_set", [False, True])
def test_with_an_estimated_variance_a_larger_jump_is_more_significant(name, whole_set):
    aggregation, log_pvalues = choose(name, 2), []
    for jump in (10, 40, 1000):
        prefix = prefix_sums(simulate_series(200, [100], [jump, jump / 2], rng=0).y)
        given = find_candidates(prefix, 20, aggregation)[0] if whole_set else None
        event = selection_event(prefix, 100, 20, aggregation, None, WHITE, given)
        log_pvalues.append(event.log_pvalue(df=30))
    assert np.log(1e-4) > log_pvalues[0] > log_pvalues[1] > log_pvalues[2] > -np.inf
