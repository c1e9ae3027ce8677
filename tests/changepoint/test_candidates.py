"""The CUSUM, the aggregations and the compiled scan, against their definitions."""

import numpy as np
import pytest

from markov_cpsi.changepoint.mosum.aggregation import choose_aggregation
from markov_cpsi.changepoint.mosum.candidates import find_candidates
from markov_cpsi.changepoint.mosum.cusum import (
    centre_cusums,
    cusum_weights,
    prefix_sums,
    window_cusums,
)
from markov_cpsi.changepoint.noise.partial_sums import WindowNoise

OWN_WEIGHTS = [[1.0, 0.5, -0.4], [0.2, 0.9, 0.0]]
SCORES = [("l2", None), ("max", None), ("sum", None), ("top_k", 2), ("double_cusum", None)]
SCORES.append((OWN_WEIGHTS, None))


def slow_cusums(window):
    n, k = len(window), np.arange(1, len(window))[:, None]
    before = np.cumsum(window, axis=0)[:-1] / k
    after = np.cumsum(window[::-1], axis=0)[-2::-1] / (n - k)
    return np.sqrt(k * (n - k) / n) * (before - after)


def slow_scores(s, name, k):
    ranked, n = np.sort(np.abs(s))[:, ::-1], s.shape[1]
    if name == "l2":
        return np.linalg.norm(s, axis=1)
    if name == "double_cusum":
        rows = [
            np.sqrt(m * (2 * n - m) / (2 * n))
            * (ranked[:, :m].mean(axis=1) - ranked[:, m:].sum(axis=1) / (2 * n - m))
            for m in range(1, n + 1)
        ]
        return np.max(rows, axis=0)
    if isinstance(name, list):
        return np.max([ranked[:, :3] @ row for row in name], axis=0)
    return ranked[:, : {"max": 1, "sum": n, "top_k": k}[name]].sum(axis=1)


def assert_matches_the_definition(y, h, name, k):
    expected = {}
    for t in range(h, len(y) - h + 1):
        scores = slow_scores(slow_cusums(y[t - h : t + h]), name, k)
        if scores.argmax() == h - 1:
            expected[t] = scores[h - 1]
    found, scores = find_candidates(prefix_sums(y), h, choose_aggregation(name, y.shape[1], k))
    assert found.tolist() == list(expected)
    np.testing.assert_allclose(scores, list(expected.values()), rtol=1e-9)
    return found


@pytest.mark.parametrize("h", [1, 2, 9])
def test_every_form_of_the_cusum_is_the_scaled_difference_of_means(h):
    y = np.random.default_rng(h).standard_normal((30, 3))
    prefix, expected = prefix_sums(y), slow_cusums(y[12 - h : 12 + h])
    np.testing.assert_allclose(cusum_weights(h) @ y[12 - h : 12 + h], expected)
    np.testing.assert_allclose(window_cusums(prefix, 12, h), expected)
    np.testing.assert_allclose(centre_cusums(prefix, h)[12 - h], expected[h - 1])


@pytest.mark.parametrize("xi", [[2.0], [1, 0.4], 0.8 ** np.arange(40), (-0.6) ** np.arange(5)])
def test_window_covariances_match_the_matrix_product(xi):
    splits, c = np.arange(1, 14), cusum_weights(7)
    matrix = np.pad(xi, (0, 14))[abs(np.subtract.outer(range(14), range(14)))]
    for given in (xi, matrix):
        covariances = WindowNoise(given, 7).covariance(splits[:, None], splits)
        np.testing.assert_allclose(covariances, c @ matrix @ c.T, atol=1e-12)


@pytest.mark.parametrize(("name", "k"), SCORES)
def test_a_score_is_its_direction_times_the_cusum_and_ignores_order_and_sign(name, k):
    rng = np.random.default_rng(0)
    s, score = rng.standard_normal((50, 6)), choose_aggregation(name, 6, k)
    np.testing.assert_allclose(score(s), slow_scores(s, name, k))
    np.testing.assert_allclose(score(s), np.sum(score.direction(s) * s, axis=1))
    np.testing.assert_allclose(
        3 * score(s), score(s[:, rng.permutation(6)] * rng.choice([-3, 3], 6))
    )


@pytest.mark.parametrize(("name", "k"), SCORES)
@pytest.mark.parametrize(("h", "n_channels"), [(1, 3), (3, 4), (16, 3), (17, 5), (40, 21)])
def test_candidates_match_the_definition(name, k, h, n_channels):
    y = np.random.default_rng(h).standard_normal((400, n_channels))
    y[150:, :2] += 2
    assert len(assert_matches_the_definition(y, h, name, k)) > 0


@pytest.mark.parametrize(("name", "k"), SCORES)
@pytest.mark.parametrize("seed", range(3))
def test_leaping_over_far_splits_loses_no_rival_on_bent_and_noisy_trends(name, k, seed):
    rng, rows = np.random.default_rng(seed), np.arange(1000.0)[:, None]
    y = rows * [1, -0.5, 0.02] + 0.05 * seed * rng.standard_normal((1000, 3))
    y[:, 2] += 0.1 * np.sin(rows[:, 0] / 40)
    y[rng.integers(300, 700), 1] += 1500  # Wins only as a far split.
    found = assert_matches_the_definition(y, 150, name, k)
    assert 200 < len(found) < 701


@pytest.mark.parametrize(("name", "k"), SCORES)
def test_flat_stretches_give_no_candidate(name, k):
    steps = np.repeat([[0.1, 7, 0], [0.7, 7, -3], [1e6 / 3, 7, 0.3]], 500, axis=0)
    found, _ = find_candidates(prefix_sums(steps), 30, choose_aggregation(name, 3, k))
    assert found.tolist() == [500, 1000]


def test_scale_and_floor_act_on_the_scores():
    y, scale = np.random.default_rng(0).standard_normal((3000, 2)), np.array([2.0, 0.5])
    length = choose_aggregation("l2", 2)
    found, scores = find_candidates(prefix_sums(y * scale), 10, length)
    high, _ = find_candidates(prefix_sums(y), 10, length, scale, floor=4.0)
    assert 0 < len(high) < len(found) and high.tolist() == found[scores >= 4].tolist()


def test_a_stride_keeps_the_candidates_that_are_well_above_the_floor():
    y = np.random.default_rng(0).standard_normal((3000, 1)) + np.arange(3000)[:, None] // 500 * 3
    prefix, length = prefix_sums(y), choose_aggregation("l2", 1)
    found, _ = find_candidates(prefix, 40, length, floor=5.0)
    assert len(found) >= 5
    assert np.array_equal(find_candidates(prefix, 40, length, floor=5.0, stride=5)[0], found)
