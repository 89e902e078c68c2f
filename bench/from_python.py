#!/usr/bin/python3
"""Times one wave from Python, and the large workloads from Python beside the command. Needs the package on the path."""

import json
import subprocess
import tempfile
import timeit
from functools import partial
from pathlib import Path

import lanewise
import numpy as np
import workloads

ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    x, y = np.zeros((2, 32), np.float32)
    for target in ["gfx1100", "sm_80"]:
        launch = partial(lanewise.load(ROOT / "examples/saxpy.cl", target=target).kernel()[1, 32], 2.0, x, y, 32)
        print(
            f"One wave on {target}: {min(timeit.repeat(launch, number=2000, repeat=10)) / 2000 * 1e6:.1f} microseconds"
        )
    for name in workloads.names():
        workload = getattr(workloads.Inputs(True, 0), name)()
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            kernel = lanewise.load(workloads.compile_kernel(name, folder, "gfx1100"), threads=1).kernel()
            file = workloads.write_launch(name, workload, workloads.native_runner(name, workload, folder)()[1], folder)
            command = [str(ROOT / "build/lanewise"), "run", str(file), "--threads=1", "--json"]
            outside = min(json.loads(subprocess.check_output(command))["seconds"]["execute"] for _ in range(3))
            first, *later = timeit.repeat(
                partial(kernel[workload.grid, workload.block], *workload.arguments), number=1, repeat=4
            )
        print(f"{name}: {outside * 1e3:.0f} ms in the command; {first * 1e3:.0f} ms, and later {min(later) * 1e3:.0f}")


if __name__ == "__main__":
    main()
