"""Servers on the loopback address, a network that can fail, and a student's moves."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect

import markov_cpsi as mc

ROOT = Path(mc.__file__).parents[1]
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
# One call, so that the image cannot be replaced between the check and the reading.
FINISHED_FIGURE = """image => {
    const is_drawing = image.closest(".cpsi-lab").classList.contains("cpsi-busy");
    if (is_drawing || !image.complete || !image.naturalWidth) return null;
    const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight);
    const pen = canvas.getContext("2d");
    pen.drawImage(image, 0, 0);
    const pixels = pen.getImageData(0, 0, canvas.width, canvas.height).data;
    return [image.src, pixels.reduce((hash, value) => (31 * hash + value) | 0, 0)];
}"""


@dataclass
class Server:
    address: str
    process: psutil.Process

    def kernels(self):
        return set(self.process.children())


@contextmanager
def running(folder, *arguments):
    """Run Python until it prints the widgets' address, and stop it afterwards with Ctrl-C."""
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(
        [sys.executable, *arguments],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
        # A shell's background job ignores Ctrl-C, and so would the server.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            announcement = process.stdout.readline()
            assert announcement.startswith("The widgets are at http://127.0.0.1:")
            yield Server(announcement.split()[-1], psutil.Process(process.pid))
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


class Network:
    """A relay to a server. While `silent` it loses all traffic, and `hang_up` closes its lines."""

    def __init__(self, address):
        self.silent, self._port, self._lines = False, urlsplit(address).port, []
        self._door = socket.create_server(("127.0.0.1", 0))
        relayed = f":{self._door.getsockname()[1]}/"
        self.address = address.replace(f":{self._port}/", relayed)
        threading.Thread(target=self._answer, daemon=True).start()

    def hang_up(self):
        while self._lines:
            with self._lines.pop() as line, suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)

    def mend(self):
        self.hang_up()
        self.silent = False

    def close(self):
        self._door.close()
        self.hang_up()

    def _answer(self):
        with suppress(OSError):
            while True:
                near, _ = self._door.accept()
                if self.silent:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._port))
                self._lines += [near, far]
                for ends in (near, far), (far, near):
                    threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source, target):
        with suppress(OSError):
            while data := source.recv(2**16):
                if not self.silent:
                    target.sendall(data)
            target.shutdown(socket.SHUT_WR)


def eventually(condition, seconds=60):
    """Wait for a condition, for less time than the server takes to cull a forgotten kernel."""
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.1)


def open_tab(page, title):
    page.get_by_role("tab", name=title).click()
    lab = page.locator(".widget-tab-contents > *").nth(list(mc.widgets.WIDGETS).index(title))
    expect(lab.locator(".cpsi-question")).to_be_visible()
    return lab


def type_into(box, text):
    box.fill(text)
    box.press("Enter")


def upload(page, lab, name, content):
    with page.expect_file_chooser() as chooser:
        lab.get_by_role("button", name="Upload").click()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content})


def expect_new_figure(lab, action):
    def source_and_pixels():
        return lab.page.wait_for_function(FINISHED_FIGURE, arg=figure.element_handle()).json_value()

    figure = lab.locator(".cpsi-figure")
    source, before = source_and_pixels()
    action()
    expect(figure).not_to_have_attribute("src", source)
    assert source_and_pixels()[1] != before
    expect(lab.locator(".cpsi-error")).to_have_count(0)
