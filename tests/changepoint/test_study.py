import json

import joblib
import numpy as np
import pandas as pd
import pytest

import markov_cpsi as mc
from markov_cpsi.changepoint.scan.study import Setting
from markov_cpsi.core.arguments import repeatable_generator

SMALL = {"jump": [0, 2], "h": 8, "n_rows": 80, "phi": 0.3, "n_replicates": 12, "rng": 5}


@pytest.fixture(scope="module")
def study():
    return mc.scan_study(**SMALL)


def test_rates_are_those_of_a_plain_loop(study):
    xi, null, power, reported, alarm = mc.ar1_autocovariance(0.3), [], [], [], []
    for stream in repeatable_generator(5).spawn(12):
        y = mc.simulate_series(80, [40], 2, xi=xi, rng=int(stream.integers(2**63))).y
        scan = mc.selective_scan(y, 8, 1, xi, alpha=0.3)
        distance = abs(scan.candidates - 40)
        null.extend(scan.pvalues[distance >= 8])
        power.append((scan.pvalues[distance <= 4] <= 0.3).any())
        reported.append(scan.significant[distance <= 4].any())
        alarm.append(scan.significant[distance >= 8].any())
    expected = [np.mean(each) for each in (np.array(null) <= 0.3, power, reported, alarm)]
    rates = study.to_frame(0.3).loc[1, ["level", "power", "adjusted_power", "false_alarm"]]
    assert rates.tolist() == pytest.approx(expected)
    assert study.null_pvalues(1).tolist() == null


@pytest.mark.parametrize(("backend", "n_jobs"), [("loky", 2), ("threading", 3)])
def test_any_number_of_workers_gives_the_same_study(study, backend, n_jobs):
    with joblib.parallel_config(backend):
        shared = mc.scan_study(**SMALL, n_jobs=n_jobs)
    pd.testing.assert_frame_equal(shared.candidates, study.candidates, check_exact=True)


def test_a_dask_cluster_gives_the_same_study(study):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config("dask"),
    ):
        shared = mc.scan_study(**SMALL)
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed.values()) > 0
    pd.testing.assert_frame_equal(shared.candidates, study.candidates, check_exact=True)


def test_a_setting_does_not_depend_on_the_others(study):
    alone = mc.scan_study(**SMALL | {"jump": 2})
    assert alone.null_pvalues().tolist() == study.null_pvalues(1).tolist()


def test_only_the_changed_channels_jump():
    setting = Setting(2.0, 3, 2, 0.0, 0.4, 5, "l2", "peak", "known", n_rows=20, k=None)
    series = setting.simulate(0)
    assert series.change_points == [10] and series.jumps.tolist() == [[2, 2, 0]]
    assert series.sigma[0].tolist() == [1, 0.4, 0.4]


def test_a_study_reports_itself(study):
    assert "12 series in each setting" in repr(study) and "np." not in repr(study)
    assert len(json.loads(json.dumps(study.to_dict(), allow_nan=False))["rates"]) == 2
    assert study.plot().lines[0].get_ydata()[1] == study.to_frame()["power"][1]


def test_a_study_without_candidates_has_no_level_and_no_alarm():
    rates = mc.scan_study(0, h=40, n_rows=80, n_replicates=1).to_frame().iloc[0]
    assert rates["n_null"] == 0 and np.isnan(rates["level"]) and rates["false_alarm"] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"jump": []}, "jump is empty"),
        ({"jump": "big"}, "jump must be a finite number"),
        ({"n_channels": 2, "n_changed": 3}, "n_changed must be at most"),
        ({"n_channels": 3, "correlation": -0.6}, "between -0.5 and 1"),
        ({"phi": 1}, "phi is a correlation"),
        ({"noise": "pink"}, "noise must be one of"),
        ({"h": 150}, "window of 300 rows"),
        ({"k": 2}, "Only aggregation='top_k'"),
        ({"aggregation": [[1, 0.5]]}, "takes no weights"),
        ({"n_replicates": 10**7}, "past the limit"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        mc.scan_study(**arguments)
