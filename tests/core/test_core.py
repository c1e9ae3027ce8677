import json

import numpy as np
import pandas as pd
import pytest

from markov_cpsi.core.arguments import check_count, check_level, repeatable_generator
from markov_cpsi.core.progress import progress
from markov_cpsi.core.results import Summary, format_pvalue, to_plain


@pytest.mark.parametrize("value", [0, 1, 5, -0.1, float("nan"), "0.05", None])
def test_a_level_lies_between_zero_and_one(value):
    with pytest.raises(ValueError, match="alpha must be a fraction"):
        check_level(value, "alpha")


@pytest.mark.parametrize("value", [0, 2.5, True, "3", float("inf"), None])
def test_a_count_is_a_whole_number(value):
    with pytest.raises(ValueError, match="h must be a whole number of at least 1"):
        check_count(value, "h", minimum=1)


def test_no_seed_means_the_same_stream_on_every_call():
    assert repeatable_generator(None).random() == repeatable_generator(None).random()


def test_an_underflowed_pvalue_is_written_from_its_logarithm():
    assert format_pvalue(0.0, -1000.0) == "< 1e-434"


def test_every_part_of_a_summary_is_escaped():
    tag = "<script>"
    table = pd.DataFrame({tag: [tag]}, index=pd.Index([tag], name=tag))
    assert tag not in Summary(tag, tag, {tag: table}, [(tag, tag)]).to_html()


def test_plain_values_are_strict_json():
    value = {np.int64(1): np.array([np.nan, np.inf, 2]), "day": pd.Timestamp("2020-02-03")}
    text = json.dumps(to_plain(value), allow_nan=False)
    assert text == '{"1": [null, null, 2.0], "day": "2020-02-03"}'


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_in_a_terminal_and_loses_no_item(terminal, monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    assert list(progress(range(5), "Counting", delay=0)) == [0, 1, 2, 3, 4]
    assert ("Counting" in capsys.readouterr().err) == terminal
