import json
from pathlib import Path

import pytest

import markov_cpsi as mc

NBS = Path(__file__).parents[2] / "nbs"
NOTEBOOKS = sorted(NBS.glob("[0-9]*/**/*.ipynb"))


@pytest.mark.parametrize("name", [make.__name__ for make in mc.widgets.WIDGETS.values()])
def test_a_lesson_shows_the_widget_with_its_still_and_its_question(name):
    lessons = (
        json.loads(path.read_bytes()) for path in NOTEBOOKS if path.relative_to(NBS).parts[0] < "06"
    )
    (outputs,) = (
        cell["outputs"]
        for lesson in lessons
        for cell in lesson["cells"]
        if cell["cell_type"] == "code" and f"widgets.{name}()" in "".join(cell["source"])
    )
    shown = {kind: "".join(item) for each in outputs for kind, item in each["data"].items()}
    assert "image/png" in shown and "Try this." in shown["text/markdown"]


def test_no_notebook_holds_widget_state():
    assert [path.name for path in NOTEBOOKS if b"vnd.jupyter.widget" in path.read_bytes()] == []
