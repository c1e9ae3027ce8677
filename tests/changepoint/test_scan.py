"""selective_scan: reference values, error control, users' inputs and refusals."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.linalg import toeplitz

import markov_cpsi as mc
from markov_cpsi.changepoint.scan import scanner
from markov_cpsi.core.replicates import monte_carlo_margin
from markov_cpsi.selective import tails

WHITE = {"sigma": 1, "xi": 1}
REFERENCE = json.loads((Path(__file__).parent / "selective_scan.json").read_text())


def noise(*shape, seed=1):
    return np.random.default_rng(seed).standard_normal(shape)


@pytest.fixture
def x():
    return noise(200, seed=0) + 3 * (np.arange(200) >= 100)


def strongest(scan):
    return scan.log_pvalues.min()


@pytest.mark.parametrize(
    ("case", "expected"), [(case, each) for case in REFERENCE for each in case["expected"]]
)
def test_pvalues_match_the_brute_force_reference(case, expected):
    options = {name: expected[name] for name in ("aggregation", "k", "conditioning")}
    xi = mc.ar1_autocovariance(case["xi_ar1"])
    scan = mc.selective_scan(case["y"], case["h"], case["sigma"], xi, **options)
    assert scan.candidates.tolist() == expected["candidates"]
    assert scan.statistics == pytest.approx(expected["statistics"], abs=1e-9)
    assert scan.pvalues == pytest.approx(expected["pvalues"], abs=1e-6)


def test_the_nile_changes_in_1899():
    scan = mc.selective_scan(mc.datasets.load_nile(), h=20)
    assert scan.change_points == [28] and scan.labels.tolist() == [1899]
    assert "1899" in repr(scan) and "Approximate" in repr(scan) and not scan.exact


def test_the_recession_stands_out_in_twelve_sectors():
    scan = mc.selective_scan(mc.datasets.load_us_employment_growth(), h=8)
    assert {2008, 2009} <= set(scan.labels.year) <= {2008, 2009, 2010}


@pytest.mark.parametrize(("factor", "offset"), [(0.01, 0), (100, 0), (-1e-30, 0), (1, 1e9)])
def test_units_and_offsets_change_nothing(x, factor, offset):
    scan, plain = mc.selective_scan(factor * x + offset, 20), mc.selective_scan(x, 20)
    assert scan.change_points == plain.change_points == [100]
    assert strongest(scan) == pytest.approx(strongest(plain), rel=1e-4)


@pytest.mark.parametrize("aggregation", ["l2", "max", "double_cusum"])
@pytest.mark.parametrize("beside", ["loud noise", "constant", "copy", "empty"])
def test_a_useless_channel_does_not_hide_the_change(x, beside, aggregation):
    other = {"loud noise": 1000 * noise(200), "constant": 5.0, "copy": 2 * x, "empty": np.nan}
    frame = pd.DataFrame({"x": x, "other": other[beside]})
    scan = mc.selective_scan(frame, 20, aggregation=aggregation)
    assert scan.change_points == [100]
    assert ("Channels set aside: other" in repr(scan)) == (beside != "loud noise")


@pytest.mark.parametrize("given", [{}, WHITE])
@pytest.mark.parametrize("gaps", [[30], [0, 1, 95, 199], range(40, 80)])
def test_gaps_leave_the_change_at_its_original_position(x, gaps, given):
    x[gaps] = np.nan
    scan = mc.selective_scan(x, 20, **given)
    assert scan.change_points == [100] and "incomplete row" in repr(scan)
    np.testing.assert_allclose(scan.scores()[scan.candidates], scan.statistics)
    low, high = scan.confidence_interval(at=100)
    assert low < scan.scores()[100] < high


@pytest.mark.parametrize("row", [0, 50, 110])
def test_an_outlier_is_reported_and_is_no_change(x, row):
    x[row] = 1000
    scan = mc.selective_scan(x, 20)
    assert scan.change_points == [100] and x[row] == 1000
    assert f"replaced by the running median, at {row}." in repr(scan)


@pytest.mark.parametrize("conditioning", ["peak", "candidate", "set"])
def test_a_noiseless_step_is_found(conditioning):
    assert mc.selective_scan([0] * 22 + [5] * 13, 5, conditioning=conditioning).change_points == [
        22
    ]


@pytest.mark.parametrize("given", [{}, WHITE, {"sigma": 1}, {"xi": 1}])
def test_a_constant_series_has_no_candidate(given):
    scan = mc.selective_scan(np.full((100, 2), 0.1), 10, **given)
    assert scan.change_points == [] and scan.to_frame().empty and "No change" in repr(scan)
    assert scan.confidence_interval()[0].size == 0 and scan.contrasts().empty
    assert json.loads(json.dumps(scan.to_dict(), allow_nan=False))["pvalues"] == []


def test_nine_alternating_jumps_are_all_found():
    changes = np.arange(1000, 10_000, 1000)
    y = mc.simulate_series(10_000, changes, jumps=np.resize([2, -2], 9), rng=0).y
    distances = abs(np.subtract.outer(mc.selective_scan(y, 50).change_points, changes))
    assert distances.min(axis=0).max() <= 2 and distances.min(axis=1).max() <= 10


def test_the_summary_points_out_changes_that_may_be_one(x):
    assert "Close together" in repr(mc.selective_scan(np.arange(100), 10, **WHITE))
    assert "Close together" not in repr(mc.selective_scan(np.r_[x, x], 20, **WHITE))


@pytest.mark.parametrize(("n_rows", "n_channels", "phi"), [(1000, 1, 0.8), (150, 8, 0.4)])
def test_dependent_noise_of_unknown_law_seldom_gives_a_change(n_rows, n_channels, phi):
    model = {"sigma": 0.5 + 0.5 * np.eye(n_channels), "xi": mc.ar1_autocovariance(phi)}
    series = (mc.simulate_series(n_rows, **model, rng=seed).y for seed in range(30))
    rate = np.mean([bool(mc.selective_scan(y, 10).change_points) for y in series])
    assert rate <= 0.05 + monte_carlo_margin(0.05, 30)


@pytest.mark.parametrize("conditioning", ["peak", "candidate", "set"])
def test_null_pvalues_are_uniform_and_naive_ones_are_not(conditioning):
    model = {"sigma": [[4, 1.2], [1.2, 1]], "xi": [1, 0.5, 0.2]}
    y = mc.simulate_series(15_000, **model, rng=0).y
    scan = mc.selective_scan(y, 8, **model, conditioning=conditioning)
    assert scan.exact and stats.kstest(scan.pvalues, "uniform").pvalue > 0.01
    assert np.mean(scan.naive_pvalues <= 0.05) > 3 * 0.05


def test_the_chance_of_any_false_change_is_near_alpha():
    found = [mc.selective_scan(y, 10, **WHITE, alpha=0.2).change_points for y in noise(600, 400)]
    assert abs(np.mean([bool(f) for f in found]) - (1 - np.exp(-0.2))) < monte_carlo_margin(
        0.2, 600
    )


@pytest.mark.parametrize("given", [{}, WHITE])
def test_a_40_sigma_jump_has_a_finite_log_pvalue(given):
    for conditioning in ("peak", "candidate", "set"):
        y = noise(200) + 40 * (np.arange(200) >= 100)
        scan = mc.selective_scan(y, 20, **given, conditioning=conditioning)
        assert scan.change_points == [100] and -np.inf < strongest(scan) < np.log(1e-6)


def test_l2_is_unchanged_by_mixing_the_channels(x):
    y, mixing = np.column_stack([x, noise(200)]), np.array([[2, 1], [-30, 0.5]])
    plain = mc.selective_scan(y, 20, **WHITE)
    mixed = mc.selective_scan(y @ mixing, 20, sigma=mixing.T @ mixing, xi=1)
    assert np.array_equal(mixed.candidates, plain.candidates)
    np.testing.assert_allclose(mixed.log_pvalues, plain.log_pvalues)


@pytest.mark.parametrize("conditioning", ["peak", "candidate", "set"])
def test_every_way_to_write_the_same_noise_agrees(x, conditioning):
    lags = np.array([1, 0.4, 0.1])
    forms = [(2, lags), ([1], 2 * lags), ([[2]], toeplitz(np.pad(lags, (0, 197))))]
    first, *others = (mc.selective_scan(x, 10, *form, conditioning=conditioning) for form in forms)
    for other in others:
        np.testing.assert_allclose(other.log_adjusted_pvalues, first.log_adjusted_pvalues, 1e-6)


@pytest.mark.parametrize("aggregation", ["l2", "sum"])
def test_contrasts_rebuild_the_scores_in_the_data_units(aggregation):
    sigma = np.array([[4, 1], [1, 9]])
    y = mc.simulate_series(200, [100], jumps=[5, -3], sigma=sigma, rng=0).y
    scan = mc.selective_scan(y, 15, sigma, 1, aggregation)
    jumps = [y[t : t + 15].mean(axis=0) - y[t - 15 : t].mean(axis=0) for t in scan.candidates]
    np.testing.assert_allclose((scan.contrasts() * np.array(jumps)).sum(axis=1), scan.statistics)


def test_a_candidate_is_the_best_split_of_its_window(x):
    x[90] = np.nan
    scan = mc.selective_scan(x, 20, **WHITE)
    own, beside = scan.split_scores(100), scan.split_scores(105)
    assert own.index.tolist() == [*range(80, 90), *range(91, 120)]
    assert own.idxmax() == beside.idxmax() == 100
    assert beside[105] == pytest.approx(scan.scores()[105])
    for position in (19, 90, 181):
        with pytest.raises(ValueError, match="from 20 to 180"):
            scan.split_scores(position)


def test_intervals_cover_the_true_contrast():
    series = mc.simulate_series(6000, range(60, 6000, 60), jumps=np.resize([1, -1], 99), rng=0)
    scan, mean = mc.selective_scan(series.y, 12, **WHITE), series.mean[:, 0]
    jumps = [mean[t : t + 12].mean() - mean[t - 12 : t].mean() for t in scan.candidates]
    truth, (low, high) = scan.contrasts()[0] * jumps, scan.confidence_interval(0.8)
    assert abs(np.mean((low < truth) & (truth < high)) - 0.8) < monte_carlo_margin(0.8, len(low))


@pytest.mark.parametrize(
    "convert",
    [
        list,
        lambda y: y.astype(np.uint8),
        lambda y: y.astype(np.float32),
        lambda y: y.astype(object),
        lambda y: y.astype(">f8"),
        lambda y: np.repeat(y, 2)[::2],
        lambda y: np.ma.masked_array(y),
        lambda y: pd.Series(y, dtype="Int64"),
        lambda y: {"count": y},
    ],
)
def test_containers_and_dtypes_give_the_same_scan(x, convert):
    counts = np.round(10 * x + 100)
    scan, plain = (mc.selective_scan(y, 20, 100, 1) for y in (convert(counts), counts))
    np.testing.assert_array_equal(scan.log_pvalues, plain.log_pvalues)


def test_a_result_survives_edits_to_its_input(x):
    scan = mc.selective_scan(x, 20, **WHITE)
    x[:] = 0
    np.testing.assert_allclose(scan.scores()[scan.candidates], scan.statistics)


def test_labels_stay_text(x):
    scan = mc.selective_scan(pd.Series(x, [f"<b>{i}" for i in range(200)]), 20, **WHITE)
    assert "&lt;b&gt;100" in scan._repr_html_() and "<b>" not in scan._repr_html_()
    assert scan.to_dict()["labels"] == ["<b>100"]


def test_blocks_of_a_memory_map_give_the_result_of_one_block(tmp_path, monkeypatch):
    y = noise(400_000, 4).astype(np.float32)
    y[[5, 2047, 2048, 300_000], 1] = np.nan
    np.save(tmp_path / "y.npy", y)
    monkeypatch.setattr(scanner, "_BLOCK_CELLS", 2**30)
    whole = mc.selective_scan(y, 30, **WHITE)
    monkeypatch.setattr(scanner, "_BLOCK_CELLS", 1)
    monkeypatch.setattr(scanner, "_MOST_COPIED", 0)
    tracemalloc.start()
    mapped = mc.selective_scan(np.load(tmp_path / "y.npy", mmap_mode="r"), 30, **WHITE)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(mapped.candidates, whole.candidates) and peak < y.nbytes
    np.testing.assert_allclose(mapped.statistics, whole.statistics, rtol=1e-9)


def test_a_series_that_looks_transposed_gets_a_warning():
    with pytest.warns(UserWarning, match="transposed") as caught:
        mc.selective_scan(noise(8, 100), 2, **WHITE)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"h": 50}, "window of 100 rows.* only 60 rows.*at most 30"),
        ({"h": 0}, "h must be a whole number"),
        ({"h": 2.5}, "h must be a whole number"),
        ({"alpha": 5}, "alpha must be a fraction"),
        ({"conditioning": "all"}, "conditioning must be one of"),
        ({"aggregation": "mean"}, "aggregation must be one of"),
        ({"aggregation": "top_k"}, "go together"),
        ({"aggregation": "max", "k": 1}, "go together"),
        ({"aggregation": "top_k", "k": 3}, "at most the number of channels, 2"),
        ({"aggregation": [1, 1, 1]}, "3 ranks"),
        ({"aggregation": [1, np.nan]}, "finite rank weights"),
        ({"aggregation": [1, -1]}, "running total"),
        ({"sigma": [[1, 2], [2, 1]]}, "sigma.*positive definite"),
        ({"xi": [1, 0.9]}, "xi is not positive definite"),
        ({"y": []}, "empty"),
        ({"y": [np.nan] * 20}, "every value is missing"),
        ({"y": [[1, 2], [3]]}, "differ in length"),
        ({"y": np.zeros((20, 2, 2))}, "T × N"),
        ({"y": [1, 2, "three", 4]}, "row 2.*'three'"),
        ({"y": pd.Series([1, np.inf], [1990, 1991])}, r"infinite value at row 1 \(1991\)"),
        ({"y": {"day": pd.date_range("2020", periods=20), "x": range(20)}}, "'day'.*set_index"),
        ({"y": {"a": range(30), "b": [1] * 5 + [np.nan] * 25}}, "'b' has the most gaps"),
        ({"y": [1, 2, 4, 3], "h": 2}, "Give both sigma and xi"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        mc.selective_scan(**({"y": noise(60, 2), "h": 5} | arguments))


@pytest.mark.filterwarnings("ignore:.*transposed")
@pytest.mark.parametrize(("n_channels", "aggregation"), [(50_000, "l2"), (2001, "double_cusum")])
def test_too_many_channels_are_refused(n_channels, aggregation):
    with pytest.raises(ValueError, match=f"{n_channels:,} channels.*detect_changes"):
        mc.selective_scan(np.zeros((12, n_channels)), 2, aggregation=aggregation)


def test_an_interval_is_refused_where_there_is_no_candidate(x):
    with pytest.raises(ValueError, match="99 is not one"):
        mc.selective_scan(x, 20, **WHITE).confidence_interval(at=[100, 99])


@pytest.mark.parametrize("n_rows", [200, 5000])
def test_an_outlier_does_not_flatten_the_plot(n_rows):
    from matplotlib.figure import Figure

    y = noise(n_rows)
    y[30] = 1000
    top = mc.selective_scan(y, 20).plot(Figure().subplots(3))[0]
    assert top.get_ylim()[1] < 10 and y[30] == 1000
    assert top.get_legend_handles_labels()[1] == ["outlier"]


def test_an_undefined_pvalue_is_an_error_and_not_no_change(monkeypatch):
    monkeypatch.setattr(tails, "fdtr", lambda n, df, x: np.nan * x)
    monkeypatch.setattr(tails, "fdtrc", lambda n, df, x: np.nan * x)
    y = mc.simulate_series(200, [100], jumps=[2, 2], rng=0).y
    with np.errstate(invalid="ignore"), pytest.raises(FloatingPointError, match="NaN"):
        mc.selective_scan(y, 20, conditioning="candidate")


def test_a_step_is_found_where_the_f_distribution_is_nan_at_infinity(monkeypatch):
    """As in SciPy 1.15 and 1.16."""
    monkeypatch.setattr(
        tails, "fdtr", lambda n, df, x: np.where(np.isinf(x), np.nan, stats.f.cdf(x, n, df))
    )
    y = mc.simulate_series(200, [100], jumps=[2, 2], rng=0).y
    scan = mc.selective_scan(y, 20, conditioning="candidate")
    assert scan.change_points == [100]
    assert scan.finding().startswith("1 change") and scan.finding() in repr(scan)
