"""The simulated null laws of the chain tests, against enumeration and against whole paths."""

from itertools import permutations, product

import numpy as np
import pytest
from scipy import sparse, stats

import markov_cpsi as mc
from markov_cpsi.core.monte_carlo import sequential_pvalue
from markov_cpsi.core.replicates import monte_carlo_margin
from markov_cpsi.markov.data.words import count_words
from markov_cpsi.markov.hypotheses.given_matrix import _shortcut, count_against
from markov_cpsi.markov.resampling import driver, random_tables
from markov_cpsi.markov.resampling.designs import Design, absorbing_states, path_designs
from markov_cpsi.markov.resampling.random_tables import pooled_draws, random_statistics
from markov_cpsi.markov.resampling.simulators import NullPaths
from markov_cpsi.markov.tables import discrepancy
from markov_cpsi.markov.tables.contingency import stack_tables
from markov_cpsi.markov.tables.rows import compare_rows

STATISTICS = ("pearson", "likelihood_ratio")
TESTS = {"transition": mc.transition_test, "auxiliary": mc.auxiliary_test}
LOPSIDED = mc.MarkovChain([[0.8, 0.2], [0.4, 0.6]])


def assert_same_law(first, second):
    assert stats.ks_2samp(np.round(first, 8), np.round(second, 8), method="asymp").pvalue > 1e-3


def comparison_and_design(paths, chain, length, stopping="auto"):
    found, rng = count_against(paths, chain, None, length), np.random.default_rng(0)
    (design,) = path_designs(found.data, absorbing_states(chain.sparse), stopping, rng)
    return found, design


@pytest.mark.parametrize("name", TESTS)
def test_pvalues_match_the_enumeration_of_all_paths(name):
    paths = [[0, *rest] for rest in product([0, 1], repeat=7)]
    chances = np.array([LOPSIDED.matrix[path[:-1], path[1:]].prod() for path in paths])
    results = [TESTS[name](path, LOPSIDED, method="asymptotic") for path in paths]
    scores = np.array([(r.statistic - r.df) / np.sqrt(2 * r.df) for r in results])
    for k in range(5, 128, 20):
        found = TESTS[name](paths[k], LOPSIDED, stopping="length", rng=k)
        exact = chances[scores >= scores[k] - 1e-9].sum()
        assert found.pvalue == pytest.approx(exact, rel=0.45, abs=3e-4)  # 3 errors of 1/√50.
    drawn = mc.simulate_null_statistics(LOPSIDED, 7, name, 20_000)
    mean = chances @ [result.statistic for result in results]
    assert abs(drawn.mean() - mean) < 4 * stats.sem(drawn)


@pytest.mark.parametrize("statistic", STATISTICS)
@pytest.mark.parametrize("name", TESTS)
@pytest.mark.parametrize("n_states", [3, 300])  # The larger chain's cells are hashed.
def test_the_compiled_tally_is_the_statistic_of_the_same_paths(n_states, name, statistic):
    chain = mc.MarkovChain(np.random.default_rng(0).dirichlet(np.full(n_states, 0.05), n_states))
    drawn = mc.simulate_null_statistics(chain, 2000, name, 3, 1, rng=5, statistic=statistic)
    codes, _ = chain.sampler.walk([1, 1, 1], 2000, np.random.default_rng(5))
    for path, value in zip(codes.reshape(3, -1), drawn, strict=True):
        found = TESTS[name](path, chain, method="asymptotic", statistic=statistic)
        assert found.statistic == pytest.approx(value)


@pytest.mark.parametrize("rule", ["return", "absorption"])
def test_simulated_paths_stop_as_the_real_ones_did(rule):
    last_row = [0.5, 0.0, 0.5] if rule == "return" else [0.0, 0.0, 1.0]
    chain, rng = (
        mc.MarkovChain([[0.2, 0.8, 0], [0.1, 0.6, 0.3], last_row]),
        np.random.default_rng(0),
    )
    stop = np.arange(3) == (0 if rule == "return" else 2)

    def sample():
        codes, offsets = chain.sampler.walk(np.zeros(4), 1000, rng, stop)
        return np.split(codes, offsets[1:-1])

    _, design = comparison_and_design(sample(), chain, 2)
    real = [mc.transition_test(sample(), chain, method="asymptotic").statistic for _ in range(600)]
    assert design.rule == rule
    assert_same_law(real, NullPaths(chain, design, 2).draw("pearson", 5000, rng)[0])


def long_sample(kind, rng):
    """A chain with a rare, sticky state, and about 6,000 steps of it."""
    P = np.array([[0.6, 0.399, 0.001], [0.4, 0.6, 0], [0.05, 0.05, 0.9]])
    if kind == "absorption":
        chain = mc.MarkovChain(np.block([[0.9 * P, np.full((3, 1), 0.1)], [np.zeros((1, 3)), 1]]))
        codes, offsets = chain.sampler.walk(np.zeros(600), 1000, rng, np.arange(4) == 3)
        return chain, np.split(codes, offsets[1:-1])
    chain = mc.MarkovChain(P)
    if kind == "excursions":
        codes, offsets = chain.sampler.walk(np.zeros(3000), 1000, rng, np.arange(3) == 0)
        return chain, np.split(codes, offsets[1:-1])
    if kind == "return":
        return chain, chain.simulate_returns(3000, 0, rng)
    return chain, chain.simulate(6000 // kind, 0, rng, n_paths=kind)


@pytest.mark.parametrize("length", [2, 3])
@pytest.mark.parametrize("kind", [1, 5, 200, "return", "excursions", "absorption"])
def test_the_shortcut_has_the_law_of_whole_paths(kind, length):
    rng = np.random.default_rng(0)
    chain, paths = long_sample(kind, rng)
    found, design = comparison_and_design(
        paths, chain, length, kind if kind == "return" else "auto"
    )
    quick = _shortcut(found, design).draw("pearson", 10_000, rng)[0]
    exact = NullPaths(chain, design, length).draw("pearson", 2000, rng)[0]
    for tail in (0.5, 0.05):
        beyond = np.mean(exact > np.quantile(quick, 1 - tail))
        assert abs(beyond - tail) < monte_carlo_margin(tail, 1600)  # 1/1600 > 1/2000 + 1/10000.


@pytest.mark.parametrize("test", TESTS.values())
def test_a_long_path_takes_the_shortcut_and_sees_a_wrong_rare_rate(test):
    def chain(rare):
        return mc.MarkovChain([[0.6, 0.4 - rare, rare], [0.4, 0.6, 0], [0.5, 0.5, 0]])

    path = chain(1e-5).simulate(10**6, 0, rng=0)
    right, wrong = test(path, chain(1e-5)), test(path, chain(2e-4))
    assert "rare steps" in right.null_draws and right.pvalue > 0.05 and wrong.pvalue < 0.01


def test_few_draws_still_show_strong_evidence(monkeypatch):
    monkeypatch.setattr(driver, "WORK_BUDGET", 20_000)
    path = mc.MarkovChain([[0.3, 0.7], [0.4, 0.6]]).simulate(200, 0, rng=0)
    found = mc.transition_test(path, LOPSIDED)
    assert found.n_draws < 100 and found.pvalue < 1e-6 and "bound" in found.method_note()
    pooled = mc.markov_test("aabbcc" * 20)
    assert "pools" in pooled.null_draws and pooled.pvalue < 0.001


def test_a_sparse_chain_with_many_states_is_tested_without_full_tables():
    size, rng = 50_000, np.random.default_rng(0)
    sources = np.repeat(np.arange(size), 2)
    targets = (2 * sources + np.tile([0, 1], size)) % size
    chain = mc.MarkovChain(sparse.csr_array((np.full(2 * size, 0.5), (sources, targets))))
    path = chain.simulate(60_000, 0, rng)
    found = [test(path, chain, n_draws=19) for test in TESTS.values()]
    found.append(mc.markov_test(path, n_draws=19))
    assert all(result.df > 1000 and result.pvalue > 0.05 for result in found)


@pytest.mark.parametrize("statistic", STATISTICS)
def test_random_tables_match_the_enumeration_of_all_pairings(statistic):
    rows, orders = [0, 0, 0, 1, 1, 2], np.array(list(permutations([0, 0, 0, 1, 1, 2])))
    tables = np.zeros((len(orders), 3, 3), dtype=int)
    np.add.at(tables, (np.arange(len(orders))[:, None], rows, orders), 1)
    exact = stack_tables(tables).statistics(statistic).round(8)
    (drawn,) = random_statistics(
        stack_tables(tables[:1]), statistic, 5000, np.random.default_rng(0)
    )
    assert set(drawn.round(8)) == set(exact)
    for value in set(exact):
        share = np.mean(exact == value)
        assert abs(np.mean(drawn.round(8) == value) - share) < monte_carlo_margin(share, 5000)


def test_large_random_tables_have_the_exact_mean():
    table = np.array([[3000, 900, 2], [1000, 2000, 0], [1, 1, 1]])
    (drawn,) = random_statistics(stack_tables([table]), "pearson", 50_000, np.random.default_rng(0))
    assert abs(drawn.mean() - 4 * table.sum() / (table.sum() - 1)) < 4 * stats.sem(drawn)


def test_pools_hold_the_level():
    rng, pvalues = np.random.default_rng(0), []
    for _ in range(500):
        stack = stack_tables(rng.multinomial(20, np.full(9, 1 / 9), 6).reshape(6, 3, 3))
        draw = pooled_draws(stack, "pearson", 4, rng)
        pvalues.append(sequential_pvalue(stack.statistics("pearson").sum(), draw, 99).pvalue)
    assert abs(np.mean(np.array(pvalues) <= 0.05) - 0.05) < monte_carlo_margin(0.05, 500)


def test_a_tie_counts_as_an_exceedance():
    assert sequential_pvalue(0.1 + 0.2, lambda size: np.full(size, 0.3)).pvalue == 1


@pytest.mark.parametrize("largest_batch", [1, 7, 1000])
def test_the_pvalue_does_not_depend_on_the_batches(largest_batch):
    stream = np.random.default_rng(0).random(9999)
    found = sequential_pvalue(0.9, np.random.default_rng(0).random, largest_batch=largest_batch)
    assert found.pvalue == 50 / (1 + np.flatnonzero(stream >= 0.9)[49])


@pytest.mark.parametrize("length", [2, 3])
@pytest.mark.parametrize("n_steps", [20, 1024, 5000])
def test_counting_in_batches_or_step_by_step_gives_the_statistic_of_the_path(length, n_steps):
    chain = mc.MarkovChain(np.random.default_rng(0).dirichlet(np.full(6, 0.3), size=6))
    codes, _ = chain.sampler.walk(0, n_steps, np.random.default_rng(1))
    rows = compare_rows(count_words(codes, length), chain.sparse)
    simulator = NullPaths(chain, Design.of_length(np.array([0]), np.array([n_steps])), length)
    simulator.draw("pearson", 1, np.random.default_rng(2))  # Must leave no count behind.
    drawn = simulator.draw("pearson", 1, np.random.default_rng(1))
    assert np.allclose(np.ravel(drawn), [rows.statistic("pearson"), rows.df])


def test_dealing_huge_tables_has_the_exact_law(monkeypatch):
    monkeypatch.setattr(random_tables, "_MOST_FOR_SCIPY", 0)
    rows, columns = np.array([4, 1, 3]), np.array([2, 5, 1])
    drawn = random_tables.draw_tables(rows, columns, 20_000, np.random.default_rng(0))
    tables, counts = np.unique(drawn, axis=0, return_counts=True)
    chances = stats.random_table.pmf(tables, rows, columns)
    assert chances.sum() == pytest.approx(1)
    assert stats.chisquare(counts, 20_000 * chances).pvalue > 1e-3


@pytest.mark.parametrize("size", [4 * 10**9, 10**15])
def test_huge_margins_with_a_rare_state_are_simulated(size):
    table = mc.TransitionCounts([[size // 2, size // 2, 2], [size // 2, size // 2, 1], [1, 2, 0]])
    for result in (mc.order_test(table, 0), mc.homogeneity_test([table, table])):
        assert result.method == "monte_carlo" and result.pvalue > 0.3
    rows, columns = table.matrix.sum(axis=1), table.matrix.sum(axis=0)
    drawn = random_tables.draw_tables(rows, columns, 2000, np.random.default_rng(0))
    assert (drawn.sum(axis=2) == rows).all() and (drawn.sum(axis=1) == columns).all()
    assert drawn[:, 0, 0].std() == pytest.approx(np.sqrt(size / 8), rel=0.1)


@pytest.mark.parametrize(("observed", "drawn"), [(np.nan, 1.0), (1.0, np.nan)])
def test_a_nan_statistic_is_never_ranked(observed, drawn):
    with pytest.raises(FloatingPointError, match="NaN"):
        sequential_pvalue(observed, lambda size: np.full(size, drawn))


def test_a_nan_pvalue_never_reads_as_no_evidence(monkeypatch):
    monkeypatch.setattr(discrepancy, "chdtrc", lambda df, x: np.nan)
    with pytest.raises(FloatingPointError, match="NaN"):
        mc.markov_test("aabb" * 10, method="asymptotic")
