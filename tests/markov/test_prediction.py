"""The prior, scores and forecasts, against enumeration, SciPy and numerical derivatives."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy import stats

import markov_cpsi as mc

TEXT = "".join(np.random.default_rng(0).choice(list("abc"), 60, p=[0.6, 0.3, 0.1]))


def smoothed(order, prior):
    words = Counter(TEXT[i : i + order + 1] for i in range(len(TEXT) - order))

    def chance(past, state):
        history = past[len(past) - order :]
        return (words[history + state] + prior) / sum(words[history + z] + prior for z in "abc")

    return chance


@pytest.mark.parametrize("order", [0, 1, 2, 3])
def test_scores_and_predictions_match_enumeration(order):
    fit, chance, new = mc.fit_chain(TEXT, order=order, prior=0.3), smoothed(order, 0.3), "cccabcca"
    assert np.isclose(fit.score(new), sum(np.log(chance(new[:i], new[i])) for i in range(order, 8)))
    assert np.isclose(fit.score(TEXT), fit.log_likelihood)
    law = Counter()
    for x, y, z in product("abc", repeat=3):
        law[z] += chance(new, x) * chance(new + x, y) * chance(new + x + y, z)
    assert fit.predict(new, 3).to_dict() == pytest.approx(law)
    low, high = fit.forecast_interval(3, new if order > 1 else "a")
    assert ((low.loc[3] < fit.predict(new, 3)) & (fit.predict(new, 3) < high.loc[3])).all()


def test_the_posterior_is_beta_over_the_allowed_cells():
    fit = mc.fit_chain("aabae", prior=0.5, absorbing="e", forbidden=[("b", "b")])
    low, high = fit.confidence_interval()
    law = stats.beta(0.5, 1.5)
    assert np.allclose([low.loc["b", "e"], high.loc["b", "e"]], law.interval(0.95))
    assert np.isclose(fit.standard_errors.loc["b", "e"], law.std())
    assert fit.transition_matrix.loc["b"].tolist() == [0.75, 0, 0.25]
    assert high.loc["b", "b"] == 0 and low.loc["e", "e"] == 1
    assert fit.score("abb") == -np.inf and np.isclose(fit.score("bee"), np.log(0.25))


def test_a_prior_completes_a_chain_of_higher_order():
    fit = mc.fit_chain("aab", order=2, prior=1, forbidden=[("b", "b")])
    assert fit.chain.states.tolist() == [("a", "a"), ("a", "b"), ("b", "a")]
    low, high = fit.stationary_interval()
    assert (low < fit.chain.stationary_distribution).all() and (high < 1).all()


def test_without_a_prior_the_unseen_is_impossible_or_undefined():
    fit = mc.fit_chain("aabb" * 10, order=2)
    assert fit.score("aabbaabb") == 0 and fit.score("aaa") == -np.inf
    with pytest.raises(ValueError, match=r"unknown state 'a'.*fit\.score"):
        fit.chain.log_likelihood("aabbaabb")
    with pytest.raises(ValueError, match=r"undefined from \(b, b\).*prior="):
        mc.fit_chain("aabaa", order=2).predict("bb")


def test_one_step_ahead_is_the_interval_of_the_cell():
    fit = mc.fit_chain(TEXT, order=2)
    for ahead, cells in zip(fit.forecast_interval(1, "ab"), fit.confidence_interval(), strict=True):
        assert np.allclose(ahead.loc[1], cells.loc[("a", "b")])


def test_forecast_widths_match_numerical_derivatives():
    counts = 10**6 * np.array([[5, 3, 2], [1, 6, 3], [4, 4, 12]])
    fit, start = mc.fit_chain(mc.TransitionCounts(counts)), {0: 0.3, 2: 0.7}
    variance = 0
    for cell in np.ndindex(3, 3):  # Poisson counts give the same ratios as multinomial ones.
        nudged = counts.copy()
        nudged[cell] += 100
        change = mc.fit_chain(mc.TransitionCounts(nudged)).forecast(4, start) - fit.forecast(
            4, start
        )
        variance += (change / 100) ** 2 * counts[cell]
    low, high = fit.forecast_interval(4, start)
    assert np.allclose(high - low, 2 * 1.96 * np.sqrt(variance), rtol=0.002)
    assert np.allclose(fit.forecast(4, start), fit.chain.forecast(4, start))


def test_a_history_is_in_the_users_states():
    fit = mc.fit_chain(["dry", "wet", "dry", "dry", "wet", "dry"])
    assert fit.predict("wet").equals(fit.predict(["dry", "wet"]))
    assert mc.fit_chain([5, 7, 5, 7]).predict(5).idxmax() == 7


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mc.fit_chain(TEXT, prior=-1), "cannot be negative"),
        (lambda: mc.fit_chain(TEXT, prior=np.nan), "one finite number"),
        (lambda: mc.fit_chain(TEXT, prior="flat"), "one finite number"),
        (lambda: mc.fit_chain(TEXT).score("abz"), "unknown state 'z'"),
        (lambda: mc.fit_chain(TEXT).predict("abz"), "unknown state 'z'"),
        (lambda: mc.fit_chain(TEXT).predict("zebra"), "unknown state 'zebra'"),
        (lambda: mc.fit_chain(TEXT).forecast_interval(2, "z"), "unknown state 'z'"),
        (lambda: mc.fit_chain(TEXT, order=2).predict("a"), "last 2 states"),
        (lambda: mc.fit_chain(TEXT).predict("a", -1), "n_steps"),
        (lambda: mc.fit_chain(TEXT).forecast_interval(10**6, "a"), "up to 1,000 steps"),
        (lambda: mc.fit_chain(TEXT).confidence_interval(method="posterior"), "method"),
        (lambda: mc.fit_chain(mc.count_transitions(TEXT)).shares(), "needs the paths"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
