"""detect_changes on real series whose changes are known."""

import numpy as np
import pandas as pd
import pytest

import markov_cpsi as mc


def distances(truth, reported):
    return np.abs(np.subtract.outer(truth, [*reported, np.inf])).min(axis=1)


@pytest.mark.parametrize("dropped", range(16))
def test_the_nile(dropped):
    assert mc.detect_changes(mc.datasets.load_nile().iloc[dropped:]).labels.tolist() == [1899]


def test_the_recession_stands_out_and_survives_the_loss_of_any_sector():
    growth = mc.datasets.load_us_employment_growth()
    assert {2008, 2009} <= set(mc.detect_changes(growth).labels.year)
    for sector in growth:
        assert {2008, 2009} & set(mc.detect_changes(growth.drop(columns=sector)).labels.year)


@pytest.mark.parametrize("columns", [["Pace"], ["Pace", "HeartRate", "Distance"]])
def test_the_stages_of_a_run(shared_data, columns):
    found = mc.detect_changes(pd.read_csv(shared_data / "run_log.csv")[columns])
    assert found.change_points == pytest.approx([60, 96, 114, 174, 204, 240, 258, 317], abs=5)


def test_the_spikes_of_an_eeg_are_outliers(shared_data):
    found = mc.detect_changes(pd.read_csv(shared_data / "eeg_eye_state.csv").iloc[:, :14])
    spikes = np.array([898, 10386, 11509, 13179])
    assert set(spikes) <= set(found.outliers["position"])
    assert distances(spikes, found.change_points).min() > 20


@pytest.mark.parametrize("dropped", range(9))
def test_the_real_interest_rate(shared_data, dropped):
    rate = pd.read_csv(shared_data / "realint.csv")["rate"].iloc[dropped:]
    changes = mc.detect_changes(rate).labels
    assert distances([47], changes) <= 1 and distances([79], changes) <= 3


def test_the_seat_belt_law(shared_data):
    front = pd.read_csv(shared_data / "seatbelts.csv")["front"]
    found = mc.detect_changes(front)
    assert found.periods == [12] and found.change_points[-1] == 169
    assert mc.intervention_test(front, 169).pvalue < 0.01


def test_the_amplifications_of_a_tumour(shared_data):
    found = mc.detect_changes(pd.read_csv(shared_data / "lai2005fig4.csv"))
    assert found.change_points == [81, 85, 89, 96, 123, 133]


def test_the_great_moderation(shared_data):
    found = mc.detect_changes(pd.read_csv(shared_data / "gdp_growth.csv")["growth"])
    assert found.change_points == []
    assert found.variance_change_points == pytest.approx([136], abs=3)


def test_the_lockdowns_of_a_city(shared_data):
    found = mc.detect_changes(pd.read_csv(shared_data / "pedestrians_covid.csv")["y"])
    truth = [1023, 1101, 1133, 1244, 1352, 1357, 1456, 1470]
    assert found.periods == [7] and np.sum(distances(truth, found.change_points) <= 3) >= 5


def test_global_warming(shared_data):
    found = mc.detect_changes(pd.read_csv(shared_data / "global_temp.csv")["temp_anomaly"])
    assert found.trend and found.fitted.iloc[-1, 0] - found.fitted.iloc[90, 0] > 0.6


def test_a_light_going_out_has_a_narrow_interval(shared_data):
    found = mc.detect_changes(pd.read_csv(shared_data / "occupancy.csv")["Light"])
    first, last = found.location_intervals[found.change_points.index(16)]
    assert last - first <= 3
