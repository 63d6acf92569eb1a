"""A script that imports the chapters' libraries once, and forks a kernel on request.

Those imports take longer than many a chapter does. A request is a line of JSON, with
the kernel's folder and arguments, and the reply is a line with its process id.
"""

import gc
import io
import json
import os
import signal
import sys
from importlib import import_module

from ipykernel.kernelapp import IPKernelApp
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

# Not the book's own library: a fault in importing it must show in a chapter's cell.
PRELOADED = [
    *["ipykernel.debugger", "matplotlib.pyplot", "scipy.stats", "sympy"],
    *["executing", "flint", "myst_nb", "tqdm"],
    # What these import on first use.
    *["matplotlib.backends.backend_svg", "sympy.codegen.ast", "sympy.physics.units"],
    *["sympy.integrals.heurisch", "sympy.integrals.manualintegrate"],
    *["sympy.integrals.risch", "myst_nb.ext.glue"],
]


def warm_up() -> None:
    for name in PRELOADED:
        import_module(name)
    figure = Figure()
    figure.suptitle("$x^2$")  # Matplotlib builds its parser of formulas
    figure.savefig(io.BytesIO())
    # After each cell, pyplot would draw every figure once more, for no screen.
    FigureCanvasAgg.draw_idle = lambda canvas: None
    gc.freeze()  # or each fork would scan, and so copy, all that is loaded
    gc.set_threshold(100_000)


def run_kernel(folder: str, arguments: list[str], server: int) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.chdir(folder)
    for stream in (sys.stdin, sys.stdout):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream.fileno())
    IPKernelApp.launch_instance(arguments, parent_handle=server)  # and ends with it
    sys.exit()


if __name__ == "__main__":
    warm_up()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # leaves no zombies
    server = os.getpid()
    for request in sys.stdin:
        if kernel := os.fork():
            print(kernel, flush=True)
        else:
            run_kernel(*json.loads(request), server)
