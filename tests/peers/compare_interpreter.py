"""Compares npusim.Interpreter with LiteRT's reference kernels on the .tflite files that are named."""

import sys
from typing import Any

import npusim
import numpy as np
from ai_edge_litert import interpreter as litert


def observe(interpreter: Any) -> dict[str, Any]:
    interpreter.allocate_tensors()
    inputs, outputs = interpreter.get_input_details(), interpreter.get_output_details()
    for detail in inputs:
        values = np.random.default_rng(1).integers(0, 100, detail["shape"])
        interpreter.set_tensor(detail["index"], values.astype(detail["dtype"]))
    interpreter.invoke()
    return {
        "details": [{key: value for key, value in d.items() if key != "shape_signature"} for d in inputs + outputs],
        "signatures": interpreter.get_signature_list(),
        "values": [interpreter.get_tensor(detail["index"]) for detail in outputs],
    }


differing = 0
for path in sys.argv[1:]:
    theirs = litert.Interpreter(path, experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF)
    try:
        np.testing.assert_equal(observe(npusim.Interpreter(path)), observe(theirs))
    except (AssertionError, RuntimeError) as difference:
        differing += 1
        print(path, difference)
print(f"{len(sys.argv) - 1 - differing} of {len(sys.argv) - 1} agree")
sys.exit(differing > 0)
