"""The server's refusals and settings. tests/browser runs it."""

import asyncio
import json
import os
import socket
import sys

import pytest

import markov_cpsi as mc
from markov_cpsi.files.options import MOST_BYTES
from markov_cpsi.widgets import page, server


@pytest.fixture
def with_voila(monkeypatch):
    monkeypatch.setattr(server, "find_spec", lambda name: True)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(server, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"markov_cpsi\[class\]"):
        mc.widgets.serve()


def test_a_busy_port_is_named(with_voila):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        with pytest.raises(OSError, match=f"port {port}: .* Choose another port"):
            mc.widgets.serve(port=port)


@pytest.mark.parametrize("port", [-1, 70_000, "web"])
def test_an_impossible_port_is_refused(with_voila, port):
    with pytest.raises(ValueError, match="port must be"):
        mc.widgets.serve(port=port)


def test_a_notebook_is_sent_to_the_classroom(with_voila):
    async def cell():
        mc.widgets.serve(port=0)

    with pytest.raises(RuntimeError, match=r"classroom\(\)"):
        asyncio.run(cell())


@pytest.mark.parametrize(
    ("host", "private"),
    [("127.0.0.1", True), ("localhost", True), ("::1", True), ("0.0.0.0", False), ("", False)],
)
def test_only_a_loopback_server_goes_without_a_token(host, private):
    settings = server._settings(host, 8866)
    assert bool(settings["token"]) == settings["tornado_settings"]["allow_remote_access"] != private
    assert server._address(host, 8866, settings["token"]).endswith(settings["token"] or "/")


def test_the_page_runs_on_this_python_and_leaves_nothing_behind(monkeypatch):
    pytest.importorskip("ipykernel")
    monkeypatch.setenv("JUPYTER_PATH", "mine")
    with page.written_page() as notebook:
        (kernel,) = notebook.parents[1].glob("kernels/*/kernel.json")
        assert json.loads(kernel.read_text())["argv"][0] == sys.executable
    assert not notebook.exists() and os.environ["JUPYTER_PATH"] == "mine"


def test_an_upload_may_be_as_large_as_the_reader_allows():
    assert page.MOST_UPLOAD == MOST_BYTES
