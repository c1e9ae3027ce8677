import csv
import io
import os
from pathlib import Path

import pandas as pd
import pytest

import markov_cpsi as mc
from markov_cpsi.files.export import table_to_csv, write_table, write_whole


def rows(table, delimiter=","):
    return list(csv.reader(io.StringIO(table_to_csv(table)), delimiter=delimiter))


@pytest.mark.parametrize(
    "label",
    ["=1+1", "+A1", "-A1", "@SUM(A1)", " =A1", "\t=A1", "1-5", "01", "1e5", "MARCH1", "TRUE"],
)
def test_a_label_that_a_spreadsheet_would_change_is_marked_as_text(label):
    table = pd.DataFrame({label: pd.Categorical([label])}, index=pd.Index([label], name="from"))
    assert rows(table) == [["from", f"'{label}"], [f"'{label}", f"'{label}"]]


def test_words_numbers_and_dates_are_left_alone():
    table = pd.DataFrame({"a": ["6+, wet"], "b": -1.5, "c": pd.Timestamp("2008-10-01"), "d": None})
    assert rows(table.assign(e="10"))[1] == ["6+, wet", "-1.5", "2008-10-01", "", "10"]


def test_a_semicolon_starts_no_cell():
    assert rows(pd.DataFrame({"a": ["x;=A1"]}), ";")[1] == ["x;=A1"]


def test_a_result_is_saved_with_a_mark_for_excel(tmp_path):
    write_table(mc.fit_chain(["é", "a", "é"]), tmp_path / "fit.csv")
    assert (tmp_path / "fit.csv").read_bytes().startswith(b"\xef\xbb\xbffrom,to,count")
    assert pd.read_csv(tmp_path / "fit.csv")["from"].tolist() == ["a", "é"]


def test_a_failure_leaves_every_file_as_it_was(tmp_path):
    old = tmp_path / "old.csv"
    old.write_text("old")
    with pytest.raises(OSError, match=r"new\.png"):
        write_whole({old: b"new", tmp_path / "absent" / "new.png": b"new"})
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"


@pytest.mark.parametrize("locked", ["a.csv", "c.csv"])
def test_a_file_that_cannot_be_replaced_is_named_and_the_others_are_put_back(
    tmp_path, monkeypatch, locked
):
    def replace(draft, target):
        if target.name == locked:  # As Windows does for a file that is open in Excel.
            raise PermissionError(13, "Permission denied")
        os.replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace)
    for name in "a.csv", "c.csv":
        (tmp_path / name).write_text("old")
    with pytest.raises(PermissionError, match=locked):
        write_whole({tmp_path / name: b"new" for name in ("a.csv", "b.csv", "c.csv")})
    assert {f.name: f.read_text() for f in tmp_path.iterdir()} == {"a.csv": "old", "c.csv": "old"}


def test_a_replaced_file_keeps_its_permissions_and_its_links(tmp_path):
    private, link = tmp_path / "private.csv", tmp_path / "link.csv"
    private.touch(0o600)
    link.symlink_to(private)
    write_whole({link: b"new"})
    assert private.stat().st_mode & 0o777 == 0o600 and private.read_text() == "new"
    assert sorted(tmp_path.iterdir()) == [link, private]
