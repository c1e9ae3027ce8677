from collections import Counter

import numpy as np
import pandas as pd
import pytest

import markov_cpsi as mc
from markov_cpsi.markov.data.paths import encode_paths
from markov_cpsi.markov.data.words import count_words


def transitions(paths, states=None):
    return mc.count_transitions(paths, states).transitions


@pytest.mark.parametrize(
    "container",
    [
        str,
        list,
        tuple,
        iter,
        lambda s: np.array(list(s)),
        lambda s: np.array(list(s))[::-1][::-1],
        lambda s: np.array(list(s), dtype=object),
        lambda s: np.array(list(s))[:, None],
        lambda s: pd.Series(list(s), index=range(50, 0, -10)),
        lambda s: pd.Series(list(s), dtype="string"),
        lambda s: pd.Categorical(list(s)),
        lambda s: pd.DataFrame({"state": list(s)}),
        lambda s: [list(s)],
        lambda s: {"one": s},
    ],
)
def test_every_container_gives_the_same_counts(container):
    assert transitions(container("aébéb")) == [("a", "é", 1), ("b", "é", 1), ("é", "b", 2)]


@pytest.mark.parametrize(
    ("dtype", "labels"),
    [
        ("int8", [-128, 0, 127]),
        ("uint8", [1, 2, 255]),
        ("int32", [0, 1, 2]),
        ("int64", [-(2**62), 5, 2**62]),
        ("uint64", [3, 4, 5]),
        ("uint64", [3, 4, 2**63 + 1]),
        ("float64", [0.5, 1.0, 1.5]),
        ("Int64", [1, 2, 4]),
    ],
)
def test_numbers_keep_their_values(dtype, labels):
    a, b, c = labels
    assert transitions(pd.Series([c, a, b, a], dtype=dtype)) == [(a, b, 1), (b, a, 1), (c, a, 1)]


def test_a_state_first_seen_late_in_a_long_path_is_found():
    path = np.zeros(200_000, dtype=int)
    path[[5, -1]] = 3, 1
    assert transitions(path) == [(0, 0, 199_996), (0, 1, 1), (0, 3, 1), (3, 0, 1)]


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, pd.NaT])
def test_a_gap_splits_a_path(gap):
    assert transitions(["a", "b", gap, "a", "a"]) == [("a", "a", 1), ("a", "b", 1)]


@pytest.mark.parametrize(
    "path",
    [
        np.array([1, 2, np.nan, 1, 1]),
        pd.Series([1, 2, None, 1, 1], dtype="Int64"),
        pd.Categorical([1, 2, None, 1, 1]),
        np.ma.masked_equal([1, 2, -9, 1, 1], -9),
        np.array([[1, 2, np.nan], [np.nan, 1, 1]]),
    ],
)
def test_gaps_among_whole_numbers_leave_them_whole(path):
    assert transitions(path) == [(1, 1, 1), (1, 2, 1)]
    assert mc.fit_chain(path).states.dtype.kind == "i"


def test_labels_that_look_alike_stay_apart():
    fit = mc.fit_chain(["None", "01", "1", 1, "None"])
    assert (fit.states.tolist(), fit.n_transitions) == ([1, "01", "1", "None"], 4)


def test_categories_give_the_order_and_the_unseen_states():
    fit = mc.fit_chain(pd.Categorical(["low", "high", "low"], ["low", "mid", "high"]))
    assert fit.states.tolist() == ["low", "mid", "high"]
    assert fit.undefined_rows.tolist() == ["mid"]


def test_no_triple_crosses_the_join_of_two_paths():
    assert count_words([list("aba"), list("bba")], 3).counts.sum() == 2


@pytest.mark.parametrize(("n_states", "length"), [(3, 1), (3, 2), (2, 5), (200, 3), (300, 9)])
def test_words_match_a_plain_count(n_states, length):
    rng = np.random.default_rng(length)
    paths = [rng.integers(n_states, size=size) for size in (0, 1, 2, 9, 1024, 1025, 2500)]
    encoded = encode_paths(paths, range(n_states))
    for skip in (0, 2):
        plain = Counter(
            tuple(path[i : i + length])
            for path in paths
            for i in range(skip, len(path) - length + 1)
        )
        words, counts = count_words(encoded, length, skip)
        assert list(zip(map(tuple, words), counts, strict=True)) == sorted(plain.items())


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        ([], "no observed state"),
        ("", "no observed state"),
        ([None, None], "no observed state"),
        (["a"], "2 observations in a row"),
        ([1.0, np.inf, 2.0], "infinite"),
        (np.random.default_rng(0).normal(size=30), "measurements"),
        (np.random.default_rng(0).normal(size=20_000), "measurements"),
        (mc.datasets.load_nile(), "measurements"),
        (pd.date_range("2020", periods=60), "measurements"),
        ([[8, 2], [5, 5]], "TransitionCounts"),
        (np.array([[0.9, 0.1], [0.5, 0.5]]), "MarkovChain"),
        (np.zeros((2, 2, 2)), "3 dimensions"),
        ([["a", "b"], "c"], r"paths\[1\]"),
        (pd.DataFrame({"who": [1, 1], "state": ["a", "b"]}), "paths_from_table"),
        ({"a", "b"}, "sequence"),
    ],
)
def test_input_that_is_no_path_is_refused(paths, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mc.fit_chain(paths)


def test_declaring_the_states_settles_a_doubt():
    assert mc.fit_chain([[8, 2], [5, 5]], states=[2, 5, 8]).n_transitions == 2
    assert mc.fit_chain(np.arange(100), states=range(100)).n_transitions == 99
    assert mc.fit_chain([[0, 1, 2], [1, 2, 3], [0, 0, 1]]).n_paths == 3


def test_an_unknown_state_is_named():
    with pytest.raises(ValueError, match="unknown state 'c'"):
        mc.fit_chain("abc", states=["a", "b"])


def test_count_tables_are_matched_by_label():
    path = pd.Series(list("aabcabe"))
    crosstab = pd.crosstab(path[:-1].to_numpy(), path[1:].to_numpy())
    assert mc.TransitionCounts(crosstab).transitions == transitions(path)
    square = mc.count_transitions(path).table
    assert transitions(square.iloc[:, ::-1]) == transitions(path)
    long = mc.count_transitions(path).to_frame()
    assert mc.TransitionCounts.from_long(long).transitions == transitions(path)


@pytest.mark.parametrize(
    ("table", "message"),
    [([[1, -1], [0, 2]], "negative"), ([[0.5, 1], [1, 1]], "whole"), ([[1, 2, 3]], "square")],
)
def test_bad_count_tables_are_refused(table, message):
    with pytest.raises(ValueError, match=message):
        mc.TransitionCounts(table)


def test_strings_are_paths_when_the_declared_states_spell_them():
    expected = mc.count_transitions([list("aba"), list("bba")]).transitions
    assert mc.count_transitions(["aba", "bba"], states="ab").transitions == expected
    with pytest.raises(ValueError, match="unknown state 'ab'"):
        mc.count_transitions(["a", "ab", "b"], states="ab")


def test_strings_that_look_like_paths_are_not_taken_for_states():
    with pytest.raises(ValueError, match=r"list\(path\) for path in paths"):
        mc.fit_chain(["aba", "bba"])
    assert mc.fit_chain(["aba", "bba"], states=["aba", "bba"]).n_transitions == 1
    assert mc.fit_chain(["aba", "bba", "aba"]).n_transitions == 2
    assert mc.fit_chain(["well", "ill", "dead"]).n_transitions == 2


@pytest.mark.parametrize("wrap", [lambda x: x, pd.Series.to_frame, lambda x: [x, x]])
def test_a_series_with_the_newest_date_first_is_not_read_backwards(wrap):
    days = pd.Series(list("aab"), pd.date_range("2024-01-01", periods=3))
    assert mc.fit_chain(wrap(days)).transition_matrix.loc["a", "b"] == 0.5
    with pytest.raises(ValueError, match="sort_index"):
        mc.fit_chain(wrap(days[::-1]))


@pytest.mark.parametrize(
    "dates",
    [
        pd.date_range("2024-03-20", periods=30, tz="Europe/Rome"),
        pd.date_range("2024-01-31", periods=30, freq="ME"),
        pd.date_range("2024-01-01", periods=30, freq="h"),
        pd.bdate_range("2024-01-01", periods=30),
        pd.period_range("2020Q1", periods=30, freq="Q"),
    ],
)
def test_a_skipped_date_in_a_series_is_a_gap(dates):
    whole = pd.Series(list("aabab" * 6), dates)
    blanked, skipped = whole.mask(dates.isin(dates[[7, 8, 16]])), whole.drop(dates[[7, 8, 16]])
    assert transitions(skipped) == transitions(skipped.to_frame()) == transitions(blanked)
    assert transitions([skipped, whole]) == transitions([blanked.tolist(), whole.tolist()])
    assert mc.fit_chain(skipped).n_gaps == 2
    with pytest.raises(ValueError, match="duplicated"):
        mc.fit_chain(whole.iloc[[0, 1, 2, 2, 3, 4]])


def test_the_dates_of_events_give_only_their_order():
    clicks = pd.Series(list("ababa"), pd.to_datetime([0, 7, 7, 31, 90], unit="s"))
    assert transitions(clicks) == transitions("ababa")


def test_the_januaries_of_two_years_are_not_joined():
    days = pd.Series("a", pd.date_range("2022-01-01", "2023-12-31"))
    assert mc.fit_chain(days[days.index.month == 1]).n_transitions == 60


def test_a_grouped_column_is_a_path_for_each_group():
    table = pd.DataFrame({"who": [1, 2, 1, 2], "state": list("abab")})
    assert transitions(table.groupby("who")["state"]) == [("a", "a", 1), ("b", "b", 1)]


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda: mc.select_order("abab", 5), r"Use a lower max_order\.$"),
        (lambda: mc.transition_test("abab", np.full((2, 2), 0.5)), "name them in states="),
        (lambda: mc.homogeneity_test([mc.fit_chain("abab")] * 2), "fit.counts"),
    ],
)
def test_a_slip_gets_a_remedy_that_applies(call, remedy):
    with pytest.raises((TypeError, ValueError), match=remedy):
        call()
