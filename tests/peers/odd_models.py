"""One-operator .tflite models with quantisation that converters seldom write.

Each operator has a usual model for each type. A twist changes one thing about it, so a disagreement names its cause.
"""

import importlib
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
IMAGE = [1, 8, 8, 8]


@dataclass
class Tensor:
    kind: str
    shape: list[int]
    scales: list[float] = field(default_factory=list)
    zeros: list[int] = field(default_factory=list)
    axis: int = 0
    data: Array | None = None


@dataclass
class Case:
    code: str
    inputs: list[Tensor]
    output: Tensor
    options_table: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    weights: Tensor | None = None
    bias: Tensor | None = None
    positive: bool = False  # the runtimes stop at an input below the zero point

    @property
    def signals(self) -> list[Tensor]:
        return [t for t in self.inputs if t.scales and t is not self.weights and t is not self.bias]


def random_values(tensor: Tensor, generator: np.random.Generator, least: int | None = None) -> Array:
    if tensor.kind == "float32":
        return np.asarray(generator.uniform(-8, 8, tensor.shape), np.float32)
    limits = np.iinfo(tensor.kind)
    low = limits.min if least is None else least
    return np.asarray(generator.integers(low, limits.max, tensor.shape, endpoint=True), tensor.kind)


def signal(kind: str, shape: list[int], reach: float = 6.1) -> Tensor:
    """A tensor for real values of about plus or minus `reach`."""
    if kind in ("float32", "bool"):
        return Tensor(kind, shape)
    return Tensor(kind, shape, [reach / (32768 if kind == "int16" else 128)], [{"int8": -3, "uint8": 125}.get(kind, 0)])


def fixed(kind: str, shape: list[int], reach: float, low: float) -> Tensor:
    """The output of an operator whose values span `reach` from `low`."""
    if kind == "int16":
        return Tensor(kind, shape, [1 / 32768], [0])
    return Tensor(kind, shape, [reach / 256], [min(round(-low / reach * 256), 255) + int(np.iinfo(kind).min)])


def index(values: Any) -> Tensor:
    data = np.asarray(values, np.int32)
    return Tensor("int32", list(data.shape), data=data)


def weighted(code: str, kind: str, generator: np.random.Generator) -> Case:
    window = {"strideW": 1, "strideH": 1, "fusedActivationFunction": 0}
    options: dict[str, Any]
    table, options, shape, filter_shape, axis = {
        "CONV_2D": ("Conv2DOptions", window, IMAGE, [8, 3, 3, 8], 0),
        "DEPTHWISE_CONV_2D": ("DepthwiseConv2DOptions", {**window, "depthMultiplier": 1}, IMAGE, [1, 3, 3, 8], 3),
        "TRANSPOSE_CONV": ("TransposeConvOptions", window, IMAGE, [8, 3, 3, 8], 0),
        "FULLY_CONNECTED": ("FullyConnectedOptions", {"fusedActivationFunction": 0}, [512, 8], [8, 8], 0),
        "BATCH_MATMUL": ("BatchMatMulOptions", {}, [1, 512, 8], [1, 8, 8], 2),
    }[code]
    source = signal(kind, shape)
    weights = Tensor("uint8" if kind == "uint8" else "int8", filter_shape, [0.0031], [128 * (kind == "uint8")], axis)
    if code == "BATCH_MATMUL" and kind == "int16":
        weights = Tensor(kind, filter_shape, [0.0031 / 256], [0], axis)
    weights.data = random_values(weights, generator)
    case = Case(code, [source, weights], signal(kind, shape, 11.3), table, dict(options), weights)
    if code == "TRANSPOSE_CONV":
        case.inputs = [index(shape), weights, source]
    if code != "BATCH_MATMUL":
        case.bias = Tensor("int64" if kind == "int16" else "int32", [8], [source.scales[0] * 0.0031], [0])
        case.bias.data = np.asarray(generator.integers(-3000, 3000, 8), case.bias.kind)
        case.inputs.append(case.bias)
    return case


def usual_cases(kind: str) -> dict[str, Callable[[np.random.Generator], Case]]:
    makers: dict[str, Callable[[np.random.Generator], Case]] = {}

    def add(code: str, more: list[Any], output: Tensor | list[int], table: str = "", **options: Any) -> None:
        """`more` has the inputs after the first. An output that is only a shape is quantised as the input is."""

        def make(_: np.random.Generator) -> Case:
            others = [Tensor(**vars(item)) if isinstance(item, Tensor) else index(item) for item in more]
            result = Tensor(**vars(output)) if isinstance(output, Tensor) else signal(kind, output)
            case = Case(code, [signal(kind, IMAGE), *others], result, table, dict(options))
            case.positive = code in ("RSQRT", "SQRT", "LOG", "DIV")
            return case

        makers[code] = make

    def add_weighted(code: str) -> None:
        makers[code] = lambda generator: weighted(code, kind, generator)

    for code in ("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED", "BATCH_MATMUL"):
        add_weighted(code)
    twin, wider = signal(kind, IMAGE), signal(kind, IMAGE, 11.3)
    for code in ("ADD", "SUB", "MUL", "DIV"):
        add(code, [signal(kind, IMAGE, 4.3)], wider, f"{code.title()}Options", fusedActivationFunction=0)
    for code in ("SQUARED_DIFFERENCE", "PRELU"):
        add(code, [signal(kind, IMAGE, 1.7)], signal(kind, IMAGE, 23.0))
    for code in ("MAXIMUM", "MINIMUM"):
        add(code, [twin], IMAGE)
    for code in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
        add(code, [twin], signal("bool", IMAGE))
    for code in ("RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "ABS"):
        add(code, [], IMAGE)
    for code in ("EXP", "LOG", "RSQRT", "SQRT", "GELU", "HARD_SWISH", "ELU", "QUANTIZE"):
        add(code, [], signal(kind, IMAGE, 7.7))
    add("LEAKY_RELU", [], IMAGE, "LeakyReluOptions", alpha=0.2)
    add("DEQUANTIZE", [], signal("float32", IMAGE))
    add("LOGISTIC", [], fixed(kind, IMAGE, 1, 0))
    add("SOFTMAX", [], fixed(kind, IMAGE, 1, 0), "SoftmaxOptions", beta=1.0)
    add("TANH", [], fixed(kind, IMAGE, 2, -1))
    add("L2_NORMALIZATION", [], fixed(kind, IMAGE, 2, -1), "L2NormOptions")
    add("LOG_SOFTMAX", [], fixed(kind, IMAGE, 16, -16))
    for code in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
        window = {"strideW": 1, "strideH": 1, "filterWidth": 3, "filterHeight": 3, "fusedActivationFunction": 0}
        add(code, [], IMAGE, "Pool2DOptions", **window)
    for code in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"):
        add(code, [[1]], [1, 1, 8, 8], "ReducerOptions", keepDims=True)
    for code in ("ARG_MAX", "ARG_MIN"):
        add(code, [[3]], Tensor("int32", [1, 8, 8]), f"Arg{code[4:].title()}Options", outputType=2)
    add("RESIZE_BILINEAR", [[13, 11]], [1, 13, 11, 8], "ResizeBilinearOptions")
    add("RESIZE_NEAREST_NEIGHBOR", [[13, 11]], [1, 13, 11, 8], "ResizeNearestNeighborOptions")
    border = [[0, 0], [1, 1], [1, 1], [0, 0]]
    add("PAD", [border], [1, 10, 10, 8])
    add("PADV2", [border, Tensor(**{**vars(signal(kind, [1])), "data": np.asarray([7], kind)})], [1, 10, 10, 8])
    add("MIRROR_PAD", [border], [1, 10, 10, 8], "MirrorPadOptions")
    add("CONCATENATION", [twin], [1, 8, 8, 16], "ConcatenationOptions", axis=3, fusedActivationFunction=0)
    add("PACK", [twin], [2, *IMAGE], "PackOptions", valuesCount=2)
    add("RESHAPE", [[64, 8]], [64, 8])
    add("SQUEEZE", [], [8, 8, 8], "SqueezeOptions")
    add("EXPAND_DIMS", [[0]], [1, *IMAGE])
    add("UNPACK", [], [8, 8, 8], "UnpackOptions", num=1)
    add("SPLIT_V", [[8], 3], IMAGE, "SplitVOptions", numSplits=1)
    add("SLICE", [[0, 1, 1, 0], [1, 4, 4, 8]], [1, 4, 4, 8])
    add("STRIDED_SLICE", [[0, 0, 0, 0], IMAGE, [1, 2, 2, 1]], [1, 4, 4, 8], "StridedSliceOptions")
    add("TRANSPOSE", [[0, 3, 1, 2]], IMAGE)
    add("TILE", [[1, 2, 1, 1]], [1, 16, 8, 8])
    add("REVERSE_V2", [[1]], IMAGE)
    add("BROADCAST_TO", [[2, 8, 8, 8]], [2, 8, 8, 8])
    add("GATHER", [[5, 2]], [1, 2, 8, 8], "GatherOptions", axis=1)
    add("GATHER_ND", [[[0, 3]]], [1, 8, 8])
    add("SPACE_TO_DEPTH", [], [1, 4, 4, 32], "SpaceToDepthOptions", blockSize=2)
    add("DEPTH_TO_SPACE", [], [1, 16, 16, 2], "DepthToSpaceOptions", blockSize=2)
    add("SPACE_TO_BATCH_ND", [[2, 2], [[1, 1], [1, 1]]], [4, 5, 5, 8])
    add("BATCH_TO_SPACE_ND", [[1, 1], [[1, 1], [1, 1]]], [1, 6, 6, 8])
    add("ZEROS_LIKE", [], IMAGE)
    return makers


def change(tensors: list[Tensor | None], factor: float = 1, shift: int = 0) -> bool:
    """Multiplies the scales and moves the zero points. False if none of the tensors is quantised."""
    quantised = [tensor for tensor in tensors if tensor and tensor.scales]
    for tensor in quantised:
        tensor.scales = [scale * factor for scale in tensor.scales]
        tensor.zeros = [zero + shift for zero in tensor.zeros]
    return bool(quantised)


def per_channel(case: Case, shift: int = 0, step: int = 0) -> bool:
    for tensor in (case.weights, case.bias):
        if tensor:
            tensor.scales = [tensor.scales[0] * (1 - c / 13) for c in range(8)]
            tensor.zeros = [tensor.zeros[0] + (shift + step * c) * (tensor is case.weights) for c in range(8)]
    return bool(case.weights)


def fuse(case: Case, activation: int) -> bool:
    if "fusedActivationFunction" not in case.options:
        return False
    case.options["fusedActivationFunction"] = activation
    return True


def powers_of_two(case: Case) -> bool:
    for tensor in [*case.signals, case.output]:
        tensor.scales = [2.0 ** round(np.log2(scale)) for scale in tensor.scales]
    return not case.weights


def narrow_bias(case: Case) -> bool:
    if not case.bias or case.bias.kind != "int64":
        return False
    case.options["quantizedBiasType"] = 2
    case.bias.kind, case.bias.data = "int32", np.asarray(case.bias.data, np.int32)
    return True


def drop_bias(case: Case) -> bool:
    case.inputs = [tensor for tensor in case.inputs if tensor is not case.bias]
    return bool(case.bias)


def compute_weights(case: Case) -> bool:
    if case.weights:
        case.weights.data = None
    return bool(case.weights)


# Each says whether it applies to the case.
TWISTS: dict[str, Callable[[Case], bool]] = {
    "usual": lambda case: True,
    "output-scale": lambda case: change([case.output], 1.37),
    "output-fine": lambda case: change([case.output], 0.013),
    "output-coarse": lambda case: change([case.output], 300),
    "output-zero": lambda case: change([case.output], shift=-9 if case.code == "LOG_SOFTMAX" else 9),
    "input-zero": lambda case: change([case.signals[0]], shift=9),
    "all-zeros": lambda case: case.code != "LOG_SOFTMAX" and change([*case.signals, case.output], shift=9),
    "input-fine": lambda case: change([case.signals[0], case.bias], 0.0007),
    "input-coarse": lambda case: change([case.signals[0], case.bias], 41),
    "second-scale": lambda case: change([*case.signals[1:]], 0.61),
    "second-zero": lambda case: change([*case.signals[1:]], shift=9),
    "powers-of-two": powers_of_two,
    # Whether a multiplier is worked out in single or double precision shows only with some scales.
    "precision-1": lambda case: change([case.signals[0], case.bias], 1.7123),
    "precision-2": lambda case: change([case.signals[0], case.bias], 0.8391),
    "precision-3": lambda case: change([case.signals[0], case.bias], 0.6173),
    "relu6": lambda case: fuse(case, 3),
    "relu1": lambda case: fuse(case, 2),
    "fused-tanh": lambda case: fuse(case, 4),
    "weight-zero": lambda case: change([case.weights], shift=11),
    "computed-weight-zero": lambda case: compute_weights(case) and change([case.weights], shift=11),
    "per-channel": per_channel,
    "per-channel-zero": lambda case: per_channel(case, 11),
    "per-channel-zeros": lambda case: per_channel(case, 11, 3),
    "bias-scale": lambda case: change([case.bias], 3),
    "bias-scale-far": lambda case: change([case.bias], 3000),
    "bias-zero": lambda case: change([case.bias], shift=50),
    "bias-int32": narrow_bias,
    "bias-int32-per-channel": lambda case: narrow_bias(case) and per_channel(case),
    "bias-int32-weight-zero": lambda case: narrow_bias(case) and change([case.weights], shift=11),
    "bias-int32-zeros": lambda case: narrow_bias(case) and change([*case.signals, case.output], shift=9),
    "no-bias": drop_bias,
    "no-bias-weight-zero": lambda case: drop_bias(case) and change([case.weights], shift=11),
}


def cases(seed: int) -> Iterator[tuple[str, Case, np.random.Generator]]:
    for kind in ("int8", "int16", "uint8"):
        for code, make in usual_cases(kind).items():
            for twist, apply in TWISTS.items():
                name = f"{code}-{kind}-{twist}"
                generator = np.random.default_rng([seed, zlib.crc32(name.encode())])
                case = make(generator)
                if apply(case):
                    yield name, case, generator


def serialise(case: Case, schema: Any) -> bytes:
    model, graph, operator, code = schema.ModelT(), schema.SubGraphT(), schema.OperatorT(), schema.OperatorCodeT()
    model.version, model.subgraphs, model.operatorCodes, model.buffers = 3, [graph], [code], [schema.BufferT()]
    code.builtinCode = getattr(schema.BuiltinOperator, case.code)
    code.deprecatedBuiltinCode = min(code.builtinCode, 127)
    graph.tensors, graph.operators = [], [operator]
    for number, tensor in enumerate([*case.inputs, case.output]):
        stored = schema.TensorT()
        stored.name, stored.shape = f"t{number}", tensor.shape
        stored.type = getattr(schema.TensorType, tensor.kind.upper())
        if tensor.scales:
            stored.quantization = schema.QuantizationParametersT()
            stored.quantization.scale, stored.quantization.zeroPoint = tensor.scales, tensor.zeros
            stored.quantization.quantizedDimension = tensor.axis
        if tensor.data is not None:
            stored.buffer = len(model.buffers)
            model.buffers.append(schema.BufferT())
            model.buffers[-1].data = np.frombuffer(tensor.data.tobytes(), np.uint8)
        graph.tensors.append(stored)
    operator.inputs = list(range(len(case.inputs)))
    graph.inputs = [number for number, tensor in enumerate(case.inputs) if tensor.data is None]
    graph.outputs = operator.outputs = [len(case.inputs)]
    if case.options_table:
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, case.options_table)
        operator.builtinOptions = getattr(schema, case.options_table + "T")()
        vars(operator.builtinOptions).update(case.options)
    builder = importlib.import_module("flatbuffers").Builder(4096)
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())
