import numpy as np
import pytest
from joblib import parallel_config

import markov_cpsi as mc


def test_a_seed_sequence_is_left_as_it_was():
    seed = np.random.SeedSequence(7)
    first, second = (mc.replicate(np.random.Generator.random, 5, seed) for _ in range(2))
    assert first == second == mc.replicate(np.random.Generator.random, 5, 7)
    assert seed.n_children_spawned == 0


@pytest.mark.parametrize("backend", ["multiprocessing", "threading", "loky"])
def test_every_back_end_gives_the_serial_outcomes(backend):
    serial = mc.replicate(lambda rng: rng.random(), 150, rng=3)
    with parallel_config(backend, n_jobs=2):
        assert mc.replicate(lambda rng: rng.random(), 150, rng=3) == serial
    assert len(set(serial)) == 150
