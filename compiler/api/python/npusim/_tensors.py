"""Between the library's descriptions of tensors and NumPy's arrays."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import Handle, RequestError

Array = NDArray[Any]
Tensor = dict[str, Any]  # an item of npusim_describe_tensors

_NUMPY_TYPES = {np.dtype(code).name: np.dtype(code).type for code in "?bBhHiIlLefd"}


def element_type(tensor: Tensor) -> type:
    """Strings, resources and the like are objects."""
    return _NUMPY_TYPES.get(tensor["type"], np.object_)


def view(tensor: Tensor, address: int | None, owner: Handle) -> Array | None:
    """The library's memory as an array, which keeps `owner` alive. None if it has no plain values."""
    if not address or element_type(tensor) is np.object_:
        return None
    memory: Any = (ctypes.c_char * tensor["bytes"]).from_address(address)
    memory.owner = owner
    return np.frombuffer(memory, element_type(tensor)).reshape(tensor["shape"])


def conforming(tensor: Tensor, value: ArrayLike) -> Array:
    """`value` as an array. Casting or broadcasting would hide a mistake, so type and shape must be the tensor's."""
    array = np.asarray(value)
    if array.dtype != element_type(tensor) or list(array.shape) != tensor["shape"]:
        raise RequestError(
            f"'{tensor['name']}' is {tensor['type']} {tensor['shape']}, but was given {array.dtype} {list(array.shape)}"
        )
    return array


def details(tensor: Tensor, index: int) -> dict[str, Any]:
    """The dictionary in which LiteRT describes a tensor."""
    scales = np.array(tensor.get("scale", []), np.float32, ndmin=1)
    zero_points = np.array(tensor.get("zero_point", []), np.int32, ndmin=1)
    return {
        "name": tensor["name"],
        "index": index,
        "shape": np.array(tensor["shape"], np.int32),
        "shape_signature": np.array(tensor["shape"], np.int32),
        "dtype": element_type(tensor),
        "quantization": (float(scales[0]), int(zero_points[0])) if len(scales) == 1 else (0.0, 0),
        "quantization_parameters": {
            "scales": scales,
            "zero_points": zero_points,
            "quantized_dimension": tensor.get("axis", 0),
            "block_size": 0,
        },
        "sparsity_parameters": {},
    }
