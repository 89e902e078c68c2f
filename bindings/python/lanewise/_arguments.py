"""Turns Python's values into a kernel's arguments."""

import math
import struct
from dataclasses import dataclass
from typing import Any

from ._results import BadInput

VALUE, BUFFER, READ_ONLY, LOCAL = range(4)
FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}
FLOAT_TYPES = {"half", "float", "double", "f16", "f32", "f64"}
INTEGER_TYPES = {"char", "short", "int", "long", "uchar", "ushort", "uint", "ulong"}

Packed = tuple[int, bytes, int, int, int]


@dataclass(frozen=True)
class Local:
    """An OpenCL local pointer to that many bytes."""

    bytes: int


@dataclass(frozen=True)
class Parameter:
    size: int
    type_name: str
    is_pointer: bool


def bf16(value: float) -> bytes:
    """A bfloat16 argument, rounded once to nearest-even."""
    if math.isfinite(value) and value != 0:
        unit = 2.0 ** max(math.frexp(value)[1] - 8, -133)
        value = math.copysign(round(value / unit) * unit if abs(value) < 2.0**128 else math.inf, value)
    return struct.pack("<f", value if abs(value) < 2.0**128 else value * math.inf)[2:]


def _span(kind: int, address: int, shape: tuple[int, ...], strides: tuple[int, ...], item: int) -> Packed:
    """All the memory from a view's lowest element to its highest. The strides are in bytes."""
    if 0 in shape:
        return (kind, b"", address, 0, 0)
    reaches = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
    below = -sum(reach for reach in reaches if reach < 0)
    return (kind, b"", address - below, sum(map(abs, reaches)) + item, below)


def _array(array: Any) -> Packed:
    if array.dtype.hasobject or not array.dtype.isnative:
        raise BadInput(f"a kernel cannot read an array of {array.dtype}")
    flags = array.flags
    kind = BUFFER if flags.writeable else READ_ONLY
    if flags.c_contiguous:
        return (kind, b"", array.ctypes.data, array.nbytes, 0)
    return _span(kind, array.ctypes.data, array.shape, array.strides, array.itemsize)


def _tensor(tensor: Any) -> Packed:
    if tensor.device.type != "cpu":
        raise BadInput(f"the tensor is on {tensor.device}, not on the CPU")
    item = tensor.element_size()
    if tensor.is_contiguous():
        return (BUFFER, b"", tensor.data_ptr(), tensor.numel() * item, 0)
    return _span(BUFFER, tensor.data_ptr(), tuple(tensor.shape), tuple(item * each for each in tensor.stride()), item)


def _number(value: int | float, parameter: Parameter | None) -> bytes:
    if parameter is None:
        raise BadInput("the code does not describe this argument, so give its type, as in numpy.int32(1)")
    type_name, size = parameter.type_name.lstrip("."), parameter.size
    if isinstance(value, float) and (parameter.is_pointer or type_name in INTEGER_TYPES or size not in FLOAT_FORMATS):
        raise BadInput(f"the kernel takes no float here, but {parameter.type_name or f'{size} bytes'}")
    try:
        if isinstance(value, float) or type_name in FLOAT_TYPES:
            return struct.pack(FLOAT_FORMATS[size], value)
        return value.to_bytes(size, "little", signed=value < 0)
    except (OverflowError, KeyError):
        raise BadInput(f"{value} does not fit in {size} bytes") from None


def pack(value: Any, parameter: Parameter | None) -> Packed:
    # numpy.float64 is a float too, but has chosen its type.
    if type(value) in (int, float, bool):
        return (VALUE, _number(value, parameter), 0, 0, 0)
    if hasattr(value, "ctypes"):
        return _array(value)
    if hasattr(value, "data_ptr"):
        return _tensor(value)
    if isinstance(value, Local):
        return (LOCAL, b"", 0, value.bytes, 0)
    if value is None:
        return (VALUE, bytes(8), 0, 0, 0)
    if isinstance(value, bytes) or getattr(value, "shape", None) == ():
        return (VALUE, value if isinstance(value, bytes) else value.tobytes(), 0, 0, 0)
    raise BadInput(f"a {type(value).__name__} is no array, tensor, number or bytes")
