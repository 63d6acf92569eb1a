"""Each docstring's example runs as it would when pasted: with nothing imported."""

import doctest
import importlib
import pkgutil

import pytest

import posterior_consistency as package

MODULES = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
EXAMPLES = [
    example
    for module in MODULES
    for example in doctest.DocTestFinder().find(
        importlib.import_module(module.name), globs={}
    )
    if example.examples
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_example(example):
    assert not doctest.DocTestRunner().run(example).failed
