"""Compares `npusim ref` with a runtime on one-operator models whose quantisation is unusual.

    python tests/peers/compare_quantisation.py {lite,micro,litert} [--only PATTERN] [--seed N] [--keep FOLDER]

It prints each model that the two do not compute alike. With `micro`, it fails if npusim's report does not say so.
It needs numpy, and `tensorflow`, `tflite-micro` or `ai-edge-litert`.
"""

import argparse
import collections
import fnmatch
import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from odd_models import Array, cases, random_values, serialise

NPUSIM = os.environ.get("NPUSIM", "build/npusim")
MODULES = {  # of the interpreter and of the schema
    "lite": ("tensorflow.lite.python.interpreter", "tensorflow.lite.python.schema_py_generated"),
    "litert": ("ai_edge_litert.interpreter", "ai_edge_litert.schema_py_generated"),
    "micro": (
        "tflite_micro.python.tflite_micro.runtime",
        "tflite_micro.tensorflow.lite.micro.python.schema_py_generated",
    ),
}


def infer(runtime: Any, model: Path, inputs: list[Array]) -> Any:
    if hasattr(runtime, "OpResolverType"):
        interpreter = runtime.Interpreter(str(model), experimental_op_resolver_type=runtime.OpResolverType.BUILTIN_REF)
        interpreter.allocate_tensors()
        for detail, values in zip(interpreter.get_input_details(), inputs):
            interpreter.set_tensor(detail["index"], values)
        interpreter.invoke()
        return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    interpreter = runtime.Interpreter.from_file(str(model), arena_size=1 << 20)
    for number, values in enumerate(inputs):
        interpreter.set_input(values, number)
    interpreter.invoke()
    return interpreter.get_output(0)


def run_peer(runtime: Any, folder: Path, inputs: list[Array]) -> Array | None:
    """None if it refuses. It runs in a child process, since some kernels refuse by aborting."""
    if (child := os.fork()) == 0:
        status = 1
        try:
            os.dup2(os.open(folder / "peer.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
            np.save(folder / "expected_0.npy", infer(runtime, folder / "model.tflite", inputs))
            status = 0
        except (RuntimeError, ValueError) as error:
            os.write(2, str(error).encode())
        finally:
            os._exit(status)
    return None if os.waitpid(child, 0)[1] else np.asarray(np.load(folder / "expected_0.npy"))


def run_npusim(folder: Path, inputs: list[Array]) -> tuple[Array | None, bool]:
    """The output, or None if it refuses, and whether it says that TFLite Micro differs."""
    command = [NPUSIM, "ref", str(folder / "model.tflite"), "--output-dir", str(folder), "--json", "-"]
    for number, values in enumerate(inputs):
        np.save(folder / f"input_{number}.npy", values)
        command += ["--input", str(folder / f"input_{number}.npy")]
    done = subprocess.run(command, check=False, capture_output=True)
    if done.returncode == 2:
        return None, False
    done.check_returncode()
    return np.load(folder / "output_0.npy"), bool(json.loads(done.stdout).get("runtime_differences"))


def outcome_of(ours: Array | None, theirs: Array | None) -> tuple[str, str]:
    if ours is None:
        return "both refuse" if theirs is None else "npusim refuses", ""
    if theirs is None:
        return "the runtime refuses", ""
    distance = np.abs(ours.astype(np.float64).ravel() - theirs.ravel())
    if not distance.any():
        return "equal", ""
    return "different", f" by up to {distance.max():g} in {np.count_nonzero(distance)} of {distance.size}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runtime", choices=MODULES)
    parser.add_argument("--only", default="*", help="a pattern for names such as CONV_2D-int8-weight-zero")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the models, their inputs and both outputs")
    arguments = parser.parse_args()
    runtime, schema = map(importlib.import_module, MODULES[arguments.runtime])
    tally: collections.Counter[str] = collections.Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for name, case, generator in cases(arguments.seed):
            if not fnmatch.fnmatchcase(name, arguments.only):
                continue
            folder = (arguments.keep or Path(scratch)) / name
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "model.tflite").write_bytes(serialise(case, schema))
            computed = [tensor for tensor in case.inputs if tensor.data is None]
            inputs = [random_values(t, generator, t.zeros[0] + 1 if case.positive else None) for t in computed]
            ours, reported = run_npusim(folder, inputs)
            outcome, detail = outcome_of(ours, run_peer(runtime, folder, inputs))
            tally[outcome] += 1
            if arguments.runtime == "micro" and ours is not None and reported == (outcome == "equal"):
                remark = "reported, though equal here" if reported else "not reported"
                tally[remark] += 1
                print(f"{name}: {outcome}{detail}; {remark}")
            elif outcome not in ("equal", "both refuse"):
                print(f"{name}: {outcome}{detail}")
    print(", ".join(f"{outcome}: {count}" for outcome, count in sorted(tally.items())))
    return int(tally["not reported"] > 0)


if __name__ == "__main__":
    sys.exit(main())
