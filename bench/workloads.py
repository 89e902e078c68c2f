"""The benchmark's kernels with their sizes and inputs, and how to build each one for the GPU and for the host."""

import ctypes
import hashlib
import json
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy import float16 as f16
from numpy import float32 as f32
from numpy import float64 as f64
from numpy import uint32 as u32

KERNELS = Path(__file__).resolve().parent / "kernels"


@dataclass
class Workload:
    """`arguments` are in the kernel's order: arrays are buffers, and NumPy scalars are passed by value."""

    grid: list[int]
    block: list[int]
    arguments: list[Any]


class Inputs:
    """One method for each kernel in kernels/."""

    def __init__(self, large: bool, seed: int) -> None:
        self._large = large
        self._random = np.random.default_rng(seed)

    def _size(self, small: int, large: int) -> int:
        return large if self._large else small

    def _spread(self, count: int, reach: float, kind: Any) -> Any:
        return self._random.uniform(-reach, reach, count).astype(kind)

    def _words(self, count: int, limit: int = 1 << 32) -> Any:
        return self._random.integers(limit, size=count, dtype=u32)

    def saxpy(self) -> Workload:
        n = self._size(1 << 18, 1 << 25) - 19
        return Workload([-(-n // 256)], [256], [f32(2.7), self._spread(n, 4, f32), np.full(n, 0.3, f32), u32(n)])

    def sgemm(self) -> Workload:
        n, depth = self._size(128, 1024), self._size(256, 1024)
        factors = [self._spread(n * depth, 1, f32) for _ in "ab"]
        return Workload([n // 64] * 2, [16, 16], [*factors, np.zeros(n * n, f32), u32(n), u32(depth)])

    def half_mlp(self) -> Workload:
        n, layers = self._size(1 << 12, 1 << 19), 16
        weights = self._spread(layers * 72, 0.8, f16).repeat(2)
        return Workload(
            [n // 128], [128], [self._spread(16 * n, 2, f16), weights, np.zeros(16 * n, f16), u32(n), u32(layers)]
        )

    def mixed_dot(self) -> Workload:
        n, keys = self._size(384, 1 << 16), 192
        rows = [self._spread(64 * count, 2, f16) for count in (n, keys)]
        return Workload([n // 128], [128], [*rows, np.zeros(n * keys, f32), u32(n), u32(keys), f32(0.18)])

    def scan(self) -> Workload:
        groups, tiles = self._size(16, 2048), 16
        n = groups * tiles * 256
        return Workload(
            [groups], [256], [self._words(n, 100_000), np.zeros(n, u32), np.zeros(n // 256, f32), u32(tiles)]
        )

    def histogram(self) -> Workload:
        groups, each = self._size(12, 1280), 64
        skewed = self._words(groups * each * 256) & self._words(groups * each * 256)
        return Workload([groups], [256], [skewed, np.zeros(5 * 256, u32), u32(each)])

    def mandelbrot(self) -> Workload:
        side = self._size(32, 512)
        view = [f32(-0.748), f32(0.11), f32(0.005 / side)]
        return Workload([side // 16] * 2, [16, 16], [np.zeros(side * side, u32), u32(side), *view, u32(512)])

    def hash(self) -> Workload:
        n = self._size(1 << 12, 1 << 20)
        return Workload([n // 256], [256], [self._words(n), np.zeros(n, u32), u32(0x1234ABCD), u32(64)])

    def nbody(self) -> Workload:
        n = self._size(384, 6144)
        bodies = self._spread(4 * n, 10, f64)
        bodies[3::4] = 1.25 + self._spread(n, 0.75, f64)
        return Workload([n // 64], [64], [bodies, np.zeros(3 * n, f64), u32(n), f64(0.01)])

    def denormal(self) -> Workload:
        n, samples = self._size(768, 1 << 17), 1024
        radius = 0.74 + self._spread(n, 0.24, f64)
        poles = [2 * radius * self._spread(n, 0.95, f64), -(radius**2), 0.505 + self._spread(n, 0.495, f64)]
        signal = self._spread(samples, 2.0**-127, f32)
        return Workload(
            [n // 256], [256], [signal, np.concatenate(poles).astype(f32), np.zeros(2 * n, f32), u32(n), u32(samples)]
        )


def names() -> list[str]:
    return sorted(path.stem for path in KERNELS.glob("*.cl"))


def compile_kernel(name: str, folder: Path, target: str, wave64: bool = False, as_text: bool = False) -> Path:
    clang = ["clang-22", "-O3", "-nogpulib", "-ffp-contract=off"]
    if target.startswith("sm_"):
        # Without this, each kernel only calls a copy of itself.
        clang += [
            "--target=nvptx64-nvidia-cuda",
            f"-march={target}",
            "-S",
            "-mllvm",
            "-force-remove-attribute=noinline",
        ]
    else:
        clang += ["--target=amdgcn-amd-amdhsa", f"-mcpu={target}", *["-S"] * as_text]
        # For GFX8, clang would flush them.
        clang += ["-Xclang", "-fdenormal-fp-math-f32=ieee"]
    code = folder / f"{name}.code"
    # Clang warns of the local memory in the callable copy that it makes of each kernel.
    subprocess.run(
        [*clang, "-w", *["-mwavefrontsize64"] * wave64, str(KERNELS / f"{name}.cl"), "-o", str(code)], check=True
    )
    return code


def native_runner(name: str, workload: Workload, folder: Path) -> Callable[[], tuple[float, list[Any]]]:
    """A function that runs the kernel's vectorised C twin, and gives its seconds and the arguments afterwards."""
    library = folder / f"{name}.so"
    clang = ["clang-22", "-O3", "-march=native", "-ffp-contract=off", "-Wno-psabi", "-shared", "-fPIC"]
    subprocess.run([*clang, str(KERNELS / f"{name}.c"), "-o", str(library), "-lm"], check=True)
    function = ctypes.CDLL(str(library))[name]

    def run() -> tuple[float, list[Any]]:
        arguments = [value.copy() for value in workload.arguments]
        passed = [
            ctypes.c_void_p(value.ctypes.data) if value.ndim else np.ctypeslib.as_ctypes_type(value.dtype)(value.item())
            for value in arguments
        ]
        grid = [ctypes.c_uint32(count) for count in [*workload.grid, 1][:2]]
        start = time.perf_counter()
        function(*passed, *grid)
        return time.perf_counter() - start, arguments

    return run


def write_launch(name: str, workload: Workload, results: list[Any], folder: Path) -> Path:
    """A launch file that expects every buffer to end as in `results`."""
    arguments, expect = [], {}
    for index, (value, result) in enumerate(zip(workload.arguments, results, strict=True)):
        entry = {"name": f"arg{index}", "type": f"{value.dtype.kind}{8 * value.dtype.itemsize}"}
        if value.ndim:
            entry["file"] = f"{name}.{index}.npy"
            np.save(folder / entry["file"], value)
            expect[entry["name"]] = {"sha256": hashlib.sha256(result).hexdigest()}
        else:
            entry["value"] = value.item()
        arguments.append(entry)
    launch = {
        "code": f"{name}.code",
        "grid": workload.grid,
        "block": workload.block,
        "args": arguments,
        "expect": expect,
    }
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps(launch))
    return path
