"""Add to Quarto's search index what search.js ranks by."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from html import escape
from pathlib import Path

from fastcore.nbio import read_nb
from pages import NBS, Page, without_numbers


def _tasks(pages: list[Page]) -> dict[Path, str]:
    """Return, by notebook, the tasks for which "Which function?" sends a reader to it."""
    guide = NBS / next(p.path for p in pages if without_numbers(p.path) == "manual/choosing")
    tasks: dict[Path, str] = defaultdict(str)
    row = re.compile(r"^\| ([^|]*) \|[^|]*\| \[[^]]*\]\(([^)#]*\.ipynb)", re.MULTILINE)
    for cell in read_nb(guide).cells:
        for task, target in row.findall(cell.source):
            tasks[(guide.parent / target).resolve().relative_to(NBS)] += f" {task}"
    return tasks


def annotate_index(index: Path, pages: list[Page]) -> None:
    """Give each entry its kind of page, and each page its file's name and tasks as keywords."""
    # Quarto would show the top of a page of the reference in place of the entry that matched.
    entries = json.loads(index.read_bytes())
    entries = [entry for entry in entries if not re.fullmatch("api/[^#]*", entry["href"])]
    by_url, tasks = {page.url: page for page in pages}, _tasks(pages)
    for entry in entries:
        url, _, anchor = entry["href"].partition("#")
        if (page := by_url.get(url)) is None:
            entry["kind"] = "reference"
            continue
        entry["kind"] = "lesson" if page.is_lesson else "internal" if page.is_internal else "guide"
        entry["text"] = re.sub(r"(Read first:|This page is the notebook) .*", "", entry["text"])
        # Quarto drops a heading that follows the title directly.
        entry["section"] = entry["section"] or anchor.replace("-", " ").capitalize()
        if not anchor:
            entry["keywords"] = f"{Path(url).stem.replace('_', ' ')} {tasks[page.path]}"
            entry["text"] = f"{escape(page.description)}\n{entry['text']}"
    index.write_text(json.dumps(entries), encoding="utf-8")
