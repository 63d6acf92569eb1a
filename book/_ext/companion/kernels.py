"""Run notebooks, each in a new Jupyter kernel that starts with its imports done."""

import json
import os
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path
from tempfile import gettempdir
from typing import Any
from uuid import uuid4

import psutil
from jupyter_client import KernelConnectionInfo, KernelManager, LocalProvisioner
from nbclient import NotebookClient
from nbformat import NotebookNode

ENVIRONMENT = {
    "POSTERIOR_CONSISTENCY_QUIET": "1",
    "OPENBLAS_NUM_THREADS": "1",  # each core has a kernel of its own
    "SYMPY_CACHE_SIZE": "100000",  # one check overflows the usual thousand
    "MALLOC_TOP_PAD_": str(2**28),  # glibc reuses the memory of freed arrays
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYDEVD_DISABLE_FILE_VALIDATION": "1",  # a notice about debugging
}
_ONE_REQUEST = threading.Lock()


def execute(
    notebook: NotebookNode, folder: Path = Path(), timeout: int | None = None
) -> None:
    """Fill in the outputs. A cell that fails raises nbclient's error."""
    client = NotebookClient(
        notebook,
        timeout=timeout,
        record_timing=False,
        coalesce_streams=True,
        shutdown_kernel="immediate",
    )
    with_forked_kernel(client.create_kernel_manager())
    client.execute(cwd=str(folder.resolve()), env=os.environ | ENVIRONMENT)


def with_forked_kernel(manager: KernelManager) -> KernelManager:
    if os.name == "posix":  # Windows has neither forks nor socket files
        manager.transport, manager.ip = "ipc", f"{gettempdir()}/kernel-{uuid4().hex}"
        manager.provisioner = _Forking(parent=manager, kernel_spec=manager.kernel_spec)
    return manager


@cache
def _server() -> subprocess.Popen[str]:
    """It ends with this process, which holds its input open."""
    return subprocess.Popen(
        [sys.executable, "-P", Path(__file__).with_name("kernel_server.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | ENVIRONMENT,
        text=True,
    )


class _Fork(psutil.Process):
    """As much of a ``Popen`` as Jupyter uses."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        return None if self.is_running() else 0


class _Forking(LocalProvisioner):
    async def launch_kernel(
        self, cmd: list[str], **options: Any
    ) -> KernelConnectionInfo:
        request = json.dumps([options["cwd"], cmd[cmd.index("-f") :]])
        with _ONE_REQUEST:
            print(request, file=_server().stdin, flush=True)
            self.process = _Fork(int(_server().stdout.readline()))
        return self.connection_info
