"""Prints what an inference of a tiny network costs from Python. Its cycles and checks are those of the first."""

import json
import timeit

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


for label, work in (("invoke", interpreter.invoke), ("set_tensor, invoke and get_tensor", infer)):
    print(f"{label}: {min(timeit.repeat(work, number=100, repeat=REPEAT // 100)) / 100 * 1e6:.1f} us")
