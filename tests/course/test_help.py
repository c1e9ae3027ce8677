"""`help()` is enough to use a public name, and its examples run as they stand."""

import doctest
import inspect
import re
from functools import cached_property

import griffe
import pytest

import markov_cpsi as mc

HAS_A_METHOD = re.compile(r"markov_cpsi\.(markov|selective|changepoint|regimes)\.(?!data\.)")


def public_objects():
    """Yield each public function and class, and each public member of those classes, once."""
    for prefix, package in (("", mc), ("datasets.", mc.datasets), ("widgets.", mc.widgets)):
        for name in package.__all__:
            if callable(value := getattr(package, name)):
                yield prefix + name, value
            for owner in value.__mro__ if inspect.isclass(value) else ():
                if owner.__module__.startswith("markov_cpsi."):
                    for key, member in vars(owner).items():
                        is_property = isinstance(member, property | cached_property)
                        if key[0] != "_" and (is_property or inspect.isroutine(member)):
                            yield f"{owner.__name__}.{key}", getattr(owner, key)


PUBLIC = dict(public_objects())
ROUTINES = [name for name, value in PUBLIC.items() if inspect.isfunction(value)]
ROUTINES += [name for name, value in PUBLIC.items() if inspect.ismethod(value)]
FUNCTIONS = [name for name in ROUTINES if "." not in name]


def docstring(name):
    return inspect.getdoc(PUBLIC[name]) or ""


def test_every_public_name_has_a_docstring():
    assert [name for name in PUBLIC if not docstring(name)] == []


@pytest.mark.parametrize("name", ROUTINES)
def test_every_parameter_is_documented(name):
    sections = griffe.Docstring(docstring(name)).parse("numpy", warnings=False)
    listed = [p for s in sections if s.kind.value.endswith("parameters") for p in s.value]
    documented = {parameter.name.lstrip("*") for parameter in listed}
    assert documented == set(inspect.signature(PUBLIC[name]).parameters) - {"self"}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_states_its_result_assumptions_references_and_an_example(name):
    function, wanted = PUBLIC[name], {"Notes", "Examples"}
    if function.__annotations__["return"] != "None":
        wanted.add("Returns")
    if HAS_A_METHOD.match(function.__module__):
        wanted.add("References")
    assert wanted - set(re.findall(r"^(\w+)\n---", docstring(name), re.MULTILINE)) == set()


@pytest.mark.parametrize("name", [name for name in PUBLIC if ">>>" in docstring(name)])
def test_the_examples_run_with_only_mc_defined(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(docstring(name), {"mc": mc}, name, None, None)
    report = []
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    outcome = runner.run(examples, out=report.append)
    assert outcome.attempted and not outcome.failed, "".join(report)
