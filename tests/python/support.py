"""What the Python tests share."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import npusim
import numpy as np

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
EVIDENCE = ROOT / "tests/evidence"
KWS = ROOT / "models/kws.json"
BIN = Path(sys.executable).parent


def network(shape: list[int], *layers: dict[str, Any]) -> bytes:
    return json.dumps({"inputs": [{"shape": shape}], "layers": layers}).encode()


def command_report(*words: str | Path) -> Any:
    """What the installed command gives with --json."""
    return json.loads(subprocess.run([BIN / "npusim", *words, "--json", "-"], check=True, capture_output=True).stdout)


def infer(interpreter: npusim.Interpreter, *inputs: Any) -> list[Any]:
    for detail, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(detail["index"], value)
    interpreter.invoke()
    return [interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()]


def noise(*shape: int) -> Any:
    return np.random.default_rng(1).integers(-128, 128, shape, np.int8)


class Case(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
