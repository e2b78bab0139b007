"""Usage: time_tflite.py RESULTS MODEL...

Writes a line for each model: the seconds of one inference with TensorFlow Lite's reference kernels, and with its
default ones, which are XNNPACK's where it has them.
"""

import importlib
import importlib.util
import math
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np


def seconds(lite: Any, model: str, resolver: str) -> float:
    """The best processor time of a few inferences on one thread, or NaN if the model is refused."""
    times: list[float] = []
    try:
        kind = getattr(lite.OpResolverType, resolver)
        interpreter = lite.Interpreter(model, num_threads=1, experimental_op_resolver_type=kind)
        interpreter.allocate_tensors()
        for detail in interpreter.get_input_details():
            values = np.random.default_rng(1).integers(-128, 128, detail["shape"])
            interpreter.set_tensor(detail["index"], values.astype(detail["dtype"]))
        while len(times) < 20 and sum(times) < 0.3:
            start = time.thread_time()
            interpreter.invoke()
            times.append(time.thread_time() - start)
    except (RuntimeError, ValueError):
        return math.nan
    return min(times)


def import_tflite() -> Any:
    has_litert = importlib.util.find_spec("ai_edge_litert")
    return importlib.import_module("ai_edge_litert.interpreter" if has_litert else "tensorflow.lite.python.interpreter")


def main() -> None:
    lite = import_tflite()
    lines = [f"{seconds(lite, model, 'BUILTIN_REF')} {seconds(lite, model, 'AUTO')}\n" for model in sys.argv[2:]]
    Path(sys.argv[1]).write_text("".join(lines))


if __name__ == "__main__":
    main()
