"""Runs saxpy.cl on numpy arrays."""

from pathlib import Path

import lanewise
import numpy as np

x = np.array([1, 2, 3, 4], np.float32)
y = np.array([10, 20, 30, 40], np.float32)
saxpy = lanewise.load(Path(__file__).with_name("saxpy.cl"), target="gfx1100").kernel()
result = saxpy[1, 32](2.0, x, y, len(x), profile=True)
print(y, "in", result.counters["flops.f32"], "FLOPs")
