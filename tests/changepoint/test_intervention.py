"""intervention_test against a plain regression, and on the labels that users give."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import markov_cpsi as mc

DAYS = pd.date_range("2024-01-01", periods=120)


def stepped(seed=0):
    return np.random.default_rng(seed).standard_normal(120) + 2 * (np.arange(120) >= 60)


def test_in_flat_white_noise_it_is_the_two_sample_test():
    y = stepped()
    test = mc.intervention_test(y, 60, trend=False, period=None, noise="white")
    plain = stats.ttest_ind(y[60:], y[:60])
    assert test.jump == pytest.approx(y[60:].mean() - y[:60].mean())
    assert test.confidence_interval() == pytest.approx(plain.confidence_interval(), rel=0.01)


@pytest.mark.parametrize(
    ("index", "at"),
    [
        (pd.RangeIndex(120), "60"),
        (DAYS, 60),
        (DAYS, "2024-03-01"),
        (DAYS, pd.Timestamp("2024-02-29 12:00")),
        (DAYS.tz_localize("Europe/Rome"), "2024-03-01"),
        (pd.Index(DAYS.date), "2024-03-01"),
        (pd.period_range("2000-01", periods=120, freq="M"), "2005-01"),
        (pd.RangeIndex(1900, 2020), 1960),
        (pd.RangeIndex(1900, 2020), "1960"),
        (pd.Index([f"lot {i}" for i in range(120)]), "lot 60"),
    ],
)
def test_the_date_is_a_position_or_a_label(index, at):
    assert mc.intervention_test(pd.Series(stepped(), index), at).position == 60


@pytest.mark.parametrize(
    ("index", "at", "message"),
    [
        (DAYS, "1999-01-01", "a label from 2024-01-01 to 2024-04-29"),
        (DAYS, "spring", "not 'spring'"),
        (DAYS, 500, "a position from 0 to 119"),
        (DAYS, 1, "at least 3 values on each side"),
        (pd.RangeIndex(1, 121), 60, 'both a position and a label of y. Pass "60"'),
    ],
)
def test_a_date_that_cannot_be_used_is_refused(index, at, message):
    with pytest.raises(ValueError, match=message):
        mc.intervention_test(pd.Series(stepped(), index), at)


def test_a_covariate_that_is_the_step_itself_is_refused():
    with pytest.raises(ValueError, match="covariates step at the very time"):
        mc.intervention_test(stepped(), 60, covariates=5.0 * (np.arange(120) < 60))


def test_channels_are_named_adjusted_and_stay_text():
    quiet = np.random.default_rng(1).standard_normal(120)
    test = mc.intervention_test(
        pd.DataFrame({"quiet": quiet, "<b>$x_$": stepped(), "flat": 1.0}), 60
    )
    assert test.pvalue == pytest.approx(2 * mc.intervention_test(stepped(), 60).pvalue)
    assert "<b>$x_$" in test.finding() and "<b>" not in test._repr_html_()
    assert test.to_frame().loc["flat"].isna().all()
    assert json.loads(json.dumps(test.to_dict(), allow_nan=False))["position"] == 60
    test.plot().figure.canvas.draw()


def test_the_level_holds_under_trend_season_and_memory():
    t, xi = np.arange(100), mc.ar1_autocovariance(0.7)
    background = 0.03 * t + 2 * np.sin(np.pi * t / 6)
    draws = (mc.simulate_series(100, xi=xi, rng=seed).y[:, 0] + background for seed in range(300))
    assert np.mean([mc.intervention_test(y, 50).pvalue < 0.05 for y in draws]) <= 0.07
