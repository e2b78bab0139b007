"""Compares `npusim ref` with TFLite Micro on random one-operator networks: SVDF, the signal operators and the like.

    python tests/peers/compare_micro_operators.py [--rounds N]

Each operator stands in a subgraph that is called several times, so that its state counts too. It needs `tflite-micro`.
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

flatbuffers: Any = importlib.import_module("flatbuffers")
flexbuffers: Any = importlib.import_module("flatbuffers.flexbuffers")
runtime: Any = importlib.import_module("tflite_micro.python.tflite_micro.runtime")
schema: Any = importlib.import_module("tflite_micro.tensorflow.lite.micro.python.schema_py_generated")
NPUSIM = os.environ.get("NPUSIM", "build/npusim")
CALLS = 6
generator = np.random.default_rng(1)


@dataclass
class Tensor:
    kind: str
    shape: list[int]
    values: Any = None  # of a constant
    scales: list[float] = field(default_factory=list)
    zero_point: int = 0
    axis: int = 0
    variable: bool = False
    bits: int = 0  # of an input's values, if fewer than its type has


@dataclass
class Case:
    name: str  # a builtin operator or a custom code
    inputs: list[Tensor]
    outputs: list[Tensor]
    options: dict[str, Any] = field(default_factory=dict)
    table: str = ""  # of a builtin operator's options
    written: slice = field(default_factory=lambda: slice(None))  # the part of the first output that is defined


def between(low: int, high: int) -> int:
    return int(generator.integers(low, high, endpoint=True))


def random_values(kind: str, shape: list[int], bits: int = 0) -> Any:
    if kind == "float32":
        return generator.uniform(-1, 1, shape).astype(kind)
    if kind == "bool":
        return generator.integers(0, 2, shape).astype(kind)
    limits = np.iinfo(kind)
    values = generator.integers(limits.min, limits.max, shape, np.dtype(kind), endpoint=True)
    shifts = generator.integers(0, limits.bits, shape) if kind in ("uint32", "uint64") else 0
    return np.asarray(values >> np.maximum(shifts, limits.bits - (bits or limits.bits)).astype(kind))


def constant(kind: str, shape: list[int], scale: float = 0, bits: int = 0) -> Tensor:
    return Tensor(kind, shape, random_values(kind, shape, bits), [scale] if scale else [])


def listed(kind: str, values: Any) -> Tensor:
    return Tensor(kind, list(np.shape(values)), np.asarray(values, kind))


def activation(kind: str, shape: list[int], scale: float) -> Tensor:
    return Tensor(kind, shape, None, [scale] if kind in ("int8", "int16") else [], between(-9, 9) * (kind == "int8"))


def type_number(kind: str) -> int:
    return int(getattr(schema.TensorType, kind.upper()))


def builtin_cases() -> Iterator[Case]:
    batch, width, units, rank, memory = (between(1, 4) for _ in range(5))
    for kind, state in ("float32", "float32"), ("int8", "int16"), ("int8", "int8"):
        # With powers of two, it does not matter in which precision a runtime multiplies the scales.
        unit = 0 if kind == "float32" else 1 if state == "int8" else 1 / 256
        history = activation(state, [batch, units * rank * memory], unit / 4)
        history.variable = True
        inputs = [
            activation(kind, [batch, width], 0.05),
            constant(kind, [units * rank, width], bool(unit) / 128),
            constant(state, [units * rank, memory], unit / 128),
            constant("int32", [units], unit**2 / 512, 10) if unit else constant(kind, [units]),
            history,
        ]
        options = {"rank": rank, "fusedActivationFunction": between(0, 1)}
        yield Case("SVDF", inputs, [activation(kind, [batch, units], 0.3)], options, "SVDFOptions")
    shape = [between(1, 5) for _ in range(between(1, 4))]
    for kind in "float32", "int8":
        inputs = [activation(kind, shape, 0.05), listed("int32", between(-len(shape), len(shape) - 1))]
        options = {"exclusive": between(0, 1), "reverse": between(0, 1)}
        yield Case("CUMSUM", inputs, [activation(kind, shape, 0.11)], options, "CumsumOptions")
    yield Case("ADD_N", [activation("int8", shape, 0.05)] * rank * 2, [activation("int8", shape, 0.11)])
    yield Case("CAST", [Tensor("uint32", shape)], [Tensor("int32", shape)])
    yield Case("CAST", [Tensor("int16", shape)], [Tensor("uint32", shape)])
    for kind in "float32", "int8", "int16", "int32":
        inputs = [
            Tensor(kind, shape),
            Tensor(kind, [between(1, n) for n in shape]),
            Tensor("int32", [len(shape)], bits=3),
        ]
        yield Case("DYNAMIC_UPDATE_SLICE", inputs, [Tensor(kind, shape)])
    for kind, result in ("float32", "float32"), ("int8", "int8"), ("int8", "float32"):
        inputs = [listed("int32", generator.integers(0, 7, 3)), constant(kind, [7, *shape], 0.1 * (kind == "int8"))]
        yield Case("EMBEDDING_LOOKUP", inputs, [activation(result, [3, *shape], 0.1)])
    slots = Tensor("int8", [1, memory, 2, width], None, [0.1], 3, variable=True)
    yield Case("CIRCULAR_BUFFER", [activation("int8", [1, 1, 2, width], 0.1)], [slots], {"cycles_max": 1})


def frame_cases() -> Iterator[Case]:
    streams, frames, step = between(1, 3), between(1, 3), between(1, 5)
    size, valid = step + between(0, 7), Tensor("bool", [])
    samples = Tensor("int16", [streams, frames * step])
    yield Case("SignalDelay", [samples], [samples], {"delay_length": between(0, 20)})
    options = {"frame_size": size, "frame_step": step, "prefill": bool(between(0, 1))}
    yield Case("SignalFramer", [samples], [Tensor("int16", [streams, frames, size]), valid], options)
    left, right = between(0, 2), between(0, 2)
    stack = {"num_channels": size, "stacker_left_context": left, "stacker_right_context": right}
    stack["stacker_step"] = between(1, left + right + 1)
    yield Case("SignalStacker", [Tensor("int16", [size])], [Tensor("int16", [size * (left + right + 1)]), valid], stack)
    for kind in "int16", "float32":
        inputs, outputs = [Tensor(kind, [streams, frames, size])], [Tensor(kind, [streams, frames * step])]
        yield Case("SignalOverlapAdd", inputs, outputs, {"T": type_number(kind), "frame_step": step})
    yield Case("SignalWindow", [samples, constant("int16", [frames * step])], [samples], {"shift": between(10, 15)})
    frame = Tensor("int16", [size], bits=between(1, 16))
    yield Case("SignalFftAutoScale", [frame], [frame, Tensor("int32", [])])
    for kind in "int16", "int32", "float32":
        length = 2 ** between(2, 9) * (between(1, 5) if kind == "float32" else 1)
        spectrum, fourier = Tensor(kind, [streams, length + 2]), {"T": type_number(kind), "fft_length": length}
        yield Case("SignalRfft", [Tensor(kind, [streams, between(1, length)])], [spectrum], fourier)
        yield Case("SignalIrfft", [spectrum], [Tensor(kind, [streams, length])], fourier)


def band_cases() -> Iterator[Case]:
    count = between(20, 200)
    bands, start, end = Tensor("uint32", [count]), between(0, 9), between(10, count)
    options = {"start_index": start, "end_index": end}
    yield Case("SignalEnergy", [Tensor("int16", [2 * count])], [bands], options, written=slice(start, end))
    tables = [listed("int16", generator.integers(0, 10, 6)) for _ in range(3)]
    inputs = [bands, constant("int16", [20]), constant("int16", [20]), *tables]
    yield Case("SignalFilterBank", inputs, [Tensor("uint64", [5])], {"num_channels": 5})
    yield Case("SignalFilterBankSquareRoot", [Tensor("uint64", [count]), listed("int32", between(0, 3))], [bands])
    options = {"input_correction_bits": between(0, 4), "output_scale": between(1, 4000)}
    yield Case("SignalFilterBankLog", [bands], [Tensor("int16", [count])], options)
    shares = "smoothing one_minus_smoothing alternate_smoothing alternate_one_minus_smoothing min_signal_remaining"
    options = {name: between(0, 1 << 14) for name in shares.split()}
    options |= {"clamping": bool(between(0, 1)), "num_channels": count, "smoothing_bits": between(0, 10)}
    yield Case(
        "SignalFilterBankSpectralSubtraction", [bands], [bands, bands], options | {"spectral_subtraction_bits": 14}
    )
    yield Case("SignalPCAN", [bands, bands, constant("int16", [125])], [bands], {"snr_shift": between(0, 20)})


def compressed(header: list[int], bits: str, table: Any, output: Tensor) -> Case:
    stream = np.packbits([int(bit) for bit in bits + "0" * 64])
    ancillary = np.frombuffer(bytes(header).ljust(16, b"\0") + table.tobytes(), np.uint8)
    return Case("TFLM_DECODE", [listed("uint8", stream), listed("uint8", ancillary)], [output])


def decode_cases() -> Iterator[Case]:
    shape = [between(2, 5), between(2, 40)]
    count = shape[0] * shape[1]
    for kind in "bool", "int8", "int16", "int32", "int64", "float32":
        axis, width = between(0, 1), between(1, 7)
        scales = [0.1] * shape[axis] if kind in ("int8", "int16") else []
        output = Tensor(kind, shape, None, scales, between(-9, 9) * (kind == "int8"), axis)
        bits = "".join(str(between(0, 1)) for _ in range(count * width))
        palette = random_values(kind, [max(len(scales), 1) << width])
        yield compressed([0, 1, 0, 0, 1, width, 1 << width], bits, palette, output)
        yield compressed([2, 1, 0, 0, 1], bits, random_values(kind, [count]), output)
    for kind, entry, top in ("int8", "uint16", 11), ("int8", "uint32", 27), ("int16", "uint32", 27):
        # The codes 0, 10, 110, 1110 and 1111, in a table of two bits and a second one behind its last entry.
        a, b, c, d, e = (16 << top | between(0, 2047) for _ in range(5))
        one, two = 1 << top, 2 << top
        table = np.array([a | one, a | one, b | two, one | 1, c | one, c | one, d | two, e | two], entry)
        bits = "".join(["0", "10", "110", "1110", "1111"][between(0, 4)] for _ in range(count))
        yield compressed([1, 1, 0, 0, 1, 1 << 4 | (top == 27)], bits, table, Tensor(kind, shape))


def record(name: str, /, **fields: Any) -> Any:
    made = getattr(schema, name + "T")()
    vars(made).update(fields)
    return made


def operator(code: int, inputs: list[int], outputs: list[int], table: str, options: dict[str, Any]) -> Any:
    made = record("Operator", opcodeIndex=code, inputs=inputs, outputs=outputs)
    if table:
        made.builtinOptionsType, made.builtinOptions = getattr(schema.BuiltinOptions, table), record(table, **options)
    elif options:
        made.customOptions = list(flexbuffers.Dumps(options))
    return made


def operator_code(name: str) -> Any:
    code = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
    custom = None if hasattr(schema.BuiltinOperator, name) else name
    return record("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127), customCode=custom)


def fed_inputs(case: Case) -> list[Tensor]:
    return [tensor for tensor in case.inputs if tensor.values is None and not tensor.variable]


def model_of(case: Case) -> bytes:
    buffers = [record("Buffer")]

    def add(graph: Any, tensors: list[Tensor]) -> list[int]:
        for tensor in tensors:
            made = record("Tensor", name="t", shape=tensor.shape, type=type_number(tensor.kind))
            made.isVariable = tensor.variable and graph is body
            if tensor.values is not None:
                made.buffer = len(buffers)
                buffers.append(record("Buffer", data=np.frombuffer(tensor.values.tobytes(), np.uint8)))
            if tensor.scales:
                points = [tensor.zero_point] * len(tensor.scales)
                made.quantization = record(
                    "QuantizationParameters", scale=tensor.scales, zeroPoint=points, quantizedDimension=tensor.axis
                )
            graph.tensors.append(made)
        return list(range(len(graph.tensors) - len(tensors), len(graph.tensors)))

    main, body = (record("SubGraph", tensors=[], operators=[], inputs=[], outputs=[]) for _ in range(2))
    inputs, body.outputs = add(body, case.inputs), add(body, case.outputs)
    body.inputs = [n for n, tensor in enumerate(case.inputs) if tensor.values is None and not tensor.variable]
    body.operators = [operator(1, inputs, body.outputs, case.table, case.options)]
    for _ in range(CALLS):
        inputs, outputs = add(main, [listed("bool", [True]), *fed_inputs(case)]), add(main, case.outputs)
        main.operators.append(
            operator(0, inputs, outputs, "IfOptions", {"thenSubgraphIndex": 1, "elseSubgraphIndex": 1})
        )
        main.inputs += inputs[1:]
        main.outputs += outputs
    codes = [operator_code("IF"), operator_code(case.name)]
    builder = flatbuffers.Builder()
    model = record("Model", version=3, operatorCodes=codes, subgraphs=[main, body], buffers=buffers)
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def run_micro(model: bytes, inputs: list[Any], outputs: int) -> list[Any]:
    interpreter = runtime.Interpreter.from_bytes(model, arena_size=1 << 22)
    for n, values in enumerate(inputs):
        interpreter.set_input(values, n)
    interpreter.invoke()
    return [interpreter.get_output(n) for n in range(outputs)]


def run_npusim(model: bytes, inputs: list[Any], outputs: int) -> list[Any]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.tflite").write_bytes(model)
        command = [NPUSIM, "ref", f"{folder}/model.tflite", "--output-dir", folder]
        for n, values in enumerate(inputs):
            np.save(f"{folder}/input_{n}.npy", values)
            command += ["--input", f"{folder}/input_{n}.npy"]
        failed = subprocess.run(command, check=False, stdout=subprocess.DEVNULL).returncode
        return [] if failed else [np.load(f"{folder}/output_{n}.npy") for n in range(outputs)]


def same(got: Any, want: Any) -> bool:
    if want.dtype.kind == "f":
        return bool(np.allclose(got, want, rtol=0, atol=1e-5 * np.abs(want).max(), equal_nan=True))
    return bool(np.array_equal(got, want))


def agrees(case: Case) -> bool:
    model, each = model_of(case), len(case.outputs)
    inputs = [random_values(tensor.kind, tensor.shape, tensor.bits) for tensor in fed_inputs(case) * CALLS]
    want, got = run_micro(model, inputs, each * CALLS), run_npusim(model, inputs, each * CALLS)
    if not got:
        return False
    for n in range(0, len(want), each):
        if each == 2 and want[n + 1].dtype == bool and not want[n + 1]:  # the frame is marked as not valid
            got[n] = want[n]
        got[n], want[n] = got[n][case.written], want[n][case.written]
    return all(same(a, b) for a, b in zip(got, want))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20, help="networks of each kind")
    families: list[Callable[[], Iterator[Case]]] = [builtin_cases, frame_cases, band_cases, decode_cases]
    cases = [case for _ in range(parser.parse_args().rounds) for family in families for case in family()]
    wrong = [case for case in cases if not agrees(case)]
    for case in wrong:
        print(f"{case.name} to {case.outputs[0].kind} {case.outputs[0].shape} with {case.options} differs")
    print(f"{len(cases) - len(wrong)} of {len(cases)} networks agree")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
