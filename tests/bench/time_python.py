"""Usage: time_python.py PACKAGE MODEL COUNT|FOLDER

Prints the processor time of opening a model and running it COUNT times, or on each picture in FOLDER. PACKAGE is
"tflite", or the folder that holds npusim's package. Importing is not timed.
"""

import importlib
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from time_tflite import import_tflite


def pictures(pillow: Any, folder: Path, shape: Any) -> Iterator[Any]:
    for path in folder.iterdir():
        picture = pillow.open(path).resize((shape[2], shape[1]), pillow.BILINEAR)
        yield (np.asarray(picture) ^ 128).view(np.int8)[None]


def main() -> None:
    package, model, work = sys.argv[1:]
    sys.path.insert(0, package)
    is_peer = package == "tflite"
    module = import_tflite() if is_peer else importlib.import_module("npusim")
    pillow = None if work.isdigit() else importlib.import_module("PIL.Image")
    options = {"num_threads": 1} if is_peer else {"accelerator_config": "ethos-u55-128", "threads": 1}

    start = time.process_time()
    interpreter = module.Interpreter(model, **options)
    interpreter.allocate_tensors()
    given, result = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
    ones = np.ones(given["shape"], given["dtype"])
    for values in pictures(pillow, Path(work), given["shape"]) if pillow else [ones] * int(work):
        interpreter.set_tensor(given["index"], values)
        interpreter.invoke()
        interpreter.get_tensor(result["index"])
    print("milliseconds", 1000 * (time.process_time() - start))


if __name__ == "__main__":
    main()
