"""Exports the small modules below with ExecuTorch 1.6, into this folder. PyTorch gives the bundled tests' outputs.

Needs executorch, ethos-u-vela and tosa-tools. The results are kept, so `make test` needs none of them.
Run it once with Vela, and once with npusim's stand-in for it.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from ethosu import vela
from executorch.backends.arm.ethosu import EthosUCompileSpec, EthosUPartitioner
from executorch.backends.arm.quantizer import EthosUQuantizer, get_symmetric_quantization_config
from executorch.devtools import BundledProgram
from executorch.devtools.bundled_program.config import MethodTestCase, MethodTestSuite
from executorch.devtools.bundled_program.serialize import serialize_from_bundled_program_to_flatbuffer
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from torch._higher_order_ops.map import map as map_rows
from torch.nn import functional
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

HERE = Path(__file__).parent
Inputs = tuple[Any, ...]


class Wrapped(torch.nn.Module):  # type: ignore[misc]
    """A function as a module. It gets the module first, and so its members."""

    def __init__(self, function: Callable[..., Any], **members: Any) -> None:
        super().__init__()
        self.function = function
        for name, member in members.items():
            if isinstance(member, torch.nn.Module):
                self.add_module(name, member)
            else:
                self.register_buffer(name, member)

    def forward(self, *inputs: Any) -> Any:
        return self.function(self, *inputs)


def reals(_: Any, x: Any, y: Any) -> Any:
    positive = x.abs() + 0.5
    unary = [torch.neg, torch.sign, torch.relu, torch.floor, torch.ceil, torch.round, torch.trunc, torch.exp, torch.sin]
    unary += [torch.cos, torch.tanh, torch.erf, torch.sigmoid, functional.gelu, functional.leaky_relu]
    results = [function(3 * x) for function in unary]
    results += [function(positive) for function in (torch.log, torch.sqrt, torch.rsqrt, torch.reciprocal)]
    binary = [torch.sub, torch.div, torch.maximum, torch.minimum, torch.remainder, torch.floor_divide]
    results += [function(x, y) for function in binary]
    results += [torch.add(x, y, alpha=3), positive**y, x**2, x.clamp(max=0.2), functional.hardtanh(x)]
    results += [torch.div(x, y, rounding_mode="trunc"), torch.where(x > y, x, y), x.masked_fill(x <= 0.1, 7)]
    return torch.stack([*results, functional.gelu(x, approximate="tanh")])


def integers(_: Any, a: Any, b: Any) -> Any:
    results = [a + b, a - b, a * b, a % b, a // b, torch.div(a, b, rounding_mode="trunc"), a & b, a | b, a ^ b, ~a]
    results += [a << b.abs(), a >> b.abs(), a.clamp(-3, 5), (a * 50).to(torch.int8).to(torch.int32)]
    p, q = a < b, a >= 2
    truths = [a == b, a != 3, a <= b, a > b, ~p, p.logical_and(q), p.logical_or(q), p.logical_xor(q), p.logical_not()]
    return torch.stack(results), torch.stack(truths), p.any(1), a.sum(0), a.cumsum(1)


def moves(_: Any, x: Any, i: Any) -> Any:
    moved = [x.permute(2, 0, 1), x.flip(0, 2), x[:, 1:, ::2], x[-1], functional.pad(x, (1, -1, 0, 2), value=4)]
    moved += [
        x[:, :1].expand(2, 2, 4),
        x.repeat(1, 2, 1),
        *x.split([1, 3], 2),
        torch.full((2,), 1.5),
        torch.arange(3.0),
    ]
    picked = [x.index_select(2, i), functional.embedding(i, x[0]), x.gather(1, i.expand(2, 1, 2)), x[:, i, i]]
    picked += [x[i - 1, :, i], x[0].index_put((i,), x[1, :2]), x[0].index_put((i,), x[1, 0], accumulate=True)]
    return torch.cat([result.flatten() for result in moved + picked])


def reductions(_: Any, x: Any) -> Any:
    values, positions = x.topk(2, dim=1)
    results = [
        x.sum((0, 2)),
        x.mean(-1),
        x.amax(1),
        x.amin((0, 1)),
        x.softmax(1),
        x.log_softmax(2),
        x.cumsum(0),
        values,
    ]
    places = [positions, x.argmax(2), x.argmin(), x.max(1).indices]
    return torch.cat([result.flatten() for result in results]), torch.cat([place.flatten() for place in places])


def windows(module: Any, x: Any) -> Any:
    results = [module.grouped(x), module.transposed(x), module.linear(x[0, 0]), x[0] @ x[0].transpose(1, 2)]
    results += [functional.avg_pool2d(x, 3, 2, 1, count_include_pad=counts) for counts in (False, True)]
    results += [functional.max_pool2d(x, 2, 2, 1, ceil_mode=True), functional.interpolate(x, size=(5, 7))]
    results += [functional.interpolate(x, (6, 3), mode="bilinear", align_corners=aligns) for aligns in (False, True)]
    return torch.cat([result.flatten() for result in results])


def rarer(module: Any, x: Any) -> Any:
    part = x.sigmoid()
    unary = [torch.log1p, torch.log2, torch.log10, torch.expm1, torch.tan, torch.asin, torch.acos, torch.atan]
    results = [function(part) for function in [*unary, torch.sinh, torch.cosh, torch.asinh, torch.atanh]]
    results += [torch.acosh(part + 1), torch.atan2(x, part), torch.fmod(x, 0.3), 2**x, functional.elu(x, 0.7)]
    results += [x.log().isnan().float(), (1 / x.relu()).isinf().float()]
    results += [x.prod(1), part[0, 0].prod(), x.var((0, 2)), x.var(1, correction=0), x.max(), x.min(), x.mean()]
    results += [x.slice_scatter(part[:, :2], 1, 1, None, 2), x.select_scatter(part[..., 0], 2, -1)]
    weight, bias = x[0, :, 0], x[1, :, 0]
    results += [functional.instance_norm(x, weight=weight, bias=bias), functional.group_norm(x, 2, weight, bias)]
    results += [functional.batch_norm(x, bias, module.variances, weight), functional.layer_norm(x, (4, 3), x[0], x[1])]
    return torch.cat([result.flatten() for result in results])


def channels_last(_: Any, x: Any) -> Any:
    return (functional.avg_pool2d(x.to(memory_format=torch.channels_last), 2) + 1).contiguous()


def counter(module: Any, x: Any) -> Any:
    module.total.add_(x)
    return module.total * 2


def branch(_: Any, a: Any, b: Any) -> Any:
    return torch.cond(a.sum(dtype=torch.int32) > 0, lambda a, b: a + b, lambda a, b: a * b - b, (a, b))


def lower(methods: dict[str, tuple[Any, Inputs]], spec: Any = None, **options: Any) -> Any:
    exported = {name: torch.export.export(module, inputs) for name, (module, inputs) in methods.items()}
    partitioners = [EthosUPartitioner(spec)] if spec else None
    config = EdgeCompileConfig(_check_ir_validity=False)
    edge = to_edge_transform_and_lower(exported, partitioner=partitioners, compile_config=config)
    return edge.to_executorch(ExecutorchBackendConfig(**options))


def bundle(name: str, program: Any, tests: dict[str, tuple[Any, list[Inputs]]]) -> None:
    suites = [
        MethodTestSuite(method, [MethodTestCase(inputs, module(*inputs)) for inputs in cases])
        for method, (module, cases) in tests.items()
    ]
    (HERE / name).write_bytes(serialize_from_bundled_program_to_flatbuffer(BundledProgram(program, suites)))


def make_kernels() -> None:
    layers = {
        "grouped": torch.nn.Conv2d(2, 4, (2, 3), stride=(1, 2), padding=1, dilation=(2, 1), groups=2),
        "transposed": torch.nn.ConvTranspose2d(2, 3, 2, stride=2, padding=(1, 0)),
        "linear": torch.nn.Linear(5, 2),
    }
    divisors = torch.tensor([3, -2, 1, -5], dtype=torch.int32)
    methods: dict[str, tuple[Any, Inputs]] = {
        "reals": (Wrapped(reals), (torch.randn(2, 3), torch.randn(3))),
        "integers": (Wrapped(integers), (torch.randint(-9, 9, (3, 4), dtype=torch.int32), divisors)),
        "moves": (Wrapped(moves), (torch.randn(2, 3, 4), torch.tensor([2, 0]))),
        "reductions": (Wrapped(reductions), (torch.randn(2, 3, 4),)),
        "windows": (Wrapped(windows, **layers), (torch.randn(1, 2, 4, 5),)),
        "channels_last": (Wrapped(channels_last), (torch.randn(1, 3, 2, 4),)),
        "loop": (Wrapped(lambda _, x: map_rows(lambda row: row * 2 + 1, x)), (torch.randn(3, 2),)),
        "rarer": (Wrapped(rarer, variances=torch.rand(4)), (torch.randn(2, 4, 3),)),
    }
    bundle("kernels.bpte", lower(methods), {name: (module, [inputs]) for name, (module, inputs) in methods.items()})


def make_delegates() -> None:
    """Two delegates, with a resize between them that a U55 leaves to the CPU."""
    layers = [torch.nn.Conv2d(2, 4, 3), torch.nn.Upsample(scale_factor=3), torch.nn.Conv2d(4, 3, 3, stride=2)]
    inputs = (torch.randn(1, 2, 4, 4),)
    spec = EthosUCompileSpec("ethos-u65-256", "Ethos_U65_High_End", "Dedicated_Sram")
    quantiser = EthosUQuantizer(spec).set_global(get_symmetric_quantization_config())
    module = prepare_pt2e(torch.export.export(torch.nn.Sequential(*layers), inputs).module(), quantiser)
    module(*inputs)
    module = convert_pt2e(module)
    program = lower({"forward": (module, inputs)}, spec, extract_delegate_segments=True)
    bundle("delegates.bpte", program, {"forward": (module, [inputs, (-inputs[0],)])})


def make_branch() -> None:
    a, b = torch.randint(1, 9, (2, 2, 3), dtype=torch.int32)
    module, inputs = Wrapped(branch), (a.clone(), b.clone())
    program = lower({"forward": (module, inputs)}, EthosUCompileSpec("ethos-u55-64"))
    bundle("branch.bpte", program, {"forward": (module, [inputs, (-a, b.clone())])})


def make_state() -> None:
    """State with a first value, a constant in a .ptd, and an input and output that the plan leaves out."""
    module = Wrapped(lambda module, x: counter(module, x) + module.offset, total=torch.tensor([1.0, 2.0]))
    module.offset = torch.nn.Parameter(torch.tensor([100.0, 200.0]))
    program = lower(
        {"forward": (module, (torch.ones(2),))},
        passes=[InitializedMutableBufferPass(["total"])],
        memory_planning_pass=MemoryPlanningPass(alloc_graph_input=False, alloc_graph_output=False),
        external_constants=lambda node: "state" if "offset" in node.name else None,
    )
    (HERE / "state.pte").write_bytes(program.buffer)
    program.write_tensor_data_to_file(str(HERE))


def make_owned_state() -> None:
    """State that the delegate keeps. Only npusim's stand-in for Vela compiles this."""

    def delay(module: Any, x: Any) -> Any:
        joined = torch.cat([module.history, x])
        module.history.copy_(joined[2:])
        return joined[:2]

    module = Wrapped(delay, history=torch.tensor([7, -9, 100], dtype=torch.int8))
    spec = EthosUCompileSpec("ethos-u55-128").set_delegate_mutable_buffers()
    (HERE / "owned.pte").write_bytes(lower({"forward": (module, (torch.ones(2, dtype=torch.int8),))}, spec).buffer)


if __name__ == "__main__":
    with torch.no_grad():
        with_vela = (make_kernels, make_delegates, make_branch, make_state)
        for make in (make_owned_state,) if "npusim" in vela.__version__ else with_vela:
            torch.manual_seed(1)
            make()
