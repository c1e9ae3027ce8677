import numpy as np
import pandas as pd
import pytest
from scipy.linalg import toeplitz

from markov_cpsi import ar1_autocovariance, simulate_series
from markov_cpsi.changepoint.data.model import matrix_normal_noise
from markov_cpsi.changepoint.noise.covariances import check_sigma, check_xi

CHANNELS = pd.Index(["a", "b", "c"])
SIGMA = np.array([[1, 1.2, 0], [1.2, 4, -1], [0, -1, 9]])


@pytest.mark.parametrize(
    "xi",
    [
        [2.0],
        [1, 0.5],
        ar1_autocovariance(-0.9),
        [1, 0.6],
        toeplitz([1, 0.3, 0]) + np.diag([0, 1, 2]),
    ],
    ids=["white", "on the boundary", "longer than the series", "fits no circle", "dense"],
)
def test_noise_has_the_kronecker_covariance(xi):
    xi, rng = np.asarray(xi), np.random.default_rng(0)
    draws = [matrix_normal_noise(3, SIGMA, check_xi(xi, 3), rng).ravel() for _ in range(1500)]
    truth = np.kron(xi if xi.ndim == 2 else toeplitz(np.r_[xi, 0, 0][:3]), SIGMA)
    errors = np.sqrt((np.outer(np.diag(truth), np.diag(truth)) + truth**2) / 1500)
    assert (np.abs(np.cov(np.transpose(draws)) - truth) < 4 * errors).all()


def test_a_long_series_has_its_autocovariances():
    y = simulate_series(100_000, xi=ar1_autocovariance(0.8), rng=0).y[:, 0]
    sample = [np.mean(y[lag:] * y[: len(y) - lag]) for lag in range(5)]
    assert sample == pytest.approx(0.8 ** np.arange(5), abs=0.03)


@pytest.mark.parametrize(
    ("arguments", "last_row"),
    [
        ({}, [0]),
        ({"change_points": 5, "jumps": 2}, [2]),
        ({"change_points": [3, 6], "jumps": [2, -3]}, [-1]),
        ({"change_points": [5], "jumps": [2, 0, 1]}, [2, 0, 1]),
        ({"change_points": [3, 6], "jumps": [2, 0, 1], "sigma": SIGMA}, [4, 0, 2]),
        ({"change_points": [3, 6], "jumps": [2, 1], "n_channels": 3}, [3, 3, 3]),
        ({"change_points": [3, 6], "jumps": [[1, 0], [0, 2]]}, [1, 2]),
    ],
)
def test_forms_of_jumps(arguments, last_row):
    series = simulate_series(10, **arguments, rng=0)
    assert series.mean[-1].tolist() == last_row
    changes = 1 + np.flatnonzero(np.diff(series.mean, axis=0).any(axis=1))
    assert changes.tolist() == series.change_points
    assert np.array_equal(series, simulate_series(10, **arguments, rng=0).y)


def test_without_a_seed_each_series_is_new():
    assert not np.array_equal(simulate_series(5).y, simulate_series(5).y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"change_points": [5, 10]}, "no end marker"),
        ({"change_points": [6, 3]}, "must increase"),
        ({"change_points": [2.5]}, "whole number"),
        ({"change_points": [3, 6], "jumps": [1, 2], "n_channels": 2}, "row for each change"),
        ({"change_points": [3, 6], "jumps": [1, 2, 3]}, "each of the 2 changes"),
        ({"change_points": [3], "jumps": np.nan}, "finite"),
        ({"n_channels": 10**6}, "past the limit"),
    ],
)
def test_bad_simulations_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        simulate_series(10, **arguments)


def test_forms_of_sigma():
    assert np.array_equal(check_sigma(2, CHANNELS), 2 * np.eye(3))
    assert np.array_equal(check_sigma([1e-20, 1, 1e20], CHANNELS), np.diag([1e-20, 1, 1e20]))
    labelled = pd.DataFrame(SIGMA, CHANNELS, CHANNELS)
    assert np.array_equal(check_sigma(labelled.iloc[::-1, [1, 0, 2]], CHANNELS), SIGMA)
    assert np.array_equal(check_sigma(labelled, pd.RangeIndex(3)), SIGMA)
    assert np.array_equal(check_sigma(labelled, CHANNELS[:2]), SIGMA[:2, :2])
    assert np.diag(check_sigma(pd.Series({"c": 3, "a": 1, "b": 2}), CHANNELS)).tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("sigma", "message"),
    [
        ([1, 0, 1], "channel 'b' the variance 0"),
        (-1, "variance -1"),
        ([1, 2], r"shape \(2,\).*3 × 3"),
        ("identity", "real numbers"),
        ([1, np.inf, 1], r"sigma\[1\] is inf"),
        (np.linalg.cholesky(SIGMA), "not symmetric"),
        (toeplitz([1, 1.5, 0]), "channel 'a' and channel 'b' the correlation 1.5"),
        (toeplitz([1, 0.9, 0]), "channel 'c' has no positive variance left"),
        (np.ones((3, 3)), "channel 'b' has no positive variance left"),
        (pd.Series({"a": 1, "b": 1, "x": 1}), "none for channel 'c'"),
    ],
)
def test_bad_sigma_is_named(sigma, message):
    with pytest.raises(ValueError, match=message):
        check_sigma(sigma, CHANNELS)


@pytest.mark.parametrize(
    ("xi", "message"),
    [
        ([0.5, 1], "lag 1"),
        ([0, 0], "variance 0"),
        ([], "shape"),
        (np.ones(20), "no 2 consecutive rows"),
        (np.eye(19), "20 × 20"),
        (np.ones((20, 20)), "row 1 has no positive variance left"),
        (np.broadcast_to(1.0, (10**6, 10**6)), "autocovariances from lag 0 instead"),
    ],
)
def test_bad_xi_is_named(xi, message):
    with pytest.raises(ValueError, match=message):
        check_xi(xi, 20)


def test_autocovariances_are_accepted_just_when_positive_definite():
    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(200):
        xi, n_rows = np.r_[1, rng.uniform(-0.6, 0.6, 3)], int(rng.integers(2, 12))
        possible = np.linalg.eigvalsh(toeplitz(np.pad(xi, (0, n_rows))[:n_rows]))[0] > 0
        verdicts.add(possible)
        if possible:
            assert np.array_equal(check_xi(xi, n_rows), xi[:n_rows])
        else:
            with pytest.raises(ValueError, match="not positive definite"):
                check_xi(xi, n_rows)
    assert len(verdicts) == 2


@pytest.mark.parametrize(("n_channels", "changes"), [(1, []), (3, [20, 40]), (50, [20])])
def test_the_plot_marks_the_true_changes(n_channels, changes):
    ax = simulate_series(60, changes, n_channels=n_channels, rng=0).plot()
    assert [line[0, 0] for line in ax.collections[-1].get_segments()] == changes
