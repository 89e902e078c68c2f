"""Seeded random C, compiled for each GPU and for the host, must give the same bits.

Set LANEWISE_PROGRAMS to run more of them. A failure may then be the compiler's: LLVM 22's division of 24-bit integers
can be one too high, because it trusts v_rcp_f32 too far.
"""

import ctypes
import os
import random
import re
import unittest

import numpy as np
from harness import Case, buffer

LANES, INPUTS, RESULTS = 128, 4, 60
INTEGERS = {f"{kind}{bits}": bits for kind in "iu" for bits in (8, 16, 32, 64)}
FLOATS = {"f16": 16, "bf16": 16, "f32": 32, "f64": 64}
PAIRS = {"i16x2": 32, "u16x2": 32, "f16x2": 32, "u8x4": 32}
BITS = INTEGERS | FLOATS | PAIRS
HEADER = """
typedef signed char i8; typedef short i16; typedef int i32; typedef long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long u64;
typedef _Float16 f16; typedef __bf16 bf16; typedef float f32; typedef double f64;
#define VECTOR(T, N) typedef T T##x##N __attribute__((ext_vector_type(N)));
VECTOR(i16, 2) VECTOR(u16, 2) VECTOR(f16, 2) VECTOR(u8, 4)
#define E(name, ...) __builtin_elementwise_##name(__VA_ARGS__)
#define AS(T, x) __builtin_bit_cast(T, x)
#define SWAP(v, i, j) ({ T s = v; s[0] = v[i]; s[1] = v[j]; s; })
"""
FOOTER = f"""
#ifdef __AMDGPU__
__attribute__((amdgpu_kernel, visibility("protected"))) void k(const u64* restrict x, u64* restrict y) {{
#ifdef UNIFORM  // so that the scalar unit does the work
  u32 i = __builtin_amdgcn_workgroup_id_x();
#else
  u32 i = __builtin_amdgcn_workitem_id_x();
#endif
  lane(x + i * {INPUTS}, y + i * {RESULTS});
}}
#elif defined(__NVPTX__)
__attribute__((nvptx_kernel)) void k(const u64* restrict x, u64* restrict y) {{
#ifdef UNIFORM
  u32 i = __nvvm_read_ptx_sreg_ctaid_x();
#else
  u32 i = __nvvm_read_ptx_sreg_tid_x();
#endif
  lane(x + i * {INPUTS}, y + i * {RESULTS});
}}
#else
void k(const u64* x, u64* y) {{ for (u32 i = 0; i < {LANES}; ++i) lane(x + i * {INPUTS}, y + i * {RESULTS}); }}
#endif
"""
# a, b and c are values of type T, which has W bits; U is its unsigned twin, and K and N are constants below W.
WHOLE = ["a + b", "a - b", "a * b", "a * b + c", "a & ~b", "a ^ b ^ c", "(a & b) | c", "~(a ^ b)", "(a & b) | (~a & c)"]
WHOLE += ["E(min, a, b)", "E(max, E(min, a, b), c)", "E(max, E(max, a, b), c)", "E(add_sat, a, b)", "E(sub_sat, a, b)"]
WHOLE += [
    "a >> K",
    "a << K",
    "(a << K) + b",
    "a >> (b & (W - 1))",
    "a << (b & (W - 1))",
    "SWAP(a, 1, 0)",
    "a + SWAP(b, 1, 1)",
]
SCALAR = [form for form in WHOLE if "SWAP" not in form] + [
    "a / (b | 1) ",
    "a % (b | 1) ",
    "a / (K + 3)",
    "a < b ? b : c",
]
# The 24-bit product stays in 32 bits, because LLVM 22 can drop a mask when it makes a 64-bit multiply-add of it.
SCALAR += ["a == b", "(a >> K) & ((1ul << N) - 1)", "__builtin_popcountg((U)a)", "__builtin_clzg((U)a, W)"]
SCALAR += [
    "__builtin_ctzg((U)a, W)",
    "__builtin_bitreverseW(a)",
    "__builtin_rotateleftW(a, b)",
    "a > b ? a - b : b - a",
]
SCALAR += [
    "(__int128)a * b >> W",
    "(u32)(a & 0xffffff) * (u32)(b & 0xffffff) + (u32)c",
    "((i32)a >> 8) * (i64)((i32)b >> 8) >> K",
]
SCALAR += ["__builtin_bswap32(a)", "(a & 0xff00) | (b >> 8 & 0xff)", "(T[]){a, b, c, K, N}[(U)c % 5]"]
REAL = ["a + b", "a - b", "a * b", "-a * E(abs, b)", "E(floor, a)", "E(ceil, a)", "E(trunc, a)", "E(roundeven, a)"]
REAL += ["E(copysign, a, (T)(K - 4))", "a * (T)0.5 + (T)K", "E(minimum, a, b)", "E(maximum, a, b)"]
REAL_SCALAR = [*REAL, "a / b", "a < b ? b : c", "!(a >= b) ? a : c", "__builtin_isinf(a) ? b : c", "E(sqrt, a)"]
BUILDS = [
    ["-mcpu=gfx1100", "-O2"],
    ["-mcpu=gfx1100", "-O0"],
    ["-mcpu=gfx1100", "-O2", "-mwavefrontsize64"],
    ["-mcpu=gfx1151", "-O2", "-DUNIFORM"],
    ["-mcpu=gfx900", "-O2"],
    ["-mcpu=gfx900", "-O2", "-DUNIFORM"],
    ["-mcpu=gfx906", "-O1"],
    ["-march=sm_80", "-O2", "-S"],
    ["-march=sm_90", "-O2", "-S", "-DUNIFORM"],
    ["-march=sm_90", "-O0", "-S"],
]
COMMON = [
    "clang-22",
    "-w",
    "-fwrapv",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-Xclang",
    "-ffloat16-excess-precision=none",
    "-Xclang",
    "-fbfloat16-excess-precision=none",
]


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.values = [("u64", f"x[{index}]") for index in range(INPUTS)]
        self.lines = [self.statement(index) for index in range(RESULTS)]

    def operand(self, kind):
        source, name = self.random.choice(self.random.choice([self.values, self.values[:INPUTS], self.values[-3:]]))
        if source == kind:
            return name
        if kind in FLOATS and (source in INTEGERS or source in FLOATS) and self.random.random() < 0.5:
            # Compilers differ in how often they round on the way to 16 bits.
            return f"({kind})(f32){name}" if BITS[kind] == 16 else f"({kind}){name}"
        if source in FLOATS and kind in INTEGERS and self.random.random() < 0.5:
            return f"({kind})((f32){name} > -1e9f && (f32){name} < 1e9f ? (i32){name} : 0)"
        # LLVM 22 loses a sign extension that it folds into a float instruction as SDWA.
        bits = name if source in INTEGERS and "f" not in kind else f"AS(u{BITS[source]}, {name})"
        shift = self.random.randrange(0, BITS[source], 8) if BITS[source] > BITS[kind] else 0
        return f"AS({kind}, (u{BITS[kind]})({bits} >> {shift}))"

    def statement(self, index):
        kind = self.random.choice(list(BITS))
        real = "f" in kind
        forms = (REAL if real else WHOLE) if kind in PAIRS else (REAL_SCALAR if real else SCALAR)
        form = self.random.choice(forms + ["E(fma, a, b, c)"] * (2 * (kind in ("f32", "f64"))))
        width = int(kind.lstrip("iubf").split("x")[0])
        for name, text in {"W": width, "K": self.random.randrange(width), "N": self.random.randrange(width)}.items():
            form = re.sub(f"(?<!S){name}", str(text), form)
        sources = ", ".join(f"{name} = {self.operand(kind)}" for name in "abc")
        # The least integer over -1 traps on the host, and which NaN comes out differs between machines.
        before = "if (b == (T)-1 || b == (T)-2) b = 5;" if "(b | 1)" in form else ""
        after = "r = r == r ? r : (T)1;" if real else ""
        if kind == "f16x2":
            after = "r = (T){r.x == r.x ? r.x : 1, r.y == r.y ? r.y : 1};"
        self.values.append((kind, f"v{index}"))
        types = f"typedef {kind} T; typedef u{BITS[kind]} U;"
        keep = f"v{index} = r; y[{index}] = AS(U, r);"
        return f"{kind} v{index}; {{ {types} T {sources}; {before} T r = {form}; {after} {keep} }}"

    def text(self):
        return HEADER + "static void lane(const u64* x, u64* y) {\n" + "\n".join(self.lines) + "\n}" + FOOTER


class RandomPrograms(Case):
    def test_same_bits_as_the_host(self):
        for seed in range(int(os.environ.get("LANEWISE_PROGRAMS", 6))):
            program = Program(seed)
            source = self.write("k.c", program.text())
            edges = np.array([0, 0, 1, 0x3C, 0x3F, 0x40, 0x7F, 0x80, 0xFF, 0xFF], np.uint8)
            chooser, size = np.random.default_rng(seed), LANES * INPUTS * 8
            x = np.where(
                chooser.random(size) < 0.6,
                chooser.choice(edges, size),
                chooser.integers(256, size=size, dtype=np.uint8),
            )
            self.write("x.bin", x.tobytes())
            self.tool(*COMMON, "-O0", "-shared", "-fPIC", "--rtlib=compiler-rt", source, "-lm", "-o", f"{seed}.so")
            y = np.zeros(LANES * RESULTS, np.uint64)
            ctypes.CDLL(self.folder / f"{seed}.so").k(ctypes.c_void_p(x.ctypes.data), ctypes.c_void_p(y.ctypes.data))
            for flags in BUILDS:
                with self.subTest(seed=seed, flags=flags):
                    triple = "nvptx64-nvidia-cuda" if "-S" in flags else "amdgcn-amd-amdhsa"
                    self.tool(*COMMON, f"--target={triple}", "-nogpulib", *flags, source, "-o", "code")
                    arguments = [buffer("x", "u64", file="x.bin"), buffer("y", "u64", count=y.size)]
                    self.launch(
                        code="code",
                        args=arguments,
                        save={"y": "y.npy"},
                        **{"grid" if "-DUNIFORM" in flags else "block": [LANES]},
                    )
                    got = np.load(self.folder / "y.npy")
                    for at in np.flatnonzero(got != y)[:1]:
                        self.fail(
                            f"lane {at // RESULTS}: {got[at]:#x}, not {y[at]:#x}, in {program.lines[at % RESULTS]}"
                        )


if __name__ == "__main__":
    unittest.main()
