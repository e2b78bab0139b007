"""Vela's command line, run by npusim."""

import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from typing import NoReturn


class VelaError(RuntimeError):
    """npusim is missing, or did not compile the model."""


def _find_npusim() -> str:
    # The environment's own comes first, even if the environment was not activated.
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path()]
    program = shutil.which("npusim", path=os.pathsep.join(folders))
    if program is None:
        raise VelaError(f"this stand-in for Vela runs npusim, which is neither in {folders[0]} nor on PATH; install it")
    return program


def main(args: Sequence[str | os.PathLike[str]] | None = None) -> int:
    """Returns 0 or raises, since callers such as ExecuTorch ignore the status."""
    words = ["vela", *(sys.argv[1:] if args is None else args)]
    done = subprocess.run(words, executable=_find_npusim(), capture_output=True, errors="replace", check=False)
    # Through Python's streams, which callers redirect.
    sys.stdout.write(done.stdout)
    if done.returncode != 0:
        raise VelaError(done.stderr.strip() or f"npusim ended with status {done.returncode}")
    sys.stderr.write(done.stderr)
    return 0


def script() -> NoReturn:
    """The `vela` command."""
    try:
        os.execv(_find_npusim(), ["vela", *sys.argv[1:]])
    except VelaError as error:
        sys.exit(f"vela: error: {error}")
