import numpy as np
import pytest

import markov_cpsi as mc


@pytest.mark.parametrize("seed", range(8))
def test_times_and_entropy_match_their_definitions(seed):
    rng = np.random.default_rng(seed)
    P = 0.1 * seed * np.eye(5) + (1 - 0.1 * seed) * rng.dirichlet([0.3] * 5, 5)
    chain = mc.MarkovChain(P)
    law, power, distances = chain.stationary_distribution.to_numpy(), np.eye(5), []
    for _ in range(500):
        distances.append(np.abs(power - law).sum(axis=1).max() / 2)
        power = power @ P
    for epsilon in (0.99, 0.25, 0.001):
        assert chain.mixing_time(epsilon) == np.argmax(np.array(distances) <= epsilon)
    assert np.isclose(chain.relaxation_time, 1 / (1 - np.sort(np.abs(np.linalg.eigvals(P)))[-2]))
    assert np.isclose(chain.entropy_rate, -law @ (P * np.log(P)).sum(axis=1))
    flows = P + P.T
    assert mc.MarkovChain(flows / flows.sum(axis=1, keepdims=True)).is_reversible
    assert not chain.is_reversible


def test_a_very_sticky_chain_keeps_its_digits():
    chain = mc.MarkovChain([[1, 1e-20], [1e-20, 1]])
    assert np.isclose(chain.relaxation_time, 5e19)
    assert np.isclose(float(chain.mixing_time()), 5e19 * np.log(2))


def test_chains_that_never_forget_and_chains_that_end():
    for P in ([[0, 1], [1, 0]], np.eye(2)):
        chain = mc.MarkovChain(P)
        assert chain.mixing_time() == chain.relaxation_time == np.inf and chain.is_reversible
    leaky, single = mc.MarkovChain([[0.5, 0.5], [0, 1]]), mc.MarkovChain([[1]])
    assert (leaky.mixing_time(), leaky.relaxation_time, leaky.entropy_rate) == (2, 2, 0)
    assert not leaky.is_reversible
    assert (single.mixing_time(), single.relaxation_time, single.is_reversible) == (0, 1, True)
    with pytest.raises(ValueError, match="closed classes"):
        _ = mc.MarkovChain(np.eye(2)).entropy_rate
    with pytest.raises(ValueError, match="epsilon"):
        leaky.mixing_time(0)
