"""Every way of holding times gives the same order, the same gaps and the same local dates."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

import markov_cpsi as mc
from markov_cpsi.changepoint.data.series import as_series

N = 60
STATES = np.random.default_rng(0).choice(["a", "b", "c"], N)
DAYS = pd.date_range("2023-03-01", periods=N)
INDEXES = {
    "datetimes": DAYS,
    "local midnights": DAYS.tz_localize("Europe/Rome"),
    "London's midnights in UTC": DAYS.tz_localize("Europe/London").tz_convert("UTC"),
    "dates": pd.Index(DAYS.date),
    "text": DAYS.astype(str),
    "text with offsets": DAYS.tz_localize("Europe/Rome").astype(str),
    "hours with offsets": pd.date_range("2023-10-28", periods=N, freq="h", tz="Europe/Rome").astype(
        str
    ),
    "periods": pd.period_range("2001-01", periods=N, freq="M"),
    "durations": pd.to_timedelta(range(N), unit="s"),
    "years": pd.RangeIndex(1950, 1950 + N),
    "numbered days": pd.Index(range(N), name="day"),
    "seconds": pd.Index(np.arange(N) / 10, name="time"),
    "seasons": pd.Index([f"{year}/{(year + 1) % 100:02d}" for year in range(1950, 1950 + N)]),
    "categories": pd.CategoricalIndex(DAYS),
    "intervals": pd.interval_range(DAYS[0], periods=N),
    "one firm": pd.MultiIndex.from_product([["x"], DAYS]),
}
HOLE = np.r_[:20, 33:N]


@pytest.mark.parametrize("name", INDEXES)
def test_every_kind_of_index_has_an_order_and_gaps(name):
    path = pd.Series(STATES, INDEXES[name])
    assert mc.count_transitions(path).n_transitions == N - 1
    assert mc.count_transitions(path.iloc[HOLE]).n_transitions == len(HOLE) - 2
    assert mc.count_transitions([path.iloc[HOLE], path]).n_transitions == len(HOLE) + N - 3
    with pytest.raises(ValueError, match="not in time order"):
        mc.count_transitions(path.iloc[::-1])
    y = pd.Series(np.arange(N), INDEXES[name]).iloc[::-1]
    with pytest.raises(ValueError, match=r"not in time order.*sort_index"):
        as_series(y)
    assert as_series(y.reset_index(drop=True)).values[0] == N - 1


@pytest.mark.parametrize("name", [name for name in INDEXES if name != "one firm"])
def test_a_long_table_and_an_index_agree(name):
    table = pd.DataFrame({"when": INDEXES[name], "state": STATES}).iloc[HOLE]
    paths = mc.paths_from_table(table.sample(frac=1, random_state=0), time="when")
    assert paths.lengths.tolist() == [20, N - 33]


def test_the_nile_backwards_is_refused():
    with pytest.raises(ValueError, match=r"row 1 \(1969\)"):
        mc.detect_changes(mc.datasets.load_nile()[::-1])
    months = pd.MultiIndex.from_product([[2001, 2002], range(1, 13)], names=["year", "month"])
    assert len(as_series(pd.Series(1.0, months)).index) == 24
    with pytest.raises(ValueError, match="not in time order"):
        as_series(pd.Series(1.0, months[::-1]))


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(range(N))[::-1],
        pd.Index(range(2000, 2000 + N), name="patient_id")[::-1],
        pd.Index(np.arange(N) % 24, name="hour"),
        pd.Index([f"s{i}" for i in range(N)])[::-1],
    ],
)
def test_other_indexes_only_label_the_rows(index):
    assert mc.count_transitions(pd.Series(STATES, index)).n_transitions == N - 1


def test_a_given_step_makes_any_longer_interval_a_gap():
    table = pd.DataFrame({"year": [2004, 2006, 2008, 2011, 2013], "state": list("ababb")})
    with pytest.raises(ValueError, match=r'step=2 .*step="event"'):
        mc.paths_from_table(table, time="year")
    assert mc.paths_from_table(table, time="year", step=2).lengths.tolist() == [3, 2]
    assert mc.count_transitions(table.set_index("year")).n_transitions == 3


def test_polars_keeps_its_names_and_its_dates():
    frame = pl.DataFrame({"when": list(DAYS.date), "x": np.arange(N), "y": [None, *range(1, N)]})
    series = as_series(frame)
    assert series.index.equals(DAYS) and list(series.channels) == ["x", "y"]
    assert np.isnan(series.values[0, 1])
    with pytest.raises(ValueError, match="not in time order"):
        as_series(frame.reverse())
    days = frame.select("when").with_columns(state=STATES)[HOLE]
    assert mc.count_transitions(days).n_transitions == len(HOLE) - 2
    assert mc.paths_from_table(days.reverse(), time="when").n_gaps == 1
    assert mc.count_transitions([days["state"], days["state"]]).n_transitions == 2 * len(HOLE) - 2


def test_an_xarray_runs_along_its_time():
    array = xr.DataArray(np.eye(2, N, dtype=int), {"site": ["p", "q"], "time": DAYS})
    series = as_series(array)
    assert series.values.shape == (N, 2) and list(series.channels) == ["p", "q"]
    for paths in array, array.T:
        assert mc.count_transitions(paths.isel(time=HOLE)).n_transitions == 2 * (len(HOLE) - 2)
    unnamed = array.rename(time="x").drop_vars("x")
    with pytest.raises(ValueError, match="Which dimension of y is time, 'site' or 'x'"):
        as_series(unnamed)
    assert as_series(unnamed.rename({"x": "time"})).values.shape == (N, 2)


@pytest.mark.parametrize("dtype", ["float16", ">f8", ">f4", ">i4", ">u2", ">U1", ">U3"])
def test_states_of_any_width_and_byte_order(dtype):
    path = np.array([0, 1, 1, 2, 0]).astype(dtype)
    for paths in path, pd.Series(path), [path]:
        assert mc.count_transitions(paths).matrix.tolist() == [[0, 1, 0], [0, 1, 1], [1, 0, 0]]


def test_taking_paths_repeats_their_gaps():
    table = pd.DataFrame({"who": list("ppppqq"), "state": ["a", "b", None, "a", "b", "b"]})
    taken = mc.paths_from_table(table, path="who").take(np.array([1, 0, 0]))
    assert (taken.n_paths, taken.n_gaps, taken.codes.tolist()) == (3, 2, [1, 1, 0, 1, 0, 0, 1, 0])
