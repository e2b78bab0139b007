"""Models, and the calls that compile, verify and profile them."""

import ctypes
import os
import secrets
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._library import Handle, OptionValue, RequestError, c_text, library, make_settings
from ._reports import Profile, Report, Verification
from ._tensors import Array, conforming


class Model:
    """A source network or a compiled one, from `load` or `compile`. It never changes, so threads may share it."""

    def __init__(self, handle: Handle, path: Path | None = None, source: "Model | None" = None) -> None:
        self._handle = handle
        self._info = library.npusim_model_info(handle)
        self._path = path
        self.source = source
        """What `compile` made it from, or None."""

    @property
    def is_compiled(self) -> bool:
        return bool(self._info.compiled)

    @property
    def content(self) -> bytes:
        """The model's file."""
        return ctypes.string_at(self._info.file, self._info.file_size)

    @cached_property
    def description(self) -> Report:
        """Inputs, outputs and signatures and, once compiled, the target, memory and CPU operators."""
        return Report(library.npusim_describe, self._handle)

    @property
    def npu(self) -> str:
        return str(self._compiled_key("npu"))

    @property
    def memory(self) -> dict[str, Any]:
        """The keys arena_bytes, cache_bytes, constant_bytes, command_bytes and file_bytes."""
        return dict(self._compiled_key("memory"))

    @property
    def cpu_operators(self) -> list[dict[str, Any]]:
        """The operators that are left on the CPU, each with its reason."""
        return list(self._compiled_key("cpu_operators"))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file whole or not at all, and never over the source network."""
        target = Path(path).resolve()
        origin = self.source._path if self.source else None
        if origin and origin.exists() and target.exists() and target.samefile(origin):
            raise RequestError(f"{path} is the source network; save the compiled model under another name")
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = target.with_name(f".npusim-{secrets.token_hex(8)}")
        try:
            temporary.write_bytes(self.content)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)

    def __repr__(self) -> str:
        kind = f"compiled for the {self.npu}" if self.is_compiled else "a source network"
        return f"<npusim.Model: {kind}, {self._info.file_size:,} bytes>"

    @cached_property
    def _tensors(self) -> Report:
        return Report(library.npusim_describe_tensors, self._handle)

    def _compiled_key(self, key: str) -> Any:
        if not self.is_compiled:
            raise RequestError(f"a source network has no {key}; call npusim.compile first")
        return self.description[key]


ModelLike = Model | str | os.PathLike[str] | bytes | bytearray | memoryview


def load(model: ModelLike, **options: OptionValue) -> Model:
    """Opens a path or a file's bytes. A compiled model is timed on the target that it records, or that options name."""
    settings, free = make_settings(options), library.npusim_model_free
    if isinstance(model, (str, os.PathLike)):
        return Model(Handle(library.npusim_load_with, free, c_text(model), settings), Path(model).absolute())
    if not isinstance(model, Model):
        content = bytes(memoryview(model))
        return Model(Handle(library.npusim_load_memory_with, free, content, len(content), settings))
    if not options or not (model.is_compiled or options.get("signature")):
        return model
    source = model.source and load(model.source, **options)
    return Model(load(model.content, **options)._handle, model._path, source)


def compile(model: ModelLike, **options: OptionValue) -> Model:
    """Compiles a source network and checks the result. A budget that cannot be met raises CheckError."""
    source = load(model, **options)
    handle = Handle(library.npusim_compile_with, library.npusim_model_free, source._handle, make_settings(options))
    return Model(handle, source=source)


def source_and_compiled(
    model: ModelLike, compiled: ModelLike | None, options: dict[str, OptionValue]
) -> tuple[Model | None, Model]:
    """Compiles `model` unless it is compiled already, or `compiled` is what a compiler made of it."""
    # Opening a compiled model again would lose what only its compilation knows, so that needs a reason.
    reopening = {name: value for name, value in options.items() if name not in _OPTIONS_OF_REPORTS}
    loaded = load(model, **reopening)
    if compiled is not None:
        return loaded, load(compiled, **reopening)
    return (loaded.source, loaded) if loaded.is_compiled else (loaded, compile(loaded, **reopening))


_OPTIONS_OF_REPORTS = ("seed", "count", "each_pass", "sram_curve")


def _flatten_samples(source: Model, samples: Iterable[ArrayLike | Sequence[ArrayLike]]) -> list[Array]:
    tensors = [source._tensors["tensors"][index] for index in source._tensors["inputs"]]
    arrays = []
    for sample in samples:
        values: Sequence[Any] = sample if isinstance(sample, (list, tuple)) else [sample]
        if len(values) != len(tensors):
            raise RequestError(f"the model has {len(tensors)} inputs, but a sample has {len(values)} arrays")
        arrays += [np.ascontiguousarray(conforming(tensor, value)) for tensor, value in zip(tensors, values)]
    if not arrays:
        raise RequestError("inputs were given, but no samples")
    return arrays


def verify(
    model: ModelLike,
    compiled: ModelLike | None = None,
    *,
    inputs: Iterable[ArrayLike | Sequence[ArrayLike]] | None = None,
    **options: OptionValue,
) -> Verification:
    """Compares a compiled model with its source. A mismatch is in the result, and raises nothing.

    Each item of `inputs` is a sample: an array, or a list with one for each input. Without it, `count` random inputs
    are made from `seed`.
    """
    source, target = source_and_compiled(model, compiled, options)
    if source is None:
        raise RequestError("a compiled file needs its source network: call verify(source, compiled)")
    arrays = [] if inputs is None else _flatten_samples(source, inputs)
    pointers = (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays)) if arrays else None
    samples = len(arrays) // max(source._info.input_count, 1)
    settings = make_settings(options)
    return Verification(library.npusim_verify, source._handle, target._handle, settings, pointers, samples)


def profile(model: ModelLike, compiled: ModelLike | None = None, **options: OptionValue) -> Profile:
    """Shows where the cycles go. With `compiled`, such as Vela's file, `model` is the source that names its rows."""
    source, target = source_and_compiled(model, compiled, options)
    return Profile(library.npusim_profile, target._handle, source and source._handle, make_settings(options))
