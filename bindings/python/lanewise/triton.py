"""Runs what Triton compiles for a GPU on CPU tensors.

with lanewise.triton.simulate("gfx1100"):
    kernel[grid](x, y, out)
"""

import json
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase
from triton.runtime.cache import get_cache_manager

from . import Result, Unsupported, bf16, load
from ._core import Simulator
from ._options import check_keywords
from ._results import last_error

FORMATS = {
    "i1": "b",
    "u1": "B",
    "i8": "b",
    "i16": "h",
    "i32": "i",
    "i64": "q",
    "u8": "B",
    "u16": "H",
    "u32": "I",
    "u64": "Q",
    "fp16": "e",
    "fp32": "f",
    "f32": "f",
    "fp64": "d",
}


def _gpu_info(target: str) -> dict[str, Any]:
    simulator = Simulator()
    if not (info := simulator.gpu_info(target)):
        raise last_error(2, simulator)
    return dict(json.loads(info))


def _arguments(types: Sequence[Any], values: Sequence[Any]) -> Iterator[Any]:
    for kind, value in zip(types, values, strict=True):
        if isinstance(kind, tuple):
            yield from _arguments(kind, value)
        elif kind.startswith("*"):
            # triton.reinterpret wraps a tensor.
            yield value.base if type(value).__name__ == "TensorWrapper" else value
        elif kind == "bf16":
            yield bytes(bf16(value))
        elif kind in FORMATS:
            yield struct.pack("<" + FORMATS[kind], value)
        elif kind != "constexpr":
            raise Unsupported(f"an argument of Triton's type {kind} is not modelled")


class _Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        if getattr(metadata, "global_scratch_size", 0) or metadata.num_ctas != 1:
            raise Unsupported("Triton's global scratch memory and clusters are not modelled")
        is_amd = metadata.target.backend == "hip"
        files = get_cache_manager(metadata.hash).get_group(f"{source.name[:150]}.json")
        [path] = [path for name, path in files.items() if name.endswith(".hsaco" if is_amd else ".ptx")]
        self._kernel = load(Path(path)).kernel(metadata.name)
        self._types, self._metadata = list(source.signature.values()), metadata

    def __call__(self, x: int, y: int, z: int, *rest: Any) -> None:
        """The stream, the function, two kinds of metadata and two hooks come before the arguments."""
        if x * y * z == 0:
            return
        driver, metadata = triton.runtime.driver.active, self._metadata
        # Triton adds pointers to two kinds of scratch memory.
        arguments = [*_arguments(self._types, rest[6:]), None, None]
        block = metadata.num_warps * metadata.target.warp_size
        driver.last = self._kernel.launch((x, y, z), block, *arguments, shared_bytes=metadata.shared, **driver.options)
        print(driver.last.printed, end="")


class Driver(DriverBase):  # type: ignore[misc]
    launcher_cls = _Launcher

    def __init__(self, target: str, **options: Any) -> None:
        """The options are those of `lanewise run`."""
        self._gpu = _gpu_info(target)
        check_keywords(options, at_launch=True)
        self.target, self.options, self.utils = target, options, self
        self.last: Result | None = None
        """The result of the last launch."""

    @classmethod
    def is_active(cls) -> bool:
        return False

    def get_current_target(self) -> Any:
        gpu = self._gpu
        backend, arch = ("cuda", gpu["sm"]) if gpu["vendor"] == "nvidia" else ("hip", gpu["name"])
        return GPUTarget(backend, arch, gpu["wave_size"])

    def get_current_device(self) -> str:
        """Triton keeps each device's compiled kernels apart."""
        return f"lanewise {self.target}"

    def get_current_stream(self, device: Any = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def map_python_to_cpp_type(self, ty: str) -> str:
        raise Unsupported("there is no C++ launcher")

    def get_benchmarker(self) -> Callable[..., list[float]]:
        """The autotuner picks the configuration that runs the fewest instructions."""

        def measure(call: Callable[[], Any], *, quantiles: Sequence[float], **_: Any) -> list[float]:
            call()
            return [float(self.last.counters["wave_instructions"] if self.last else 0)] * len(quantiles)

        return measure

    def get_device_properties(self, device: Any) -> dict[str, int]:
        return {
            "max_shared_mem": self._gpu["shared_bytes"],
            "multiprocessor_count": 1,
            "warpSize": self._gpu["wave_size"],
        }

    def load_binary(self, *_: Any) -> tuple[Any, Any, int, int, int]:
        """The launcher loads the code. The rest is registers, spills and the most threads."""
        return self, self, 0, 0, self._gpu["max_block"]


@contextmanager
def simulate(target: str, **options: Any) -> Iterator[Driver]:
    """Within it, Triton compiles for `target` and launches on lanewise."""
    drivers = triton.runtime.driver
    earlier = drivers._active  # asking for `active` fails where there is no GPU
    drivers.set_active(driver := Driver(target, **options))
    try:
        yield driver
    finally:
        drivers.set_active(earlier)
