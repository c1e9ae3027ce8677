from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy import sparse

import markov_cpsi as mc
from markov_cpsi.markov.chain import solvers


def random_chain(seed):
    """A small chain whose arrows are few enough to give classes of every kind."""
    rng = np.random.default_rng(seed)
    s = rng.integers(1, 9)
    weights = (0.5 + rng.random((s, s))) * (rng.random((s, s)) < rng.choice([0.05, 0.2, 0.5]))
    weights[np.arange(s), rng.integers(s, size=s)] += 1
    return mc.MarkovChain(weights / weights.sum(axis=1, keepdims=True))


def queue(s, up):
    stay = np.zeros(s)
    stay[[0, -1]] = 1 - up, up
    return mc.MarkovChain(sparse.diags_array([1 - up, stay, up], offsets=[-1, 0, 1], shape=(s, s)))


def test_tiny_exits_keep_their_odds():
    chain = mc.MarkovChain([[1, 1e-20, 3e-20], [0, 1, 0], [0, 0, 1]])
    assert chain.hitting_probabilities(1)[0] == pytest.approx(1 / 4, rel=1e-15)
    assert chain.absorption_probabilities.loc[0].tolist() == pytest.approx([1 / 4, 3 / 4])
    assert chain.absorption_times[0] == pytest.approx(2.5e19)
    assert (chain.transient_states, chain.absorbing_states) == ([0], [1, 2])


def test_a_four_cycle():
    chain = mc.MarkovChain(np.roll(np.eye(4), 1, axis=1))
    assert chain.mean_first_passage_times[3].tolist() == [3, 2, 1, 0]
    assert chain.periods.tolist() == chain.mean_return_times.tolist() == [4] * 4


@pytest.mark.parametrize("seed", range(25))
def test_classes_and_periods_match_powers_of_the_matrix(seed):
    chain = random_chain(seed)
    powers = np.array([np.linalg.matrix_power(chain.matrix, n) > 0 for n in range(30)])
    reach, states = powers.any(axis=0), range(len(chain.states))
    classes = {tuple(np.flatnonzero(row)) for row in reach & reach.T}
    assert set(map(tuple, chain.communicating_classes)) == classes
    assert chain.transient_states == [x for x in states if (reach[x] & ~reach[:, x]).any()]
    assert chain.periods.tolist() == [
        np.gcd.reduce(np.flatnonzero(powers[:, x, x])) for x in states
    ]


@pytest.mark.parametrize("seed", range(25))
def test_the_long_run_matches_a_high_power_of_the_lazy_chain(seed):
    chain = random_chain(seed)
    limit = np.linalg.matrix_power((np.eye(len(chain.states)) + chain.matrix) / 2, 2**16)
    mixture = chain.absorption_probabilities.to_numpy() @ chain.stationary_distributions.to_numpy()
    assert np.allclose(mixture, limit)


@pytest.mark.parametrize("seed", range(25))
def test_hitting_and_passage_match_summing_over_time(seed):
    chain = random_chain(seed)
    for target in chain.states:
        stopped = chain.matrix.copy()
        stopped[target] = chain.states == target
        waiting = 1.0 * (chain.states != target)
        for _ in range(16):
            waiting, stopped = waiting + stopped @ waiting, stopped @ stopped
        hit = stopped[:, target]
        times = np.where(hit > 1 - 1e-9, waiting, np.inf)
        assert np.allclose(chain.hitting_probabilities(target), hit)
        assert np.allclose(chain.mean_first_passage_times[target], times)


def test_a_nearly_decomposable_chain_matches_100_digit_arithmetic():
    scales = np.where(np.kron(np.eye(3), np.ones((2, 2))), 1, 1e-25)
    weights = np.random.default_rng(0).random((6, 6)) * scales
    chain = mc.MarkovChain(weights / weights.sum(axis=1, keepdims=True))
    with mpmath.workdps(100):
        moves = mpmath.matrix((chain.matrix * (1 - np.eye(6))).tolist())
        generator = mpmath.diag(moves * mpmath.ones(6, 1)) - moves
        times = mpmath.lu_solve(generator[1:, 1:], mpmath.ones(5, 1))
        law = 1 / (1 + (moves[0, 1:] * times)[0])
    exact = [0, *map(float, times)]
    assert chain.mean_first_passage_times[0].tolist() == pytest.approx(exact, rel=1e-13)
    assert chain.passage_times(0).tolist() == pytest.approx(exact, rel=1e-13)
    assert chain.stationary_distribution[0] == pytest.approx(float(law), rel=1e-13)


@pytest.mark.parametrize("up", [0.1, 0.9])
def test_weights_that_span_more_than_floating_point_do_not_overflow(up):
    law = queue(500, up).stationary_distribution.to_numpy()[:: 1 if up < 0.5 else -1]
    exact = [float(Fraction(8, 9) / 9**x) for x in range(300)]
    assert np.allclose(law[:300], exact, rtol=1e-11, atol=0)


def test_a_time_past_floating_point_is_an_error_not_a_nan():
    with pytest.raises(ValueError, match="1e308"):
        queue(500, 0.1).passage_times(499)


def test_two_closed_classes_have_no_single_stationary_law():
    with pytest.raises(ValueError, match="stationary_distributions"):
        _ = mc.MarkovChain(np.eye(2)).stationary_distribution


@pytest.mark.parametrize("most_cells", [0, 10**9], ids=["iterative", "direct"])
def test_the_sparse_solvers_match_elimination(monkeypatch, most_cells):
    rng = np.random.default_rng(0)
    weights = rng.random((80, 80)) * (rng.random((80, 80)) < 0.05) + np.roll(np.eye(80), 1, axis=1)

    def answers():
        chain = mc.MarkovChain(weights / weights.sum(axis=1, keepdims=True))
        hits = chain.hitting_probabilities(0, avoiding=1)
        return [chain.stationary_distribution, chain.passage_times(0), hits]

    exact = answers()
    monkeypatch.setattr(solvers, "MOST_ELIMINATED", 10)
    monkeypatch.setattr(solvers, "MOST_CELLS", most_cells)
    assert np.allclose(answers(), exact, rtol=1e-8, atol=0)


def test_a_long_queue_is_solved_sparsely():
    chain = queue(20_000, 0.4)
    assert np.allclose(chain.stationary_distribution[:20], (2 / 3) ** np.arange(20) / 3)
    assert chain.passage_times(0)[100] == pytest.approx(500)


def test_a_large_chain_that_cannot_be_solved_accurately_is_refused():
    halves = sparse.block_diag([queue(1100, 0.5).sparse] * 2).tolil()
    halves[0, 1100], halves[1100, 0] = 1e-18, 3e-18
    with pytest.raises(ValueError, match="mix too slowly"):
        _ = mc.MarkovChain(halves).stationary_distribution
