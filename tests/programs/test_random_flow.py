"""Seeded random control flow, with uniform and divergent conditions, must do on each GPU what it does on the host."""

import ctypes
import os
import random
import unittest

import numpy as np
from harness import Case, buffer

GROUPS, THREADS = 3, 48
BUILDS = [
    ["--target=nvptx64-nvidia-cuda", "-march=sm_80", "-S", "-O2"],
    ["--target=nvptx64-nvidia-cuda", "-march=sm_35", "-S", "-O1"],
    ["--target=nvptx64-nvidia-cuda", "-march=sm_80", "-S", "-O0"],
    ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-nogpulib", "-O2"],
    ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-nogpulib", "-O2"],
]
ENTRY = f"""
#if defined(__NVPTX__)
__attribute__((nvptx_kernel)) void k(unsigned* y) {{ thread(__nvvm_read_ptx_sreg_ctaid_x(), __nvvm_read_ptx_sreg_tid_x(), y); }}
#elif defined(__AMDGPU__)
__attribute__((amdgpu_kernel, visibility("protected"))) void k(unsigned* y) {{
  thread(__builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workitem_id_x(), y);
}}
#else
void k(unsigned* y) {{ for (int i = 0; i < {GROUPS * THREADS}; ++i) thread(i / {THREADS}, i % {THREADS}, y); }}
#endif
"""


class Program:
    """u and w start the same in all of a workgroup's threads, and v and x do not."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.uniform_share = self.random.choice([0.5, 0.8, 0.95])

    def value(self):
        names = "uw" if self.random.random() < self.uniform_share else "uvwx"
        a, b = self.random.choices(names, k=2)
        return f"({a} * {self.random.randrange(1, 999, 2)} + ({b} >> {self.random.randrange(9)}))"

    def block(self, depth, in_loop, leave):
        return "{" + " ".join(self.statement(depth, in_loop, leave) for _ in range(self.random.randint(2, 4))) + "}"

    def statement(self, depth, in_loop, leave):
        choice, value = self.random.randrange(10 if depth else 5), self.value()
        if choice < 3:
            return f"{self.random.choice('vx' if set(value) & set('vx') else 'uuwwvx')} += {value};"
        if choice == 3:
            return f"if ({value} % 7 == 0) {self.random.choice([leave, 'break;', 'continue;'][: 3 if in_loop else 1])}"
        if choice == 4:
            return f"if (depth && {value} % 3 == 0) x ^= {self.random.choice(['f', 'g', '(v & 4 ? f : g)'])}(u, v, depth - 1);"
        inner = [self.block(depth - 1, in_loop or choice > 7, leave) for _ in range(2)]
        if choice < 7:
            return f"if ({value} & 4) {inner[0]} else {inner[1]}"
        if choice == 7:
            return f"switch ({value} % 5) {{ case 0: {inner[0]} case 1: w += 3; break; case 2: x *= 3; case 3: {inner[1]} }}"
        return f"for (unsigned i = {value} % 4; i > 0; --i) {inner[0]}"

    def text(self):
        head = "static __attribute__((noinline)) unsigned {}(unsigned u, unsigned v, unsigned depth)"
        result = "u ^ v * 3 ^ w * 5 ^ x * 7"
        functions = [f"{head.format(name)};" for name in "fg"]
        functions += [
            f"{head.format(name)} {{ unsigned w = 1, x = 2; {self.block(2, False, 'return x;')} return {result}; }}"
            for name in "fg"
        ]
        store = f"y[group * {THREADS} + id] = {result};"
        body = self.block(3, False, "return;") + store + self.block(3, False, "goto end;")
        start = f"unsigned u = group, w = 7, v = id, x = id * id, depth = {self.random.choice([0, 0, 2])};"
        return "\n".join(
            [
                *functions,
                f"static void thread(unsigned group, unsigned id, unsigned* y) {{ {start} {body} end: {store} }}",
                ENTRY,
            ]
        )


class RandomFlow(Case):
    def test_same_results_as_the_host(self):
        for seed in range(int(os.environ.get("LANEWISE_PROGRAMS", 16))):
            source = self.write("k.c", Program(seed).text())
            self.tool("clang-22", "-w", "-shared", "-fPIC", source, "-o", f"{seed}.so")
            y = np.zeros(GROUPS * THREADS, np.uint32)
            ctypes.CDLL(self.folder / f"{seed}.so").k(ctypes.c_void_p(y.ctypes.data))
            for flags in BUILDS:
                with self.subTest(seed=seed, flags=flags):
                    self.tool("clang-22", "-w", *flags, source, "-o", "code")
                    keys = {"args": [buffer("y", count=y.size)], "expect": {"y": {"values": y.tolist()}}}
                    self.on_both_engines(code="code", grid=[GROUPS], block=[THREADS], **keys)


if __name__ == "__main__":
    unittest.main()
