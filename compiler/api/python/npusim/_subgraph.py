"""One signature's subgraph on the simulated NPU, with its tensors under the source's indices."""

import operator
import threading
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._library import CheckError, Failure, Handle, RequestError, call, library
from ._model import Model
from ._reports import Report
from ._tensors import Array, Tensor, conforming, details, view

_FULL, _NO_TIMING = 0, 2  # of NpusimMode


class Subgraph:
    def __init__(self, compiled: Model, timing: bool, preserve: bool) -> None:
        self.compiled = compiled
        self._timing, self._preserve, self._has_run = timing, preserve, False
        described = (compiled.source or compiled)._tensors
        self.tensors: list[Tensor] = described["tensors"]
        self.inputs: list[int] = described["inputs"]
        self.outputs: list[int] = described["outputs"]
        # A simulation serves one thread at a time, and the GIL is not held while it runs.
        self._lock = threading.Lock()
        mode = _FULL if timing else _NO_TIMING
        self._simulation = Handle(library.npusim_simulate, library.npusim_simulation_free, compiled._handle, mode)
        self._input_views = self._views(library.npusim_input, self.inputs)
        self._output_views = self._views(library.npusim_output, self.outputs)
        # An inference of a small network takes microseconds, so what each call needs is found here once.
        self._pointer, self._failure = self._simulation._as_parameter_, Failure()
        both = self._output_views + self._input_views
        self._plain_views = {index: array for index, array in both if array is not None}

    def _views(self, locate: Any, indices: list[int]) -> list[tuple[int, Array | None]]:
        owner = self._simulation
        return [(index, view(self.tensors[index], locate(owner, i), owner)) for i, index in enumerate(indices)]

    @cached_property
    def _reference(self) -> Handle:
        if self.compiled.source is None:
            raise RequestError("a compiled file keeps only its inputs and outputs; open the source network")
        return Handle(library.npusim_reference, library.npusim_simulation_free, self.compiled.source._handle)

    def tensor(self, index: int) -> Tensor:
        if not 0 <= index < len(self.tensors):
            raise RequestError(f"there is no tensor {index}; the model has {len(self.tensors)}")
        return self.tensors[index]

    def details(self, index: int) -> dict[str, Any]:
        return details(self.tensor(index), index)

    def view(self, index: int) -> Array:
        index = operator.index(index)
        array = self._plain_views.get(index)
        return self._reference_view(index) if array is None else array

    def _reference_view(self, index: int) -> Array:
        tensor = self.tensor(index)
        if not (self._preserve or tensor["constant"] or index in self.outputs):
            raise RequestError(f"the NPU does not keep '{tensor['name']}'; pass experimental_preserve_all_tensors=True")
        address = None if index in self.outputs else library.npusim_tensor_at(self._reference, index)
        array = view(tensor, address, self._reference) if address else None
        if array is None:
            raise RequestError(f"'{tensor['name']}' is no plain array, or depends on an operator that npusim lacks")
        array.flags.writeable = False
        return array

    def set(self, index: int, value: ArrayLike) -> None:
        if index not in self.inputs:
            raise RequestError(f"'{self.tensor(index)['name']}' is no input, and only inputs can be set")
        room = self.view(index)
        is_alike = isinstance(value, np.ndarray) and value.dtype == room.dtype and value.shape == room.shape
        room[...] = value if is_alike else conforming(self.tensor(index), value)

    def invoke(self) -> None:
        with self._lock:
            if self._preserve:
                self._invoke_reference()
            if not library.npusim_run(self._pointer, self._failure):
                raise self._failure.as_error()
            self._has_run = True
            hazard = library.npusim_hazard(self._pointer, 0)
        if hazard:
            raise CheckError("the stream is not safe to run: " + hazard.decode(errors="replace"))

    def _invoke_reference(self) -> None:
        for position, (index, given) in enumerate(self._input_views):
            room = view(self.tensors[index], library.npusim_input(self._reference, position), self._reference)
            if room is not None:
                room[...] = given
        call(library.npusim_run, self._reference)

    def reset(self) -> None:
        with self._lock:
            library.npusim_reset(self._simulation)
            if self._preserve:
                library.npusim_reset(self._reference)

    def cycles(self) -> int:
        if not (self._timing and self._has_run):
            raise RequestError(
                "there are no cycles " + ("before an inference" if self._timing else "with timing=False")
            )
        with self._lock:
            return int(library.npusim_counter(self._simulation, b"cycles"))

    def report(self) -> Report:
        with self._lock:
            return Report(library.npusim_run_report, self._simulation)

    def has_resources(self) -> bool:
        return any(tensor["type"] == "resource" for tensor in self.tensors)
