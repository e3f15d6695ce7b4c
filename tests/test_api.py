"""The public names: each is documented with an example that runs, and nothing hides behind them."""

import collections
import doctest
import enum
import importlib.metadata
import inspect
import re
import types
import typing
from pathlib import Path

import pytest

import designkit as dk
import recover

OURS = ("designkit", "recover", "verifiers")


def public(module):
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from public(value)
        elif inspect.isclass(value) or inspect.isfunction(value):
            yield f"{module.__name__}.{name}", value


NAMES = {value: name for module in (dk, recover) for name, value in public(module)}
FUNCTIONS = [value for value in NAMES if inspect.isfunction(value)]
TOP_LEVEL = {getattr(module, name) for module in (dk, recover) for name in module.__all__}


@pytest.mark.parametrize("value", NAMES, ids=NAMES.get)
def test_the_example_runs(value, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert value.__doc__
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    tests = doctest.DocTestFinder().find(value, NAMES[value], globs={})
    results = [runner.run(test) for test in tests]
    assert not any(result.failed for result in results)
    is_label = inspect.isclass(value) and issubclass(value, enum.Enum | BaseException)
    assert is_label or any(result.attempted for result in results), "it has no example"


@pytest.mark.parametrize("function", FUNCTIONS, ids=NAMES.get)
def test_parameters_are_named_typed_and_documented(function):
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert not re.search(r"\bAny\b", str(parameter.annotation)), parameter.name
        assert re.search(rf"\b{parameter.name}\b", function.__doc__), parameter.name


@pytest.mark.parametrize(
    "kind", [value for value in NAMES if inspect.isclass(value)], ids=NAMES.get
)
def test_fields_are_documented(kind):
    fields = vars(kind).get("__annotations__", ())
    assert [name for name in fields if name[0] != "_" and name not in kind.__doc__] == []


def classes_in(annotation):
    if inspect.isclass(annotation) and not isinstance(annotation, types.GenericAlias):
        yield annotation
    for part in typing.get_args(annotation):
        yield from classes_in(part)


@pytest.mark.parametrize("function", FUNCTIONS, ids=NAMES.get)
def test_what_is_returned_or_raised_can_be_imported(function):
    returned = inspect.signature(function).return_annotation
    if isinstance(returned, str):
        returned = eval(returned, {**{v.__name__: v for v in NAMES}, **function.__globals__})
    assert {c for c in classes_in(returned) if c.__module__.startswith(OURS)} <= TOP_LEVEL
    section = re.search(r"^Raises\n-+\n(.*?)(\n\n|\Z)", inspect.getdoc(function), re.M | re.S)
    known = {*dk.__all__, *recover.__all__, *__builtins__}
    for line in re.findall(r"^\S.*", section[1], re.M) if section else ():
        assert {name.rpartition(".")[2] for name in line.split(", ")} <= known


def test_the_version():
    assert dk.__version__ == recover.__version__ == importlib.metadata.version("designkit-cff")


def test_no_name_stands_for_two_types():
    homes = collections.defaultdict(list)
    root = Path(dk.__file__).parents[1]
    for path in (path for package in OURS for path in (root / package).rglob("*.py")):
        text = path.read_text("utf-8")
        names = re.findall(r"^class (\w+)", text, re.MULTILINE)
        alias = r"^([A-Z][a-z]\w*)(?:: TypeAlias)? = (?!TypeVar)"
        for name in names + re.findall(alias, text, re.MULTILINE):
            homes[name].append(path.name)
    assert len(homes) > 200
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
