"""Compares `npusim ref` with TensorFlow Lite's reference kernels, or with TFLite Micro, on random inputs.

    python tests/peers/compare_reference.py [--micro] [--rounds N] MODEL.tflite...

It needs numpy, and `tensorflow` or `tflite-micro`.
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

Arrays = list[npt.NDArray[Any]]
NPUSIM = os.environ.get("NPUSIM", "build/npusim")


def random_input(detail: dict[str, Any], generator: np.random.Generator) -> npt.NDArray[Any]:
    kind = np.dtype(detail["dtype"])
    if kind.kind == "f":
        return np.asarray(generator.uniform(-1, 1, detail["shape"]), kind)
    low, high = (np.iinfo(kind).min, np.iinfo(kind).max) if kind.itemsize <= 2 else (0, 1)
    return np.asarray(generator.integers(low, high, detail["shape"], endpoint=True), kind)


def run_lite(model: Path, generator: np.random.Generator) -> tuple[Arrays, Arrays]:
    lite: Any = importlib.import_module("tensorflow.lite.python.interpreter")
    interpreter = lite.Interpreter(str(model), experimental_op_resolver_type=lite.OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    inputs = [random_input(detail, generator) for detail in interpreter.get_input_details()]
    for detail, values in zip(interpreter.get_input_details(), inputs):
        interpreter.set_tensor(detail["index"], values)
    interpreter.invoke()
    return inputs, [interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()]


def run_micro(model: Path, generator: np.random.Generator) -> tuple[Arrays, Arrays]:
    runtime: Any = importlib.import_module("tflite_micro.python.tflite_micro.runtime")
    schema: Any = importlib.import_module("tflite_micro.tensorflow.lite.micro.python.schema_py_generated")
    graph = schema.Model.GetRootAs(model.read_bytes(), 0).Subgraphs(0)
    interpreter = runtime.Interpreter.from_file(str(model), arena_size=1 << 25)
    inputs = [random_input(interpreter.get_input_details(n), generator) for n in range(graph.InputsLength())]
    for n, values in enumerate(inputs):
        interpreter.set_input(values, n)
    interpreter.invoke()
    return inputs, [interpreter.get_output(n) for n in range(graph.OutputsLength())]


def agrees(model: Path, inputs: Arrays, expected: Arrays) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        command = [NPUSIM, "ref", str(model), "--output-dir", folder]
        for n, values in enumerate(inputs):
            np.save(f"{folder}/input_{n}.npy", values)
            command += ["--input", f"{folder}/input_{n}.npy"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        outputs = [np.load(f"{folder}/output_{n}.npy") for n in range(len(expected))]
    return all(
        np.allclose(got, want, rtol=1e-6, atol=1e-7) if want.dtype.kind == "f" else np.array_equal(got, want)
        for got, want in zip(outputs, expected)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--micro", action="store_true", help="compare with TFLite Micro")
    parser.add_argument("--rounds", type=int, default=10, help="inputs for each model")
    arguments = parser.parse_args()
    generator = np.random.default_rng(1)
    run = run_micro if arguments.micro else run_lite
    exact = 0
    for model in arguments.models:
        if all(agrees(model, *run(model, generator)) for _ in range(arguments.rounds)):
            exact += 1
        else:
            print(f"{model} differs")
    print(f"{exact} of {len(arguments.models)} models agree on {arguments.rounds} inputs each")
    return int(exact < len(arguments.models))


if __name__ == "__main__":
    sys.exit(main())
