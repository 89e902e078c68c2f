"""Two ways to run a kernel `run(inputs, results)`: on a GPU through the driver API, and on lanewise."""

import ctypes
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]


class RunError(Exception):
    pass


class Runner(Protocol):
    name: str
    driver: str
    sm: int

    def run(self, ptx: str, grid: int, block: int, inputs: Words, results: int) -> Words:
        """Gives that many words, which start as zeros."""


class Gpu:
    def __init__(self, ordinal: int) -> None:
        try:
            self._cuda = ctypes.CDLL("libcuda.so.1")
        except OSError as error:
            raise RunError(f"cannot load the NVIDIA driver: {error}") from None
        self._call("cuInit", 0)
        device = self._number("cuDeviceGet", ordinal)
        name = ctypes.create_string_buffer(256)
        self._call("cuDeviceGetName", name, len(name), device)
        self.name = name.value.decode()
        major, minor = (self._number("cuDeviceGetAttribute", attribute, device) for attribute in (75, 76))
        self.sm = 10 * major + minor
        version = self._number("cuDriverGetVersion")
        self.driver = f"CUDA {version // 1000}.{version % 1000 // 10}"
        if (kernel_module := Path("/proc/driver/nvidia/version")).exists():
            self.driver += "; " + " ".join(kernel_module.read_text().splitlines()[0].split("(")[0].split())
        context = ctypes.c_void_p()
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
        self._call("cuCtxSetCurrent", context)

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._cuda, function)(*arguments):
            text = ctypes.c_char_p()
            self._cuda.cuGetErrorName(status, ctypes.byref(text))
            raise RunError(f"{function} gave {(text.value or b'an unknown error').decode()}")

    def _number(self, function: str, *arguments: object) -> int:
        number = ctypes.c_int()
        self._call(function, ctypes.byref(number), *arguments)
        return number.value

    def run(self, ptx: str, grid: int, block: int, inputs: Words, results: int) -> Words:
        module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
        self._call("cuModuleLoadData", ctypes.byref(module), ptx.encode())
        self._call("cuModuleGetFunction", ctypes.byref(kernel), module, b"run")
        arrays = [np.ascontiguousarray(inputs), np.zeros(results, np.uint64)]
        hosts = [(ctypes.c_void_p(array.ctypes.data), ctypes.c_size_t(array.nbytes)) for array in arrays]
        buffers = [ctypes.c_uint64(), ctypes.c_uint64()]
        for buffer, (host, size) in zip(buffers, hosts, strict=True):
            self._call("cuMemAlloc_v2", ctypes.byref(buffer), size)
            self._call("cuMemcpyHtoD_v2", buffer, host, size)
        parameters = (ctypes.c_void_p * 2)(*map(ctypes.addressof, buffers))
        self._call("cuLaunchKernel", kernel, grid, 1, 1, block, 1, 1, 0, None, parameters, None)
        self._call("cuCtxSynchronize")
        self._call("cuMemcpyDtoH_v2", hosts[1][0], buffers[1], hosts[1][1])
        for buffer in buffers:
            self._call("cuMemFree_v2", buffer)
        self._call("cuModuleUnload", module)
        return arrays[1]


class Simulator:
    name = driver = "lanewise"

    def __init__(self, program: str, sm: int, *options: str) -> None:
        self.sm = sm
        self._command = [program, "run", *options]

    def run(self, ptx: str, grid: int, block: int, inputs: Words, results: int) -> Words:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "case.ptx").write_text(ptx)
            inputs.tofile(folder / "inputs")
            arguments = [
                {"name": "inputs", "type": "u64", "file": "inputs"},
                {"name": "results", "type": "u64", "count": results},
            ]
            launch = {
                "code": "case.ptx",
                "grid": [grid],
                "block": [block],
                "args": arguments,
                "save": {"results": "results"},
            }
            (folder / "case.yaml").write_text(json.dumps(launch))
            done = subprocess.run([*self._command, folder / "case.yaml"], capture_output=True, text=True, check=False)
            if done.returncode != 0:
                raise RunError(done.stderr)
            return np.fromfile(folder / "results", np.uint64)
