"""The README's commands find a wheel of everything, on each Python from the lowest on."""

import subprocess
import sys
from configparser import ConfigParser
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SETTINGS = ConfigParser(default_section="unused")
SETTINGS.read(ROOT / "settings.ini", encoding="utf-8")
LOWEST, NEWEST = int(SETTINGS["DEFAULT"]["min_python"].removeprefix("3.")), 15


@pytest.mark.parametrize("python", [f"3.{minor}" for minor in range(LOWEST, NEWEST + 1)])
def test_the_pins_resolve_to_wheels(python):
    extras = [wanted for name, wanted in SETTINGS["extras"].items() if name != "bench"]
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "-c", ROOT / "constraints.txt"]
    done = subprocess.run(
        [*command, "--only-binary", ":all:", "--python-version", python],
        input="\n".join([SETTINGS["DEFAULT"]["requirements"], *extras]),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
