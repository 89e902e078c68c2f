"""Kernels that run an f32 .approx function on whole binades. A binade's number is its sign and exponent."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .runners import Runner

#: Where each function's table or polynomial is used in full.
BINADES = {
    "rcp": [127],
    "sqrt": [127, 128],
    "rsqrt": [127, 128],
    "ex2": [126, 127, 383],
    "lg2": [126, 127, 128],
    "sin": [126, 127],
    "cos": [126, 127],
    "tanh": [126, 127, 128],
}
MANTISSAS = 1 << 23

_START = """.version 7.0
.target sm_75
.address_size 64
.visible .entry run(.param .u64 inputs, .param .u64 results) {
.reg .b64 src, dst, t, sum; .reg .b32 x, y, i; .reg .pred more;
ld.param.u64 src, [inputs]; ld.param.u64 dst, [results];
mov.u32 x, %ctaid.x; mov.u32 i, %tid.x; mad.lo.u32 i, x, 256, i;
"""


def functions() -> Iterator[tuple[str, list[int]]]:
    """Each spelling, with the binades to keep. Those of the .ftz forms are the same as the plain ones'."""
    for name, binades in BINADES.items():
        yield f"{name}.approx.f32", binades
        if name != "tanh":
            yield f"{name}.approx.ftz.f32", []


def binade_ptx(spelling: str) -> str:
    return f"""{_START}ld.global.u32 x, [src]; mad.lo.u32 x, x, {MANTISSAS}, i; {spelling} y, x;
mad.wide.u32 dst, i, 4, dst; st.global.u32 [dst], y;
}}"""


def hash_ptx(spelling: str) -> str:
    """Each thread does 4,096 inputs. The sum of the mixed pairs does not depend on their order."""
    return f"""{_START}shl.b32 x, i, 12; mov.u64 sum, 0;
next: {spelling} y, x; mov.b64 t, {{x, y}};
mul.lo.u64 t, t, 0x9e3779b97f4a7c15; shr.u64 src, t, 32; xor.b64 t, t, src;
mad.lo.u64 sum, t, t, sum; add.u64 sum, sum, t;
add.u32 x, x, 1; and.b32 y, x, 4095; setp.ne.u32 more, y, 0; @more bra next;
shr.u32 i, i, 11; mad.wide.u32 dst, i, 8, dst; red.global.add.u64 [dst], sum;
}}"""


def sweep(runner: Runner, spelling: str, binade: int) -> NDArray[np.uint32]:
    inputs = np.array([binade], np.uint64)
    return runner.run(binade_ptx(spelling), MANTISSAS // 256, 256, inputs, MANTISSAS // 2).view(np.uint32)


def hashes(runner: Runner, spelling: str, binades: int = 512) -> list[int]:
    """One for each of the first binades; 512 are all 2^32 inputs."""
    return [int(word) for word in runner.run(hash_ptx(spelling), 8 * binades, 256, np.zeros(1, np.uint64), binades)]
