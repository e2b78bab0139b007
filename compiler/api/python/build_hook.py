"""Has make build the library and the commands, and puts them in the wheel."""

import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class MakeHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("npusim holds compiled code, so it cannot be installed as editable; leave out -e")
        build = os.environ.get("NPUSIM_BUILD", "build")
        subprocess.run(["make", "-s", "wheel-files", f"BUILD={build}"], cwd=self.root, check=True)
        files = Path(self.root, build, "wheel-files")
        build_data["force_include"][str(files / "libnpusim.so")] = "npusim/libnpusim.so"
        build_data["shared_scripts"] = {str(program): program.name for program in (files / "bin").iterdir()}
        # The package reaches the library through ctypes, so one wheel serves every version of Python.
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")
