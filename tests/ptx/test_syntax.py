"""The manual's chapters on syntax, constants, variables, operands and directives, with ptxas as the judge."""

import struct
import subprocess
import unittest

from harness import need
from kernel import PtxCase, module

#: Each has the value after its last "=", by lanewise and by ptxas.
CONSTANTS = """
0x1F + 0X10 + 017 + 0b11 + 0B1 + 9U = 75
WARP_SZ * 2 = 64
1 + 2 * 3 << 1 = 14
1 | 2 ^ 3 & 5 = 3
1 < 2 == 1 = 1
1 || 0 && 0 = 1
10 - 3 - 2 = 5
-7 / 2 = -3
-7U / 2 = 0x7ffffffffffffffc
-7 % 4 = 1
7 % -4 = 7
(-7 % 4 - 2) >> 60 = 15
-8 >> 1 = -4
-8 >> 1U = -4
-8U >> 60 = 15
~0 >> 60 = 15
(-1 & -1) >> 60 = -1
(-1 | 0U) >> 60 = 15
(!0 - 2) >> 60 = -1
((1U < 2U) - 2) >> 60 = -1
0x8000000000000000 >> 60 = 8
18446744073709551615 >> 60 = 15
(.s64)0x8000000000000000 >> 60 = -8
(.u64)-1 >> 60 = 15
1 << 65 = 2
-1 < 1 = 1
-1 < 1U = 0
0 ? 1 : 0 ? 2 : 3 = 3
(1 ? -1 : 1U) >> 60 = -1
- - 5 + +1 = 6
!!7 = 1
1.5 < 2.5 = 1
0.1 + 0.2 == 0.3 = 0
"""

#: A declaration of `v`, and the bytes that it starts with.
INITIALISERS = """
.u8 v[2] = {0x1ff, -2} = ff fe
.s16 v = -2 = fe ff
.f32 v = 0.1 = cd cc cc 3d
.f32 v[2] = {.5, 1.e1} = 00 00 00 3f 00 00 20 41
.f32 v = 1.0 / 4.0 - 1E+0 = 00 00 40 bf
.f32 v = 0d3FF0000010000001 = 01 00 80 3f
.f32 v = 0F7f800001 = 01 00 80 7f
.f32 v = 1e39 = 00 00 80 7f
.f32 v = 1e-45 = 01 00 00 00
.f32 v = -0.0 = 00 00 00 80
.f64 v = -0D3FF0000000000001 = 01 00 00 00 00 00 f0 bf
.f64 v = 0f3f800000 = 00 00 80 3f 00 00 00 00
.b32 v = 1.5 = 00 00 c0 3f
.b64 v = 1.5 = 00 00 00 00 00 00 f8 3f
.u8 v[4] = {1, 2} = 01 02 00 00
.u8 v[][2] = {{1, 2}, {3, 4}} = 01 02 03 04
.u8 v[2][2] = {{1}, {3}} = 01 03 00 00
.v2 .u8 v[2] = {{1, 2}, {3, 4}} = 01 02 03 04
.u8 v[2] = {0xff(1000 + 546), 0xff00(131187 + 256)} = 0a 01
"""

GIVE = ".func (.param .b32 y) f(.param .b32 x) { .reg .b32 t; ld.param.b32 t, [x]; st.param.b32 [y], t; }"
TWICE = ".func (.reg .b32 y) f(.reg .b32 x) { add.u32 y, x, x; }"
WORDS = ".global .u32 v[4] = {5, 6, 7, 8};"

#: What comes before the kernel, its body, and what it leaves in r. ptxas takes them all.
ACCEPTED = [
    ("", "mov /* a */ .u32 // b\n r\n,\t3 ;", 3),
    ('#line 7 "k.cu"\n# 8 "k.cu" 2', "mov.u32 r, 3;", 3),
    (
        "",
        ".reg .b32 $a, _b, %c, d$_; mov.u32 $a, 1; mov.u32 _b, $a; mov.u32 %c, _b; mov.u32 d$_, %c; mov.u32 r, d$_;",
        1,
    ),
    ("", f".reg .b32 {'n' * 2000}; mov.u32 {'n' * 2000}, 4; mov.u32 r, {'n' * 2000};", 4),
    ("", ".reg .b32 %n<8>; mov.u32 %n007, 4; mov.u32 r, %n7;", 4),
    ("", ".reg .b32 %n<2>, %n2; mov.u32 %n2, 4; mov.u32 %n1, 1; add.u32 r, %n1, %n2;", 5),
    ("", "mov.pred p, 7; selp.u32 r, 1, 2, p;", 1),
    ("", "selp.u32 r, 1, 2, 0;", 2),
    ("", "mov.u32 r, 0x123456789;", 0x23456789),
    ("", "mov.f32 r, 1.5;", 0x3FC00000),
    ("", "mov.b32 r, 0f3fc00000;", 0x3FC00000),
    ("", "mov.u32 a, 5; add.u32 r, a + 2, 1;", 8),
    ("", "mov.u16 h0, %ntid.x; cvt.u32.u16 r, h0;", 1),
    ("", "mov.v4.u32 {a, r, b, c}, %ntid;", 1),
    ("", "mov.u32 r, %tid.w;", 0),
    ("", ".reg .v2 .u32 v; mov.v2.u32 v, {3, 4}; add.u32 r, v.x, v.g;", 7),
    ("", "one: two: bra three; trap; three: mov.u32 r, 1;", 1),
    ("", "list: .branchtargets L<2>, M; brx.idx 1, list; L0: trap; M: trap; L1: mov.u32 r, 1;", 1),
    ("", '.pragma "nounroll"; mov.u32 r, 1;', 1),
    ("", ".target sm_80\nmov.u32 r, 1;", 1),
    (".shared .b32 m<3>;", "st.shared.u32 [m2], 7; st.shared.u32 [m0], 1; ld.shared.u32 r, [m2];", 7),
    ("", ".local .align 8 .b32 m<3>; st.local.u32 [m2], 7; st.local.u32 [m1], 1; ld.local.u32 r, [m2];", 7),
    (WORDS, "ld.global.u32 r, [v + 2 * 4];", 7),
    (WORDS, "ld.global.u32 r, v[4 - 1];", 8),
    (WORDS, "mov.u32 a, 1; ld.global.u32 r, v[a];", 6),
    (WORDS, "mov.u32 a, 3; ld.global.u32 r, v[a + -1];", 7),
    (WORDS, "mov.u64 y, 1; mov.u64 x, v[y + 1]; ld.global.u32 r, [x];", 7),
    (WORDS, "mov.u64 x, v[3]; ld.global.u32 r, [x];", 8),
    (WORDS, "mov.u64 x, v + 4; ld.global.u32 r, [x];", 6),
    ("", ".shared .u32 v[4]; st.shared.u32 v[lane + 2], 9; ld.shared.u32 r, [v + 8];", 9),
    ("", ".local .u32 v[4]; st.local.u32 v[lane + 2], 9; ld.local.u32 r, [v + 8];", 9),
    (".const .u32 v[2] = {5, 6};", "ld.const.u32 r, v[lane + 1];", 6),
    (".extern .global .u32 v[]; .visible .global .u32 v[2] = {5, 6};", "ld.global.u32 r, [v + 4];", 6),
    (".weak .global .u32 v = 5; .common .global .u32 w;", "ld.global.u32 r, [v];", 5),
    (".global .attribute(.managed) .u32 v = 5;", "ld.global.u32 r, [v];", 5),
    (".align 64 .global .u8 v;", "mov.u64 x, v; cvt.u32.u64 r, x; and.b32 r, r, 63;", 0),
    (".const .b8 v[65536];", "ld.const.u32 r, [v + 65532];", 0),
    ("", ".shared .b8 v[49152]; st.shared.u8 [v], 1; mov.u32 r, %total_smem_size;", 49152),
    ("", ".shared .b8 v[4]; st.shared.u8 [v], 1; mov.u32 r, %total_smem_size;", 128),
    (TWICE, "call (r), f, (21);", 42),
    (TWICE, "call (_), f, (21);", 0),
    (TWICE, "mov.u64 x, f; list: .calltargets f; call (r), x, (4), list;", 8),
    (TWICE + ".global .u64 table[1] = {f};", "ld.global.u64 x, [table]; call (r), x, (4), table;", 8),
    (TWICE + ".func (.reg .b32 y) g(.reg .b32 x); .alias g, f;", "call (r), g, (4);", 8),
    (GIVE, "call (r), f, (0f3fc00000);", 0x3FC00000),
    (GIVE, "mov.u64 x, f; t: .callprototype (.param .f32 _) _ (.param .f32 _); call (r), x, (1.5), t;", 0x3FC00000),
    (".func f .noreturn { trap; }", "mov.u32 r, 1;", 1),
    (".entry other(.param .b8 v[32764]) .maxntid 32, 2 .minnctapersm 2 .maxnreg 32 { }", "", 0),
    (".entry other(.param .u64 .ptr .global .align 16 v) .reqntid 32 { }", "", 0),
    ('.file 1 "k.cu", 1339013327, 64118', ".loc 1 2 3\nmov.u32 r, 1;", 1),
]

#: What comes before the kernel, its body, and a part of the message. ptxas refuses them all.
REFUSED = [
    ("#define N 4", "", "preprocessor"),
    ("/* a /* b */ */", "", "expected"),
    (".version 8.8", "", "expected"),
    ("", "MOV.u32 r, 1;", "not an instruction"),
    ("", ".reg .b32 _;", "cannot be declared"),
    ("", ".reg .b32 WARP_SZ;", "cannot be declared"),
    ("", ".reg .b32 n.m;", "dot"),
    ("", ".reg .b32 r;", "already declared"),
    ("", ".reg .b16 h2;", "already declared"),
    ("", "mov.u16 h4, 0;", "not declared"),
    ("", "L: L: ret;", "already declared"),
    ("", "{ L: ret; } bra L;", "no label"),
    ("", "mov.u32 r, 08;", "not a number"),
    ("", "mov.u32 r, 1u;", "not a number"),
    ("", "mov.u32 r, 1.0;", "not a value"),
    ("", "mov.f32 r, 1;", "not a value"),
    ("", "mov.f32 r, 1.0f;", "not a number"),
    ("", "mov.f32 r, 0f3f80;", "not a number"),
    ("", "mov.f32 r, -0f3f800000;", "0f constant"),
    ("", "mov.f32 r, 1.0 + 1;", "mixes"),
    ("", "mov.f32 r, 1.0 / 0.0;", "divides by zero"),
    ("", "mov.f32 r, 1 ? 1.0 : 2.0;", "only on integers"),
    ("", "mov.f64 x, 1e999;", "not a number"),
    ("", "mov.u32 r, 1 % 0;", "divides by zero"),
    ("", "mov.u32 r, ~1.0;", "only on an integer"),
    ("", "mov.u32 r, (.s32)1;", "expected"),
    ("", "add.f16 h0, h0, 1.0;", "not a value"),
    ("", "add.u32 r, %laneid, 1;", "use mov first"),
    ("", "mov.u64 x, %laneid;", "32 bits"),
    ("", "mov.u32 %laneid, 1;", "must be a register"),
    ("", "add.u32 _, r, r;", "cannot discard"),
    ("", "@r ret;", "not a predicate"),
    ("", "add.u32 r, !r, r;", "only a predicate"),
    ("", "ld.global.u32 r, [out - 4];", "'+-'"),
    ("", "ld.global.u32 r, out;", "square brackets"),
    ("", "ld.global.u32 r, [64];", "use mov first"),
    ("", "ld.global.v2.u32 {a, b, c}, [out];", "2 values"),
    ("", "ld.global.v2.u32 {a, x}, [out];", "one size"),
    ("", "st.param.u64 [results], x;", "only read its parameters"),
    ("", ".reg .v2 .u32 v; mov.u32 r, v.q;", "no element"),
    ("", ".reg .v4 .f64 v;", "128 bits"),
    ("", ".reg .v2 .pred v;", "predicate"),
    ("", ".reg .bf16 v;", "declare bits"),
    ("", ".reg .b32 v[2];", "expected"),
    ("", ".shared .u32 v = 1;", "initialiser"),
    ("", ".shared .b8 v[49153]; st.shared.u8 [v], r;", "limit"),
    (WORDS, "ld.shared.u32 r, [v];", "state space"),
    (".global .pred v;", "", "predicate"),
    (".global .align 3 .u32 v;", "", "power of two"),
    (".global .u32 v[];", "", "needs a size"),
    (".global .u32 v[2][];", "", "first dimension"),
    (".global .u32 v[1 + 1];", "", "expected"),
    (".global .u32 v[1] = {1, 2};", "", "room"),
    (".global .u32 v[3] = {1, 2,};", "", "expected"),
    (".global .u32 v[2] = 1;", "", "expected"),
    (".global .v2 .u32 v = {1};", "", "expected"),
    (".global .u32 v = 1.0;", "", "not a value"),
    (".global .f32 v = 1;", "", "not a value"),
    (".global .f16 v = 1.0;", "", "not a value"),
    (".global .u32 v<2> = 1;", "", "expected"),
    (".global .u8 v = 0xf0(1);", "", "whole byte"),
    (".global .u32 v; .global .u32 v;", "", "already declared"),
    (".shared .u32 v; .global .u64 w = v;", "", ".global or .const"),
    (".extern .global .u32 v = 1;", "", "initialiser"),
    (".common .const .u32 v;", "", ".common"),
    (".const .b8 v[65536]; .const .b8 w;", "", "limit"),
    (".local .u32 v;", "", "inside a function"),
    (".entry other(.param .b8 v[32765]) { }", "", "limit"),
    (".entry other(.reg .b32 v) { }", "", "parameter"),
    (".entry other .maxntid 32 .reqntid 32 { }", "", "cannot go with"),
    (".entry other .maxntid 0 { }", "", "at least 1"),
    (".entry other { }", "call other;", "neither"),
    (".func f { } .func f { }", "", "already defined"),
    (".func f(.reg .b32 x); .func f(.reg .b64 x) { }", "", "declared otherwise"),
    (".extern .func f { }", "", "no body"),
    (".func (.reg .b32 y) f .noreturn { trap; }", "", ".noreturn"),
    (TWICE, "call (r), f, (1, 2);", "1 argument"),
    (TWICE, "call (r), f, (x);", "does not match"),
    (TWICE, "mov.u64 x, f; call (r), x, (1);", "prototype"),
    ('.file 1 "a" .file 1 "b"', "", "already a file"),
]


def split(table):
    return [line.rsplit(" = ", 1) for line in table.strip().splitlines()]


def data_tables():
    """A declaration for each constant and initialiser, and the bytes that it gives."""
    rows = [(f".u64 v = {text}", struct.pack("<Q", int(value, 0) % 2**64)) for text, value in split(CONSTANTS)]
    return rows + [(text, bytes.fromhex(value)) for text, value in split(INITIALISERS)]


def section_of(elf, name):
    table, count, names = struct.unpack_from("<Q12xHH", elf, 40)
    headers = [struct.unpack_from("<I20xQQ", elf, table + 64 * index) for index in range(count)]
    return next(
        elf[start : start + size] for at, start, size in headers if elf.startswith(name, headers[names][1] + at)
    )


class Lanewise(PtxCase):
    def test_constants_and_initialisers(self):
        for declaration, expected in data_tables():
            body = "mov.u64 x, v; cvt.u64.u32 y, lane; add.u64 x, x, y; ld.global.u8 r, [x];"
            with self.subTest(declaration):
                got = self.results(body, before=f".global {declaration};", threads=len(expected))
                self.assertEqual(bytes(got).hex(" "), expected.hex(" "))

    def test_what_is_accepted(self):
        for before, body, expected in ACCEPTED:
            with self.subTest(before + body[:200]):
                self.assertEqual(self.results(body, before=before, threads=1, kernel="k"), [expected])

    def test_what_is_refused(self):
        for before, body, words in REFUSED:
            with self.subTest(before + body):
                self.stops(body, 2, words, "line ", before=before)


class Ptxas(PtxCase):
    def assemble(self, text):
        command = [need("ptxas"), "-arch=sm_90", "-O0", self.write("k.ptx", text), "-o", self.folder / "k.cubin"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def test_constants_and_initialisers(self):
        for declaration, expected in data_tables():
            with self.subTest(declaration):
                done = self.assemble(f".version 8.8\n.target sm_90\n.address_size 64\n.visible .global {declaration};")
                self.assertEqual(done.returncode, 0, done.stderr)
                got = section_of((self.folder / "k.cubin").read_bytes(), b".nv.global.init\0")
                self.assertEqual(got.hex(" "), expected.hex(" "))

    def test_what_is_accepted(self):
        for before, body, _ in ACCEPTED:
            with self.subTest(before + body[:200]):
                done = self.assemble(module(body, before))
                self.assertEqual(done.returncode, 0, done.stderr)

    def test_what_is_refused(self):
        for before, body, _ in REFUSED:
            with self.subTest(before + body):
                self.assertNotEqual(self.assemble(module(body, before)).returncode, 0)


if __name__ == "__main__":
    unittest.main()
