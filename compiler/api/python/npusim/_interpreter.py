"""LiteRT's Interpreter, on a simulated NPU."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._library import OptionValue, RequestError
from ._model import Model, ModelLike, load, source_and_compiled
from ._reports import Report
from ._subgraph import Subgraph
from ._tensors import Array


class Interpreter:
    """Takes the place of LiteRT's or TensorFlow Lite's, and counts cycles.

    A source network is compiled first, and its tensors keep their indices. Other keywords are the command's options.
    `timing=False` computes values alone. LiteRT's choices of delegates and kernels have no effect.
    """

    def __init__(
        self,
        model_path: str | os.PathLike[str] | None = None,
        model_content: bytes | Model | None = None,
        experimental_delegates: object = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: object = None,
        experimental_preserve_all_tensors: bool = False,
        *,
        timing: bool = True,
        **options: OptionValue,
    ) -> None:
        model: ModelLike | None = model_content if model_path is None else model_path
        if model is None or (model_path is not None and model_content is not None):
            raise RequestError("give either model_path or model_content")
        options = {name: value for name, value in options.items() if not name.startswith("experimental_")}
        if num_threads is not None and num_threads > 0:
            options.setdefault("threads", num_threads)
        self.model = source_and_compiled(model, None, options)[1]
        """The compiled model."""
        self._options, self._timing, self._preserve = options, timing, experimental_preserve_all_tensors
        self._main = self._latest = Subgraph(self.model, timing, self._preserve)
        self._subgraphs = {self.model.description["subgraph"]: self._main}
        self._signatures = {signature["key"]: signature for signature in self.model.description["signatures"]}

    @property
    def cycles(self) -> int:
        """The NPU's cycles in the latest inference, by any signature. CPU operators are not counted."""
        return self._latest.cycles()

    @property
    def seconds(self) -> float:
        """The same as time, at the platform's clock."""
        return self.cycles / (float(self.model.description["clock_mhz"]) * 1e6)

    @property
    def report(self) -> Report:
        """The latest inference as `npusim run --json` has it, with performance counters and warnings."""
        return self._latest.report()

    def allocate_tensors(self) -> None:
        """Does nothing, since compiling placed them."""

    def num_subgraphs(self) -> int:
        return int((self.model.source or self.model)._tensors["subgraphs"])

    def get_input_details(self) -> list[dict[str, Any]]:
        return [self._main.details(index) for index in self._main.inputs]

    def get_output_details(self) -> list[dict[str, Any]]:
        return [self._main.details(index) for index in self._main.outputs]

    def get_tensor_details(self, subgraph_index: int | None = None) -> list[dict[str, Any]]:
        subgraph = self._subgraph(subgraph_index)
        return [subgraph.details(index) for index in range(len(subgraph.tensors))]

    def resize_tensor_input(self, input_index: int, tensor_size: Sequence[int], strict: bool = False) -> None:
        """Accepts only the shape that the input has, since an NPU's code is compiled for fixed shapes."""
        tensor = self._main.tensor(input_index)
        if list(tensor_size) != tensor["shape"]:
            raise RequestError(
                f"'{tensor['name']}' is compiled as {tensor['shape']} and cannot be resized; "
                "invoke once for each sample, or convert the model with the shape that you need"
            )

    def set_tensor(self, tensor_index: int, value: ArrayLike) -> None:
        self._main.set(tensor_index, value)

    def get_tensor(self, tensor_index: int, subgraph_index: int | None = None) -> Array:
        """A copy. Tensors between operators need experimental_preserve_all_tensors, and are the reference's."""
        return self._subgraph(subgraph_index).view(tensor_index).copy()

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """A function that gives the tensor's own memory."""
        return lambda: self._main.view(tensor_index)[...]

    def invoke(self) -> None:
        """Runs one inference without holding the GIL. A hazard in the stream raises CheckError."""
        self._invoke(self._main)

    def reset_all_variables(self) -> None:
        for subgraph in self._subgraphs.values():
            subgraph.reset()

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            key: {side: sorted(entry["name"] for entry in signature[side]) for side in ("inputs", "outputs")}
            for key, signature in sorted(self._signatures.items())
        }

    def get_signature_runner(self, signature_key: str | None = None) -> "SignatureRunner":
        """The key may be left out if there is one signature."""
        if signature_key is None and len(self._signatures) == 1:
            (signature_key,) = self._signatures
        if signature_key not in self._signatures:
            raise RequestError(f"signature_key is {signature_key!r}, but the model has {list(self._signatures)}")
        signature = self._signatures[signature_key]
        return SignatureRunner(self, self._subgraph(signature["subgraph"]), signature)

    def _invoke(self, subgraph: Subgraph) -> None:
        self._latest = subgraph
        subgraph.invoke()

    def _subgraph(self, index: int | None) -> Subgraph:
        if index is None:
            return self._main
        if index not in self._subgraphs:
            self._subgraphs[index] = self._open_subgraph(index)
        return self._subgraphs[index]

    def _open_subgraph(self, index: int) -> Subgraph:
        keys = [key for key, signature in self._signatures.items() if signature["subgraph"] == index]
        if not keys:
            raise RequestError(f"subgraph {index} belongs to no signature, so its tensors cannot be reached")
        subgraph = Subgraph(load(self.model, **{**self._options, "signature": keys[0]}), self._timing, self._preserve)
        # Each has a simulation of its own, so one would not see what another assigns.
        if subgraph.has_resources() and any(other.has_resources() for other in self._subgraphs.values()):
            raise RequestError(
                f"'{keys[0]}' may share variables with another signature, which npusim does not simulate; "
                f"to run it alone, use Interpreter(..., signature='{keys[0]}')"
            )
        return subgraph


class SignatureRunner:
    """Call it with a keyword for each input, and it returns the outputs by name."""

    def __init__(self, interpreter: Interpreter, subgraph: Subgraph, signature: dict[str, Any]) -> None:
        self._interpreter, self._subgraph = interpreter, subgraph
        self._inputs = _tensors_by_name(signature["inputs"], subgraph.inputs)
        self._outputs = _tensors_by_name(signature["outputs"], subgraph.outputs)

    def __call__(self, /, **inputs: ArrayLike) -> dict[str, Array]:
        if inputs.keys() != self._inputs.keys():
            raise RequestError(f"the signature takes {sorted(self._inputs)}, but was given {sorted(inputs)}")
        for name, value in inputs.items():
            self._subgraph.set(self._inputs[name], value)
        self._interpreter._invoke(self._subgraph)
        return {name: np.copy(self._subgraph.view(index)) for name, index in self._outputs.items()}

    @property
    def cycles(self) -> int:
        """Of this signature's latest inference."""
        return self._subgraph.cycles()

    def get_input_details(self) -> dict[str, dict[str, Any]]:
        return {name: self._subgraph.details(index) for name, index in self._inputs.items()}

    def get_output_details(self) -> dict[str, dict[str, Any]]:
        return {name: self._subgraph.details(index) for name, index in self._outputs.items()}


def _tensors_by_name(entries: list[dict[str, Any]], tensors: list[int]) -> dict[str, int]:
    for entry in entries:
        if entry["index"] is None:
            raise RequestError(f"'{entry['name']}' of the signature is no input or output of its subgraph")
    return {entry["name"]: tensors[entry["index"]] for entry in entries}
