import json
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import markov_cpsi as mc


def test_alofi():
    rain = mc.datasets.load_alofi_rain()
    fit = mc.fit_chain(rain)
    assert fit.counts.to_numpy().tolist() == [[362, 126, 60], [136, 90, 68], [50, 79, 124]]
    assert fit.log_likelihood == pytest.approx(-1040.4185, abs=5e-5)
    assert fit.standard_errors.loc["0", "0"] == pytest.approx(0.0202, abs=5e-5)
    by_order = [mc.fit_chain(rain.iloc[3 - k :], order=k).log_likelihood for k in (1, 2, 3)]
    assert by_order == pytest.approx([-1038.06, -1025.10, -1005.56], abs=0.01)


def test_income_quintiles():
    table = mc.datasets.load_us_income_quintiles().sample(frac=1, random_state=0)
    fit = mc.fit_chain(mc.paths_from_table(table, "quintile", path="us_state", time="year"))
    assert fit.n_paths == 48
    assert fit.counts.to_numpy().tolist() == [
        [729, 71, 1, 0, 0],
        [72, 567, 80, 3, 0],
        [0, 81, 631, 86, 2],
        [0, 3, 86, 573, 56],
        [0, 0, 1, 57, 741],
    ]
    published = [0.207747, 0.187258, 0.207405, 0.188218, 0.209372]
    assert fit.chain.stationary_distribution.tolist() == pytest.approx(published, abs=5e-7)


def test_seattle():
    fit = mc.fit_chain(mc.datasets.load_seattle_wet_dry())
    assert fit.counts.to_numpy().tolist() == [[633, 204], [204, 419]]


def test_onegin():
    vowel_next = mc.fit_chain(mc.datasets.load_onegin_counts()).transition_matrix["V"]
    assert vowel_next.round(3).to_dict() == {"V": 0.128, "C": 0.663}


def test_a_row_never_left_is_undefined_and_what_needs_it_says_so():
    fit = mc.fit_chain("abac")
    assert fit.transition_matrix.loc["c"].isna().all() and fit.standard_errors.loc["c"].isna().all()
    for method in ("clopper_pearson", "wilson", "wald"):
        low, high = fit.confidence_interval(method=method)
        assert (low.loc["c"] == 0).all() and (high.loc["c"] == 1).all()
    assert "No step out of 'c'" in repr(fit)
    with pytest.raises(ValueError, match=r"undefined from 'c'.*absorbing="):
        _ = fit.chain


def test_a_declared_absorbing_state_stays():
    fit = mc.fit_chain([list("ae"), list("abe")], absorbing="e")
    low, high = fit.confidence_interval()
    for table in (fit.transition_matrix, fit.chain.transition_matrix, low, high):
        assert table.loc["e"].tolist() == [0, 0, 1]
    assert fit.counts.loc["e"].sum() == 0 and fit.n_transitions == 3


def test_none_of_two_has_a_proper_interval():
    low, high = mc.fit_chain("aaa", states="ab").confidence_interval()
    assert (low.loc["a", "b"], high.loc["a", "b"]) == pytest.approx((0, 0.842), abs=5e-4)


@pytest.mark.parametrize(("method", "name"), [("clopper_pearson", "exact"), ("wilson", "wilson")])
def test_intervals_match_scipy(method, name):
    counts = np.array([[0, 3, 40], [7, 0, 0], [1, 1, 998]])
    low, high = mc.fit_chain(mc.TransitionCounts(counts)).confidence_interval(0.9, method)
    for (x, y), count in np.ndenumerate(counts):
        expected = stats.binomtest(count, counts[x].sum()).proportion_ci(0.9, name)
        assert (low.loc[x, y], high.loc[x, y]) == pytest.approx(tuple(expected), abs=1e-9)


@pytest.mark.parametrize(
    "forbidden",
    [
        [("a", "c"), ("c", "b"), ("c", "c")],
        np.array([[0, 0, 1], [0, 0, 0], [0, 1, 1]], dtype=bool),
        pd.DataFrame({"c": [True, True], "b": [True, False]}, index=["c", "a"]),
    ],
)
def test_structural_zeros_have_no_uncertainty(forbidden):
    fit = mc.fit_chain("aababc", forbidden=forbidden)
    _, high = fit.confidence_interval()
    assert high.loc["a", "c"] == fit.standard_errors.loc["a", "c"] == 0
    assert high.loc["b", "b"] > 0.5
    assert fit.chain.transition_matrix.loc["c"].tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"absorbing": "a"}, "from 'a' to 'b'"),
        ({"absorbing": "z"}, "absorbing has the unknown state 'z'"),
        ({"forbidden": [("b", "a")]}, "from 'b' to 'a'"),
        ({"forbidden": [("b", "a"), ("b", "b")]}, "no step open to 'b'"),
        ({"forbidden": [[0, 1], [1, 0]]}, "tuples"),
        ({"order": 30}, "past the limit of 20.*select_order"),
        ({"order": 4}, "5 observations in a row"),
        ({"order": -1}, "order must be a whole number"),
        ({"order": 0, "absorbing": "b"}, "order=1"),
        ({"states": "aab"}, "more than once"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mc.fit_chain("aaba", **options)


def test_an_order_too_large_for_memory_is_refused_before_counting():
    with pytest.raises(ValueError, match="different words"):
        mc.fit_chain(np.arange(2_000_000) % 10, order=20)


def test_a_count_table_fits_only_order_one():
    with pytest.raises(ValueError, match="needs the paths"):
        mc.fit_chain(mc.TransitionCounts([[1, 2], [3, 4]]), order=2)


@pytest.mark.parametrize("order", [0, 1, 2, 4])
def test_any_order_matches_a_plain_count(order):
    rng = np.random.default_rng(order)
    paths = [rng.choice(list("abc"), size).tolist() for size in (1, 3, 40, 200)]
    words = Counter(tuple(p[i : i + order + 1]) for p in paths for i in range(len(p) - order))
    totals = Counter(word[:-1] for word in words.elements())
    fit = mc.fit_chain(paths, order=order)
    matrix = fit.transition_matrix
    for word, count in words.items():
        row = {0: "any", 1: word[0]}.get(order, word[:-1])
        assert matrix.loc[row][word[-1]] == count / totals[word[:-1]]
    expected = sum(count * np.log(count / totals[word[:-1]]) for word, count in words.items())
    assert fit.log_likelihood == pytest.approx(expected)
    assert fit.n_transitions == words.total() == fit.to_frame()["count"].sum()


def test_order_zero_gives_a_chain_with_equal_rows():
    assert mc.fit_chain("aaab", order=0).chain.matrix.tolist() == [[0.75, 0.25]] * 2


def test_a_higher_order_fit_is_absorbed():
    fit = mc.fit_chain([list("aaabe"), list("ababe")], order=3, absorbing="e")
    assert fit.chain.absorbing_states == [("e", "e", "e")]
    assert fit.chain.states.tolist() == fit.rows.tolist()


def test_a_cycle_of_certain_steps_completes_a_higher_order_chain():
    forbidden = [(x, y) for x in "bc" for y in "abc" if y == "a" or x == y]
    fit = mc.fit_chain("aaab", states="abc", order=2, forbidden=forbidden)
    assert fit.chain.closed_classes == [[("b", "c"), ("c", "b")]]


@pytest.mark.parametrize("order", [1, 2])
def test_the_largest_class_drops_the_way_in_and_the_way_out(order):
    core = "abbaababbaab"
    trimmed = mc.fit_chain(f"x{core}z", order=order).largest_class()
    assert trimmed.counts.equals(mc.fit_chain(core, order=order).counts)
    assert trimmed.chain.is_irreducible and trimmed.n_dropped == 2


def test_the_estimate_beats_every_other_matrix():
    rng = np.random.default_rng(0)
    path = rng.integers(3, size=60)
    fit = mc.fit_chain(path)
    assert fit.chain.log_likelihood(path) == pytest.approx(fit.log_likelihood)
    for _ in range(20):
        rival = 0.95 * fit.chain.matrix + 0.05 * rng.dirichlet(np.ones(3), 3)
        assert mc.MarkovChain(rival).log_likelihood(path) < fit.log_likelihood


@pytest.mark.parametrize("order", [0, 1, 2])
def test_results_are_plain_text_safe_html_and_strict_json(order):
    fit = mc.fit_chain(["<b>", "$x$", "<b>", "<b>", "end"], order=order)
    assert "np." not in repr(fit) and "<b>" not in fit._repr_html_()
    plain = json.loads(json.dumps(fit.to_dict(), allow_nan=False))
    assert plain["counts"] == fit.counts.to_numpy().tolist()


def test_changing_a_returned_table_leaves_the_fit_alone():
    fit = mc.fit_chain("aabab")
    for owner, name in [(fit, "counts"), (fit.chain, "mean_first_passage_times")]:
        table = getattr(owner, name)
        table.iloc[0, 1] = 99
        assert getattr(owner, name).iloc[0, 1] != 99


def test_a_clickstream_of_50000_pages_stays_sparse():
    rng = np.random.default_rng(0)
    clicks = np.concatenate([np.arange(50_000), rng.integers(50_000, size=200_000), [0]])
    tracemalloc.start()
    fit = mc.fit_chain(clicks)
    table, text, law = fit.to_frame(), repr(fit), fit.chain.stationary_distribution
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6 and table["count"].sum() == 250_000 and "50,000" in text
    # On a closed path, the fitted stationary law is exactly the share of visits.
    assert np.allclose(law, np.bincount(clicks[:-1]) / 250_000, rtol=1e-6, atol=0)
    with pytest.raises(ValueError, match="to_frame"):
        _ = fit.transition_matrix


@pytest.mark.parametrize("order", [1, 2])
def test_a_large_fit_exports_the_transitions_seen(order):
    fit = mc.fit_chain([f"page {k % 600}" for k in range(1300)], order=order)
    exported = json.loads(json.dumps(fit.to_dict(), allow_nan=False))["transitions"]
    table = fit.to_frame()
    assert exported.pop("from") == [list(x) if order > 1 else x for x in table.pop("from")]
    assert exported == table.to_dict("list")


@pytest.mark.parametrize(("n_states", "order"), [(3, 0), (3, 1), (3, 3), (50_000, 1), (50_000, 2)])
def test_32_bit_states_give_the_same_fit(n_states, order):
    path = np.append(np.arange(n_states), np.random.default_rng(0).integers(n_states, size=50_000))
    narrow, wide = (mc.fit_chain(path.astype(kind), order=order) for kind in (np.int32, np.int64))
    assert narrow.rows.equals(wide.rows)
    assert (narrow.sparse_counts != wide.sparse_counts).nnz == 0
