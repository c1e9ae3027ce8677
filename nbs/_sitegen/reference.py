"""The API reference, from the public names and their NumPy-style docstrings."""

from __future__ import annotations

import inspect
import re
import textwrap
from functools import cache, cached_property
from itertools import takewhile
from typing import Any

import griffe
from pages import Page

import markov_cpsi as mc

# The title of each page, and the sub-packages whose public names it holds.
_TOPICS = {
    "chains": ("Markov chains", {"markov", "regimes"}),
    "series": ("Changes in a series", {"changepoint", "selective"}),
    "data": ("Files and bundled data", {"files", "datasets"}),
    "widgets": ("Widgets", {"widgets"}),
    "core": ("Results and replicates", {"core"}),
}


@cache
def public_objects() -> dict[str, Any]:
    """Return every public function and class, by its name after `mc.`; functions come first."""
    found: dict[str, Any] = {}
    for name in mc.__all__:
        value = getattr(mc, name)
        if inspect.ismodule(value):
            found |= {f"{name}.{member}": getattr(value, member) for member in value.__all__}
        else:
            found[name] = value
    callables = [(name, value) for name, value in found.items() if callable(value)]
    return dict(sorted(callables, key=lambda item: (inspect.isclass(item[1]), item[0])))


def _topic(value: Any) -> str:
    layer = value.__module__.split(".")[1]
    return next(topic for topic, (_, layers) in _TOPICS.items() if layer in layers)


def _link(text: str, name: str) -> str:
    return f"[`{text}`](/api/{_topic(public_objects()[name])}.md#{name})"


def link_names(markdown: str) -> str:
    """Link each public name that stands in backticks in running text to its entry."""

    def replace(match: re.Match[str]) -> str:
        return _link(match[0][1:-1], match[1]) if match[1] in public_objects() else match[0]

    leave_alone = r"^```[\s\S]*?^```|^#.*|\[[^\[\]\n]*\]\("
    code = r"`(?:mc\.)?([\w.]+)(?:\([^`\n]*\))?`|`[^`\n]*`"
    return re.sub(f"{leave_alone}|{code}", replace, markdown, flags=re.MULTILINE)


def _sections(value: Any) -> list[Any]:
    return list(griffe.Docstring(inspect.getdoc(value) or "").parse("numpy", warnings=False))


def _field(field: Any) -> str:
    """Write a parameter, attribute, result or error as an item of a definition list."""
    name, kind = getattr(field, "name", ""), field.annotation
    term = f"`{name}` [{kind or ''}]{{.kind}}" if name else f"`{kind}`"
    return f"{term}\n: {' '.join(field.description.split()) or '[]{.empty}'}"


def _docstring(value: Any) -> str:
    blocks = []
    for section in _sections(value):
        kind, content = section.kind.value, section.value
        if kind != "text":
            blocks.append(f"**{section.title or kind.capitalize()}**")
        if kind == "examples":
            blocks += [t if k.value == "text" else f"```python\n{t}\n```" for k, t in content]
        elif isinstance(content, list):
            blocks += map(_field, content)
        else:
            blocks.append(getattr(content, "description", content))
    return link_names("\n\n".join(blocks))


def _call(name: str, function: Any) -> str:
    """Write a call with its defaults; the docstring gives the types in words."""
    signature = inspect.signature(function)
    kept = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    bare = inspect.Signature([p for p in kept if p.name != "self"])
    return f"{name}{bare}".replace("'", '"')


def _members(cls: type) -> list[str]:
    """Describe the methods, and the properties that the class's docstring does not list."""
    listed = [field for s in _sections(cls) if s.kind.value == "attributes" for field in s.value]
    described = {name for field in listed for name in field.name.split(", ")}
    items = []
    ours = [base for base in cls.__mro__ if base.__module__.startswith("markov_cpsi.")]
    # A public base class has an entry of its own.
    owners = [cls, *takewhile(lambda base: base.__name__ not in public_objects(), ours[1:])]
    members = {name: member for owner in owners[::-1] for name, member in vars(owner).items()}
    for name, member in members.items():
        if name.startswith("_") or name in described:
            continue
        if isinstance(member, property | cached_property):
            term = name
        elif inspect.isroutine(member):
            term = _call(name, getattr(cls, name))
        else:
            continue
        text = textwrap.indent(_docstring(getattr(cls, name)), "    ").strip()
        items.append(f"`{term}`\n\n:   {text}")
    return ["**Methods and properties**", *items] if items else []


def _entry(name: str, value: Any, source: Page) -> str:
    blocks = [f"## `{name}` {{#{name}}}"]
    # A result is returned, never built by its user, so its constructor is not shown.
    if not inspect.isclass(value) or "\nParameters\n" in (inspect.getdoc(value) or ""):
        call = textwrap.fill(_call(f"mc.{name}", value), 84, subsequent_indent="    ")
        blocks.append(f"```python\n{call}\n```")
    blocks.append(_docstring(value))
    if inspect.isclass(value):
        blocks += _members(value)
        if bases := [b.__name__ for b in value.__mro__[1:] if b.__name__ in public_objects()]:
            blocks.append(f"It also has what {_link(bases[0], bases[0])} has.")
    return "\n\n".join([*blocks, f"Source: {source.link}"])


def reference_pages(pages: list[Page]) -> dict[str, str]:
    """Return the Markdown of the index and of each topic, by file name."""
    sources = {page.module: page for page in pages}
    index = [
        "---\ntitle: All public names\nsearch: false\n---",
        "After `import markov_cpsi as mc`:",
    ]
    topics = {}
    for topic, (title, _) in _TOPICS.items():
        objects = {name: v for name, v in public_objects().items() if _topic(v) == topic}
        if not objects:
            continue
        rows = [f"| {_link(n, n)} | {v.__doc__.splitlines()[0]} |" for n, v in objects.items()]
        contents = "\n".join(["| Name | Purpose |", "|---|-----|", *rows])
        index += [f"## {title}", contents]
        entries = [_entry(name, v, sources[v.__module__]) for name, v in objects.items()]
        heading = f"---\ntitle: {title}\nbody-classes: reference\n---"
        topics[f"api/{topic}.md"] = "\n\n".join([heading, contents, *entries])
    return {"api/index.md": "\n\n".join(index), **topics}
