"""Stays and the choice of order by cross-validation, against plain loops and SciPy."""

import json
from itertools import groupby, pairwise

import numpy as np
import pytest
from scipy import stats

import markov_cpsi as mc

CHAIN = mc.MarkovChain([[0.8, 0.15, 0.05], [0.3, 0.6, 0.1], [0.2, 0.2, 0.6]], ["c", "b", "a"])


def test_the_survival_curve_matches_scipy():
    paths = CHAIN.simulate(12, rng=0, n_paths=200)
    found = mc.sojourn_times(paths, from_entry=True)
    for state, curve in found.survival.groupby("state"):
        runs = [[(x, len(list(run))) for x, run in groupby(path)] for path in paths]
        whole = [n for path in runs for x, n in path[:-1] if x == state]
        cut = [path[-1][1] - 1 for path in runs if path[-1][0] == state]
        survival = stats.ecdf(stats.CensoredData(whole, right=cut)).sf.evaluate
        assert np.allclose(curve["survival"], survival(curve["age"]))
        mean = survival(np.arange(1, curve["age"].max() + 1)).sum() + 1
        assert np.isclose(found.by_state.loc[state, "mean"], mean)
        staying = mc.fit_chain(paths).transition_matrix.loc[state, state]
        assert np.allclose(curve["geometric"], staying ** curve["age"])
    json.dumps(found.to_dict(), allow_nan=False)


def test_a_gap_censors_on_both_sides():
    stays = mc.sojourn_times(["a", "b", "b", None, "b", "a"], from_entry=True).to_frame()
    assert stays["start"].tolist() == [0, 1, 4, 5]
    assert stays["left_censored"].tolist() == [False, False, True, False]
    assert stays["right_censored"].tolist() == [False, True, False, True]


@pytest.mark.parametrize("seed", range(3))
def test_the_statistic_matches_a_step_by_step_count(seed):
    paths, tables = CHAIN.simulate(40, rng=seed, n_paths=20), {x: np.zeros((7, 2)) for x in "abc"}
    for path in paths:
        age = 1
        for x, y in pairwise(path):
            tables[x][(age - 1).bit_length(), int(x != y)] += 1
            age = age + 1 if x == y else 1
    for table in tables.values():
        stayed, left = table.sum(axis=0)
        for k in range(6, 0, -1):
            if left * (stayed / (stayed + left)) ** 2 ** (k - 1) < 5:
                table[k - 1] += table[k]
                table[k] = 0
    options = {"correction": False, "lambda_": "log-likelihood"}
    parts = [stats.chi2_contingency(t[t.any(axis=1)], **options) for t in tables.values()]
    result = mc.sojourn_test(paths, method="asymptotic")
    assert np.isclose(result.statistic, sum(part.statistic for part in parts))
    assert result.df == sum(part.dof for part in parts)


def test_fixed_terms_are_found_when_each_state_is_visited_once():
    terms = np.random.default_rng(1).integers(5, 8, size=30)
    result = mc.sojourn_test([["trial"] * n + ["gone"] for n in terms])
    assert result.pvalue < 0.001 and "Differences between people" in repr(result)
    result.plot()


@pytest.mark.parametrize("path", ["abababab", "aaaa"])
def test_stays_that_show_nothing_are_untestable(path):
    assert not mc.sojourn_test(path).testable
    assert "Stays" in repr(mc.sojourn_times(path))


def test_stays_need_paths_and_a_curve_needs_a_start():
    with pytest.raises(ValueError, match="need the paths"):
        mc.sojourn_test(mc.count_transitions("abba"))
    with pytest.raises(ValueError, match="from_entry"):
        mc.sojourn_times("aaaa").plot()


@pytest.mark.parametrize("n_paths", [1, 23])
def test_cross_validation_matches_refitting(n_paths):
    paths = CHAIN.simulate(201 if n_paths == 1 else 9, rng=2, n_paths=n_paths)
    choice = mc.select_order(paths, 2, criterion="cross_validation")
    words = np.lib.stride_tricks.sliding_window_view(paths, 3, axis=1).reshape(-1, 3)
    folds = np.arange(200) // 20 if n_paths == 1 else np.repeat(np.arange(n_paths) % 10, 8)
    for order in (1, 2):
        tails, score = words[:, 2 - order :], 0
        for fold in range(10):
            fit = mc.fit_chain(tails[folds != fold], "abc", order, prior=choice.priors[order])
            score += fit.score(tails[folds == fold])
        assert np.isclose(choice.held_out_losses[order], -score / len(words))
    assert choice.order == choice.held_out_losses.argmin() == 1
    assert ("Differences between people" in repr(choice)) == (n_paths > 1)
    assert len(choice.plot().lines) == 3


def test_the_level_holds_on_a_sticky_chain():
    paths = mc.MarkovChain(0.01 + 0.96 * np.eye(4)).simulate(3000, rng=3, n_paths=300)
    pvalues = np.array(
        [mc.sojourn_test(path, n_draws=39, rng=i).pvalue for i, path in enumerate(paths)]
    )
    assert np.mean(pvalues <= 0.2) < 0.2 + 2 * np.sqrt(0.2 * 0.8 / 300)
