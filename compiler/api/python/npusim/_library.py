"""npusim.h through ctypes, which releases the GIL for each call."""

import ctypes
import os
import weakref
from collections.abc import Mapping, Sequence
from ctypes import c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any, NoReturn

OptionValue = str | int | bool | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None


class Error(RuntimeError):
    """Any failure that the library reports."""


class CheckError(Error):
    """A check failed: a budget cannot be met, or a stream has a hazard. The command would exit with 1."""


class RequestError(Error, ValueError):
    """An option, a value or a file is unusable. The command would exit with 2."""


class Failure(ctypes.Structure):
    _fields_ = (("status", c_int), ("message", ctypes.c_char * 1024))

    def as_error(self) -> Error:
        return (CheckError if self.status == 1 else RequestError)(self.message.decode(errors="replace"))


class ModelInfo(ctypes.Structure):
    _fields_ = (
        ("file", c_void_p),
        ("file_size", c_size_t),
        ("input_count", c_int),
        ("output_count", c_int),
        ("compiled", c_bool),
        ("npu", c_char_p),
        ("platform", c_char_p),
        ("clock_mhz", c_double),
        ("cpu_operators", c_int),
        ("arena_bytes", c_int64),
        ("cache_bytes", c_int64),
    )


_FAILURE = ctypes.POINTER(Failure)

# The result, then the parameters.
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "settings_create": (c_void_p, c_void_p, _FAILURE),
    "settings_free": (None, c_void_p),
    "set": (c_bool, c_void_p, c_char_p, c_char_p, _FAILURE),
    "load_with": (c_void_p, c_char_p, c_void_p, _FAILURE),
    "load_memory_with": (c_void_p, c_char_p, c_size_t, c_void_p, _FAILURE),
    "compile_with": (c_void_p, c_void_p, c_void_p, _FAILURE),
    "model_free": (None, c_void_p),
    "model_info": (ModelInfo, c_void_p),
    "simulate": (c_void_p, c_void_p, c_int, _FAILURE),
    "reference": (c_void_p, c_void_p, _FAILURE),
    "simulation_free": (None, c_void_p),
    "input": (c_void_p, c_void_p, c_int),
    "output": (c_void_p, c_void_p, c_int),
    "tensor_at": (c_void_p, c_void_p, c_int),
    "run": (c_bool, c_void_p, _FAILURE),
    "reset": (None, c_void_p),
    "counter": (c_int64, c_void_p, c_char_p),
    "hazard": (c_char_p, c_void_p, c_int),
    "describe": (c_void_p, c_void_p, _FAILURE),
    "describe_tensors": (c_void_p, c_void_p, _FAILURE),
    "run_report": (c_void_p, c_void_p, _FAILURE),
    "verify": (c_void_p, c_void_p, c_void_p, c_void_p, c_void_p, c_int, _FAILURE),
    "profile": (c_void_p, c_void_p, c_void_p, c_void_p, _FAILURE),
    "report_passed": (c_bool, c_void_p),
    "report_text": (c_char_p, c_void_p, c_char_p, _FAILURE),
    "report_free": (None, c_void_p),
}


def _open_library() -> ctypes.CDLL:
    opened = ctypes.CDLL(str(Path(__file__).with_name("libnpusim.so")))
    for name, (result, *parameters) in _PROTOTYPES.items():
        function = getattr(opened, "npusim_" + name)
        function.restype, function.argtypes = result, parameters
    return opened


library = _open_library()


def call(function: Any, *arguments: object) -> Any:
    """Calls a function whose last parameter is an NpusimError, and raises if it fails."""
    failure = Failure()
    result = function(*arguments, failure)
    if failure.status and not result:
        raise failure.as_error()
    return result


class Handle:
    """What `create` returns, until this is collected. The handles that it was made from live as long."""

    def __init__(self, create: Any, free: Any, *arguments: object) -> None:
        self._as_parameter_ = c_void_p(call(create, *arguments))
        parents = [argument for argument in arguments if isinstance(argument, Handle)]
        # At exit a daemon thread may still be in the library, so nothing is freed then.
        weakref.finalize(self, _free, free, self._as_parameter_, parents).atexit = False

    def __reduce__(self) -> NoReturn:
        raise TypeError("npusim's objects cannot be pickled or copied; pass a model's content, or dict(report)")


def _free(free: Any, pointer: c_void_p, _parents: list[Handle]) -> None:
    free(pointer)


def c_text(value: object) -> bytes:
    """A value as it would be typed on a command line."""
    text = os.fsencode(value if isinstance(value, os.PathLike) else str(value))
    if b"\0" in text:
        raise RequestError(f"{value!r} holds a zero byte")
    return text.lower() if isinstance(value, bool) else text


def make_settings(options: Mapping[str, OptionValue]) -> Handle:
    settings = Handle(library.npusim_settings_create, library.npusim_settings_free, None)
    for name, given in options.items():
        for value in given if isinstance(given, (list, tuple)) else [given]:
            if value is not None:
                call(library.npusim_set, settings, c_text(name.replace("_", "-")), c_text(value))
    return settings
