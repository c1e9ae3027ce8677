"""A lesson, opened and run in JupyterLab."""

import json
import os
import re
import subprocess
import sys
from contextlib import closing

import pytest
from browser.driving import ROOT, Network, eventually, expect_new_figure
from playwright.sync_api import expect

(LESSON,) = (ROOT / "nbs").rglob("*_polyhedral_lemma.ipynb")


@pytest.fixture
def lesson(tmp_path):
    """A copy of the lesson with no outputs."""
    notebook = json.loads(LESSON.read_bytes())
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    (tmp_path / "lesson.ipynb").write_text(json.dumps(notebook))
    return tmp_path / "lesson.ipynb"


@pytest.fixture
def jupyterlab(lesson, tmp_path_factory):
    """Serve the lesson with none of this computer's Jupyter settings, and yield its address."""
    home = tmp_path_factory.mktemp("jupyter")
    folders = {f"JUPYTER_{kind}_DIR": str(home) for kind in ("CONFIG", "DATA", "RUNTIME")}
    environment = os.environ | folders | {"PYTHONPATH": str(ROOT)}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    offline = ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command = [sys.executable, "-m", "jupyterlab", *options, *offline]
    with subprocess.Popen(command, cwd=lesson.parent, env=environment) as process:
        try:
            eventually(lambda: list(home.glob("jpserver-*.html")))
            (record,) = home.glob("jpserver-*.json")
            yield "{url}lab/tree/lesson.ipynb?token={token}".format(
                **json.loads(record.read_text())
            )
        finally:
            process.terminate()


def choose(page, menu, command):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(f".lm-Menu-item[data-command='{command}']").click()


def saved_code_cells(page, lesson):
    before = lesson.stat().st_mtime_ns
    choose(page, "File", "docmanager:save")
    eventually(lambda: lesson.stat().st_mtime_ns > before and lesson.read_bytes().endswith(b"}\n"))
    return [cell for cell in json.loads(lesson.read_bytes())["cells"] if "outputs" in cell]


def test_a_lesson_runs_and_its_widget_responds_until_its_kernel_is_lost(lesson, jupyterlab, visit):
    with closing(Network(jupyterlab)) as network:
        page = visit(network.address)
        kernel = page.locator(".jp-Notebook-ExecutionIndicator")
        # That indicator starts as "idle" with no kernel, and cells that are run then are skipped.
        expect(page.locator("#jp-main-statusbar")).to_contain_text("(ipykernel) | Idle")
        choose(page, "Run", "runmenu:run-all")
        expect(kernel).to_have_attribute("data-status", "busy")
        expect(kernel).to_contain_text(re.compile(r"Executed \d+ cells"))
        cells = saved_code_cells(page, lesson)
        assert [each for cell in cells for each in cell["outputs"] if "ename" in each] == []
        assert all(cell["execution_count"] for cell in cells)

        lab = page.locator(".cpsi-lab")
        page.mouse.move(640, 400)
        eventually(lambda: lab.is_visible() or page.mouse.wheel(0, -400))
        expect(lab.locator(".cpsi-reading")).to_contain_text("The statistic is 2.50")
        expect_new_figure(lab, lambda: lab.locator(".noUi-handle").first.press("ArrowRight"))
        expect(lab.locator(".cpsi-reading")).to_contain_text("The statistic is 2.55")

        def covered():
            return "Disconnected" in lab.evaluate("lab => getComputedStyle(lab, '::after').content")

        assert not covered()
        network.silent = True
        network.hang_up()
        eventually(covered)
        network.mend()
        eventually(lambda: not covered())
        page.close()
