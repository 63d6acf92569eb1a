"""Imports run one way, and change no global state."""

import subprocess
import sys

import pytest

NUMERICS = ["cosine", "gprior", "nonparametric"]
BOOK_TOOLS = ["matplotlib", "sympy", "flint", "pandas", "sklearn", "IPython"]


def run(code):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("name", NUMERICS)
def test_numerics_load_neither_each_other_nor_the_book_tools(name):
    loaded = run(
        f"import sys, posterior_consistency.{name} as package\n"
        "assert set(package.__all__) <= set(vars(package))\n"
        "print(*sys.modules)"
    )
    others = [other for other in NUMERICS if other != name] + ["diagnostics", "checks"]
    banned = BOOK_TOOLS + [f"posterior_consistency.{other}" for other in others]
    assert not set(banned) & set(loaded.split())


def test_importing_everything_leaves_global_state_alone():
    code = """
import importlib, pickle, pkgutil, random
import flint, matplotlib, numpy as np
import posterior_consistency as package

def state():
    plots = dict.items(matplotlib.rcParams)
    return pickle.dumps(np.random.get_state()), random.getstate(), repr(plots), (
        np.geterr(), np.get_printoptions(), flint.ctx.prec)

before = state()
for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
    importlib.import_module(module.name)
print(state() == before)
"""
    assert run(code) == "True\n"
