"""The shuffles, against full enumeration."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from scipy import stats

import markov_cpsi as mc
from markov_cpsi.markov.comparisons.groups import rebuild_paths
from markov_cpsi.markov.data.paths import encode_paths
from markov_cpsi.markov.resampling.segment_swaps import SegmentSwaps
from markov_cpsi.markov.resampling.steps import number_steps


def all_trails(path):
    words = (path[0] + "".join(rest) for rest in product(set(path), repeat=len(path) - 1))
    counts = Counter(pairwise(path))
    return {word for word in words if Counter(pairwise(word)) == counts}


@pytest.mark.parametrize(
    "path", ["abacabcca", "aaabbbaabbaaab", "abcacbabc", "dabbacbac", "abcabacbd", "aabbccabc"]
)
def test_euler_trails_are_uniform_on_all_the_trails(path):
    trails = all_trails(path)
    drawn = Counter(map("".join, mc.shuffle_path(path, size=200 * len(trails), rng=0)))
    assert set(drawn) == trails
    assert stats.chisquare(list(drawn.values())).pvalue > 0.001


def test_successive_trails_are_independent():
    _, drawn = np.unique(
        list(map("".join, mc.shuffle_path("abacabcca", 8000, rng=1))), return_inverse=True
    )
    assert (
        stats.chi2_contingency(stats.contingency.crosstab(drawn[::2], drawn[1::2]).count)[1] > 0.001
    )


@pytest.mark.parametrize("seed", range(10))
def test_a_trail_keeps_the_ends_and_the_counts(seed):
    rng = np.random.default_rng(seed)
    path = rng.integers(rng.integers(1, 12), size=rng.integers(30, 300))
    for trail in mc.shuffle_path(path, size=3, rng=rng):
        assert (trail[0], trail[-1]) == (path[0], path[-1])
        assert Counter(pairwise(trail)) == Counter(pairwise(path))


@pytest.mark.parametrize("path", ["a", "ab", "rrrwwb"])
def test_a_path_with_one_trail_is_returned_as_it_is(path):
    assert "".join(mc.shuffle_path(path)) == path


@pytest.mark.parametrize("path", [["a", None, "b"], [["a", "b"], ["b", "a"]]])
def test_only_one_unbroken_path_has_trails(path):
    with pytest.raises(ValueError, match="path"):
        mc.shuffle_path(path)


@pytest.mark.parametrize("seed", range(10))
def test_swaps_keep_starts_counts_and_fixed_ends(seed):
    rng = np.random.default_rng(seed)
    paths = encode_paths([rng.integers(3, size=size) for size in rng.integers(5, 25, size=6)])
    steps, free_end = number_steps(paths.codes, paths.offsets), np.arange(6) % 2 == 0
    drawn = SegmentSwaps(steps, free_end, rng).draw(5, rng)
    assert (drawn != steps.kinds).any()
    for kinds in drawn:
        assert sorted(kinds) == sorted(steps.kinds)
        for (start, stop), free in zip(pairwise(steps.offsets), free_end, strict=True):
            new, old = kinds[start:stop], steps.kinds[start:stop]
            assert steps.source[new[0]] == steps.source[old[0]]
            assert (steps.source[new[1:]] == steps.target[new[:-1]]).all()
            assert free or steps.target[new[-1]] == steps.target[old[-1]]


def test_the_data_and_a_swapped_copy_are_exchangeable():
    """From a uniform arrangement, going from z to z' must be as frequent as going back."""
    rng, moves = np.random.default_rng(0), Counter()
    pooled = Counter(["aa", "aa", "ab", "ab", "ba", "bb", "bb"])
    for rest in map("".join, product("ab", repeat=7)):
        pair = "a" + rest[:4], "a" + rest[4:]
        if Counter(x + y for path in pair for x, y in pairwise(path)) == pooled:
            paths = encode_paths(list(map(list, pair)))
            steps = number_steps(paths.codes, paths.offsets)
            for _ in range(400):
                copy = SegmentSwaps(steps, np.full(2, True), rng, sweeps=1).draw(1, rng)[0]
                moves[tuple(steps.kinds), tuple(copy)] += 1
    there_and_back = {tuple(sorted(move)) for move in moves if move[0] != move[1]}
    assert len(there_and_back) > 5
    for one, other in there_and_back:
        there, back = moves[one, other], moves[other, one]
        assert stats.binomtest(there, there + back).pvalue > 0.001


@pytest.mark.parametrize("seed", range(10))
def test_paths_rebuilt_from_any_table_have_its_counts(seed):
    rng = np.random.default_rng(seed)
    table = rng.poisson(3, (5, 5)) * (rng.random((5, 5)) < 0.4)
    paths = rebuild_paths(mc.TransitionCounts(table), rng)
    assert (mc.count_transitions(paths).matrix == table).all()
