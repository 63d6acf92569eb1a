"""The documented names and their signatures are a promise, kept in public_names.txt."""

import dataclasses
import importlib
import inspect
import pkgutil
from pathlib import Path

import posterior_consistency as package


def public_modules():
    for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if "._" not in found.name:
            yield importlib.import_module(found.name)


def signature(function):
    shown = [
        parameter.replace(annotation=parameter.empty)
        for name, parameter in inspect.signature(function).parameters.items()
        if name != "self" and not name.startswith("_")
    ]
    return str(inspect.Signature(shown))


def describe(path, thing):
    if inspect.isfunction(thing):
        yield path + signature(thing)
    elif dataclasses.is_dataclass(thing) or hasattr(thing, "_fields"):
        yield path + signature(thing)
        for name, member in vars(thing).items():
            offered = inspect.isroutine(member) or isinstance(member, property)
            if offered and not name.startswith("_"):
                yield from describe(f"{path}.{name}", member)
    else:
        yield path


def test_names_and_signatures_are_the_released_ones():
    found = [
        line
        for module in public_modules()
        for name in getattr(module, "__all__", [])
        for line in describe(
            f"{module.__name__.partition('.')[2]}.{name}", getattr(module, name)
        )
    ]
    pinned = Path(__file__).with_name("public_names.txt").read_text().splitlines()
    assert sorted(found) == pinned


def test_no_name_is_an_alias():
    for module in public_modules():
        for name in getattr(module, "__all__", []):
            own = getattr(getattr(module, name), "__name__", name)
            assert own.rpartition(".")[2] == name
