"""Uploads at the limit. Playwright copies every message and dies of these, so we do without it."""

import json
import shutil
import subprocess
import urllib.request
from contextlib import closing

import numpy as np
import pytest
import websocket
from browser.driving import LOOPBACK_ONLY, eventually
from jupyter_client.session import Session
from jupyter_server.services.kernels.connection.base import serialize_binary_message

import markov_cpsi as mc
from markov_cpsi.widgets.page import MOST_UPLOAD


class Tab:
    """A tab of Chromium, driven by its DevTools protocol."""

    def __init__(self, line):
        self._line, self._events = line, {}

    def call(self, method, **params):
        self._line.send(json.dumps({"id": 1, "method": method, "params": params}))
        while "id" not in (message := json.loads(self._line.recv())):
            self._events[message["method"]] = message["params"]
        return message["result"]

    def run(self, script):
        return self.call("Runtime.evaluate", expression=script, userGesture=True)["result"].get(
            "value"
        )

    def wait_for(self, text):
        eventually(lambda: text in (self.run("document.body.innerText") or ""), seconds=180)

    def upload(self, path):
        self.call("Page.setInterceptFileChooserDialog", enabled=True)
        self.run("document.querySelector('.widget-upload').click()")
        eventually(lambda: self.run("true") and "Page.fileChooserOpened" in self._events)
        chooser = self._events.pop("Page.fileChooserOpened")["backendNodeId"]
        self.call("DOM.setFileInputFiles", files=[str(path)], backendNodeId=chooser)


@pytest.fixture(scope="module")
def tab(server, tmp_path_factory):
    profile = tmp_path_factory.mktemp("chromium")
    options = [
        "--headless",
        "--window-size=1280,720",
        "--no-sandbox",
        LOOPBACK_ONLY,
    ]
    options += ["--remote-debugging-port=0", f"--user-data-dir={profile}"]
    with subprocess.Popen([shutil.which("chromium"), *options, server.address]) as chromium:
        try:
            record = profile / "DevToolsActivePort"
            eventually(lambda: record.exists() and record.read_text())
            devtools = f"http://127.0.0.1:{record.read_text().split()[0]}/json"

            def pages():
                with urllib.request.urlopen(devtools) as targets:
                    return [each for each in json.load(targets) if each["type"] == "page"]

            eventually(pages)
            address = pages()[0]["webSocketDebuggerUrl"]
            with closing(websocket.create_connection(address, 180, suppress_origin=True)) as line:
                tab = Tab(line)
                tab.call("Page.enable")
                tab.wait_for("Try this.")
                yield tab
        finally:
            chromium.terminate()


def padded_nile(path, n_bytes):
    """Write a file of any size that is quick to analyse: the Nile as npy, and then zeros."""
    with path.open("wb") as file:
        np.save(file, mc.datasets.load_nile().to_numpy())
        file.truncate(n_bytes)
    return path


def test_an_upload_past_the_limit_is_refused_by_name_and_one_at_it_is_read(tab, tmp_path):
    last = "[...document.querySelectorAll('[role=tab]')].pop()"
    place = json.loads(tab.run(f"JSON.stringify({last}.getBoundingClientRect())"))
    click = {"x": place["x"] + 9, "y": place["y"] + 9, "button": "left", "clickCount": 1}
    for step in "mousePressed", "mouseReleased":
        tab.call("Input.dispatchMouseEvent", type=step, **click)
    tab.wait_for("Download the table")
    tab.upload(padded_nile(tmp_path / "over.npy", MOST_UPLOAD + 1))
    tab.wait_for("over.npy has 451 MB")
    assert "Download the table" not in tab.run("document.body.innerText")
    tab.upload(padded_nile(tmp_path / "full.npy", MOST_UPLOAD))
    tab.wait_for("Read full.npy")
    tab.wait_for("Download the table")


def test_a_message_past_a_hundred_megabytes_may_come_as_one_frame(tab, server):
    kernel = tab.run("jupyterapp.widgetManager.kernel.id")
    address = f"{server.address.replace('http', 'ws')}api/kernels/{kernel}/channels"
    request = Session().msg("comm_info_request") | {"channel": "shell"}
    with closing(websocket.create_connection(address, 180)) as line:
        message = serialize_binary_message(request | {"buffers": [bytes(110_000_000)]})
        line.sock.sendall(
            websocket.ABNF.create_frame(message, websocket.ABNF.OPCODE_BINARY).format()
        )
        reply = next(text for text in line if "comm_info_reply" in str(text[:1000]))
    assert json.loads(reply)["parent_header"]["msg_id"] == request["msg_id"]
