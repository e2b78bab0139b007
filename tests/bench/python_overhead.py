"""Prints what an inference of a tiny network costs from Python, beside what it costs the command in C."""

import json
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import npusim
import numpy as np

REPEAT = 20000
NETWORK = {"inputs": [{"shape": [1, 16]}], "layers": [{"op": "FULLY_CONNECTED", "units": 8}]}

model = npusim.compile(json.dumps(NETWORK).encode())
interpreter = npusim.Interpreter(model_content=model)
given, result = interpreter.get_input_details()[0]["index"], interpreter.get_output_details()[0]["index"]
value = np.ones((1, 16), np.int8)


def infer() -> None:
    interpreter.set_tensor(given, value)
    interpreter.invoke()
    interpreter.get_tensor(result)


def command_seconds(path: Path, repeat: int) -> float:
    words = [str(Path(sys.executable).with_name("npusim")), "run", str(path), "--repeat", str(repeat)]
    return min(timeit.repeat(lambda: subprocess.run(words, check=True, capture_output=True), number=1, repeat=15))


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "tiny.tflite")
    model.save(path)
    print(f"C: {(command_seconds(path, 2001) - command_seconds(path, 1)) / 2000 * 1e6:.1f} us")
for label, work in (("invoke", interpreter.invoke), ("set_tensor, invoke and get_tensor", infer)):
    print(f"{label}: {min(timeit.repeat(work, number=100, repeat=REPEAT // 100)) / 100 * 1e6:.1f} us")
