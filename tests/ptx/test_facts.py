"""Single values that the PTX manual states or that others have measured; docs/fidelity.md has the sources."""

import unittest

from kernel import PtxCase

#: Each line leaves its result in r. The sources a, b and c hold the first numbers, and h0 and h1 their low halves.
FACTS = """
add.f32 r, a, b : 7fc00001 3f800000 = 7fffffff
fma.rn.f32 r, a, b, b : ff800000 0 = 7fffffff
add.f16x2 r, a, b : 7c01fe00 3c003c00 = 7fff7fff
neg.f32 r, a : 7fc00001 = 7fffffff
neg.ftz.f32 r, a : 1 = 80000000
neg.f32 r, a : 1 = 80000001
neg.ftz.f16x2 r, a : 800103ff = 00008000
neg.f16x2 r, a : 800103ff = 000183ff
neg.ftz.f16 h2, h0; cvt.u32.u16 r, h2 : 1 = 8000
neg.bf16x2 r, a : 00018001 = 80010001
abs.ftz.f32 r, a : 80000001 = 0
mov.b64 x, {b, a}; abs.f64 x, x; mov.b64 {_, r}, x : fff00001 0 = fff80001
mov.b64 x, {c, a}; mov.b64 y, {c, b}; min.f64 x, x, y; mov.b64 {_, r}, x : 7ff80001 fff00002 = fff80002
mov.b64 x, {c, a}; mov.b64 y, {c, b}; max.f64 x, x, y; mov.b64 {_, r}, x : 7ff00001 7ff80002 = 7ff80002
mov.b64 x, {c, a}; mov.b64 y, {c, b}; max.f64 x, x, y; mov.b64 {_, r}, x : 40000000 7ff00002 = 40000000
mov.b64 x, {c, a}; mov.b64 y, {c, b}; div.rn.f64 x, x, y; mov.b64 {_, r}, x : 7ff00001 7ff80002 = 7ff80001
mov.b64 x, {c, a}; mov.b64 y, {c, b}; add.f64 x, x, y; mov.b64 {_, r}, x : 7ff80001 7ff00002 = 7ff80002
mov.b64 x, {c, a}; mov.b64 y, {c, b}; sub.rz.f64 x, x, y; mov.b64 {_, r}, x : 7ff80001 7ff00002 = 7ff80002
mov.b64 x, {c, a}; mov.b64 y, {c, b}; mul.f64 x, x, y; mov.b64 {_, r}, x : 7ff80001 fff00002 = fff80002
mov.b64 x, {c, a}; mov.b64 y, {c, b}; fma.rn.f64 x, x, y, x; mov.b64 {_, r}, x : 7ff80001 7ff00002 = 7ff80002
mov.b64 x, {c, a}; mov.b64 y, {c, b}; fma.rn.f64 x, x, 1.0, y; mov.b64 {_, r}, x : 7ff80001 7ff00002 = 7ff80002
mov.b64 x, {c, a}; mov.b64 y, {c, b}; fma.rn.f64 x, x, 1.0, y; mov.b64 {_, r}, x : 7ff00001 3ff00000 = 7ff80001
cvt.ftz.f64.f32 x, a; mov.b64 {_, r}, x : ffc00001 = 7fffffff
cvt.ftz.f64.f32 x, a; mov.b64 {r, _}, x : ffc00001 = e0000000
cvt.rna.tf32.f32 r, a : ff801fff = ff800000
cvt.rna.tf32.f32 r, a : 7fc03001 = 7fc02000
mov.b64 x, {b, a}; rcp.approx.ftz.f64 x, x; mov.b64 {_, r}, x : fff80001 0 = 7fffffff
mov.b64 x, {b, a}; rcp.approx.ftz.f64 x, x; mov.b64 {r, _}, x : 40080000 ffffffff = 0
mov.b64 x, {b, a}; rcp.approx.ftz.f64 x, x; mov.b64 {_, r}, x : 40080000 ffffffff = 3fd55555
copysign.f32 r, a, b : 80000000 7fc00001 = ffc00001
min.f32 r, a, b : 7f800001 40000000 = 40000000
max.f32 r, a, b : 7fc00000 ffc00000 = 7fffffff
min.NaN.f32 r, a, b : 7fc00000 40000000 = 7fffffff
min.f32 r, a, b, c : 40000000 7fc00000 bf800000 = bf800000
max.NaN.f32 r, a, b, c : 40000000 3f800000 7fc00000 = 7fffffff
min.f16x2 r, a, b : 00008000 80000000 = 80008000
max.ftz.f32 r, a, b : 1 80000000 = 0
min.xorsign.abs.f32 r, a, b : c0000000 3f800000 = bf800000
min.NaN.xorsign.abs.f32 r, a, b : ffc00000 3f800000 = 7fffffff
testp.normal.f32 p, a; selp.u32 r, 1, 0, p : 80000000 = 1
mul.rn.f32 r, a, b : 00800000 3f000000 = 00400000
mul.ftz.f32 r, a, b : 80800000 3f000000 = 80000000
add.sat.f32 r, a, b : 7fc00000 0 = 0
cvt.sat.f32.f32 r, a : 80000000 = 0
fma.rn.relu.f16x2 r, a, b, c : 7e00bc00 3c003c00 0 = 7fff0000
cvt.rzi.s32.f32 r, a : 7f800000 = 7fffffff
cvt.rzi.u32.f32 r, a : bf800000 = 0
cvt.rzi.s32.f32 r, a : 7fc00000 = 0
mov.b64 x, {b, a}; cvt.rzi.u32.f64 r, x : 7ff80000 0 = 80000000
cvt.rzi.u64.f32 x, a; mov.b64 {_, r}, x : 7fc00000 = 80000000
cvt.u32.s8 r, a : 1280 = ffffff80
cvt.s32.u8 r, a : 1280 = 80
cvt.sat.u8.s32 r, a : 1280 = ff
cvt.s8.u32 r, a : 1280 = ffffff80
cvt.rp.ftz.f16.f32 h2, a; cvt.u32.u16 r, h2 : 1 = 1
cvt.rn.ftz.f16.f32 h2, a; cvt.u32.u16 r, h2 : 33800000 = 1
cvt.f32.f32 r, a : 7f800001 = 7f800001
cvt.f32.bf16 r, h0 : ff81 = ff810000
cvt.rn.f16x2.f32 r, a, b : 3f800000 40000000 = 3c004000
cvt.rna.tf32.f32 r, a : 3f801000 = 3f802000
cvt.rn.tf32.f32 r, a : 3f801000 = 3f800000
cvt.rn.satfinite.f16x2.f32 r, a, b : ff800000 7fc00000 = fbff7fff
cvt.rn.satfinite.e4m3x2.f32 h2, a, b; cvt.u32.u16 r, h2 : 7f800000 7fc00000 = 7e7f
mul24.lo.s32 r, a, b : 00ffffff 2 = fffffffe
mul24.hi.u32 r, a, b : ffffffff 00ffffff = fffffe00
mad24.hi.sat.s32 r, a, b, c : 007fffff 007fffff 7fffffff = 7fffffff
div.s32 r, a, b : 5 0 = ffffffff
rem.u32 r, a, b : 5 0 = ffffffff
shl.b32 r, a, b : 1 20 = 0
shr.s32 r, a, b : 80000000 100 = ffffffff
shf.l.clamp.b32 r, a, b, c : 11111111 22222222 21 = 11111111
shf.l.wrap.b32 r, a, b, c : 80000000 1 21 = 3
bfe.u32 r, a, b, c : ff0 104 104 = f
cvt.u64.u32 x, a; bfe.u64 x, x, b, c; cvt.u32.u64 r, x : ff0 104 4 = 0
bfe.s32 r, a, b, c : 80000000 1c 8 = fffffff8
bfe.s32 r, a, b, c : ffffffff 4 0 = 0
bfi.b32 r, a, b, c, 0x104 : f 0 104 = f0
add.cc.u32 r, a, a; subc.u32 r, b, c : 80000000 5 2 = 3
add.cc.u32 r, a, a; subc.u32 r, b, c : 0 5 2 = 2
prmt.b32 r, a, b, c : 33221180 77665544 ffff7480 = 7744ff80
prmt.b32.f4e r, a, b, c : 33221100 77665544 fd = 44332211
div.approx.f32 r, a, b : 7f000000 7f000000 = 0
div.approx.f32 r, a, b : 7f800000 7f000000 = 7fffffff
div.full.f32 r, a, b : 7f000000 7f000000 = 3f800000
tanh.approx.f32 r, a : 80000005 = 80000005
st.global.b32 [mine], a; red.global.add.f32 [mine], b; ld.global.b32 r, [mine] : 1 1 = 0
st.shared.b32 [cell], a; red.shared.add.f32 [cell], b; ld.shared.b32 r, [cell] : 1 1 = 2
cvta.shared.u64 x, cell; st.b32 [x], a; red.add.f32 [x], b; ld.b32 r, [x] : 1 1 = 2
st.b32 [mine], a; red.add.f32 [mine], b; ld.b32 r, [mine] : 1 1 = 0
st.b32 [mine], a; red.add.f32 [mine], b; ld.b32 r, [mine] : 3f800001 33800000 = 3f800002
st.b32 [mine], a; red.add.noftz.f16x2 [mine], b; ld.b32 r, [mine] : 00010001 3c000001 = 3c000002
st.b32 [mine], a; red.add.noftz.bf16 [mine+2], h1; ld.b32 r, [mine] : 00011234 1 = 00021234
st.b32 [mine], a; red.inc.u32 [mine], b; ld.b32 r, [mine] : 5 5 = 0
st.b32 [mine], a; red.dec.u32 [mine], b; ld.b32 r, [mine] : 0 5 = 5
st.b32 [mine], a; red.dec.u32 [mine], b; ld.b32 r, [mine] : 9 5 = 5
st.b32 [mine], a; atom.cas.b16 h2, [mine], h0, h1; ld.b32 r, [mine] : 11112222 3333 = 11113333
st.b32 [mine], a; red.max.s32 [mine], b; ld.b32 r, [mine] : ffffffff 1 = 1
"""

CONTRACTIBLE = "mov.b32 a, 0x3f800800; mov.b32 b, 0x3f801000; mul{0}.f32 c, a, a; sub{0}.f32 r, c, b;"


class Facts(PtxCase):
    def test_single_values(self):
        for fact in FACTS.strip().splitlines():
            code, values = fact.split(" : ")
            *sources, expected = (int(word, 16) for word in values.replace("=", "").split())
            setup = "".join(f"mov.b32 {name}, {value};" for name, value in zip("abc", [*sources, 0, 0], strict=False))
            with self.subTest(fact):
                got = self.results(
                    f".shared .b32 cell; {setup} cvt.u16.u32 h0, a; cvt.u16.u32 h1, b; {code};",
                    threads=1,
                    target="sm_100",
                )
                self.assertEqual(hex(got[0]), hex(expected))

    def test_a_mul_and_add_stay_apart_unless_fusing_is_asked_for(self):
        # (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24, which the rounded product loses.
        for rounding, options, expected, grades in [
            ("", [], 0, ["unfused"]),
            ("", ["--fuse"], 0x33800000, ["fused"]),
            (".rn", ["--fuse"], 0, []),
        ]:
            self.assertEqual(self.results(CONTRACTIBLE.format(rounding), *options, threads=1), [expected])
            self.assertEqual([entry["grade"] for entry in self.result["fidelity"]], grades)

    def test_a_fused_pair_keeps_the_factors_that_the_mul_saw(self):
        body = "mov.b32 a, 0x40000000; mov.b32 b, 0x41200000; mul.f32 a, a, a; sub.f32 r, b, a;"
        self.assertEqual(self.results(body, "--fuse", threads=1), [0x40C00000])

    def test_pairs_of_f32_are_fused_in_spite_of_rn(self):
        body = """mov.b64 x, 0x3f80080040000000; mov.b64 y, 0x3f80100040400000; mul.rn.f32x2 z, x, x; sub.rn.f32x2 z, z, y;
        mov.b64 {a, b}, z; setp.eq.u32 p, lane, 0; selp.b32 r, a, b, p;"""
        self.assertEqual(self.results(body, target="sm_100", threads=2), [0x3F800000, 0])
        self.assertEqual([entry["grade"] for entry in self.result["fidelity"]], ["unfused"])
        self.assertEqual(self.results(body, "--fuse", target="sm_100", threads=2), [0x3F800000, 0x33800000])

    def test_a_product_is_followed_through_neg_and_mov(self):
        start = "mov.b32 a, 0x3f800800; mov.b32 b, 0x3f801000; mul.f32 c, a, a;"
        for rest, fused in {
            "neg.f32 c, c; add.f32 r, c, b;": 0xB3800000,
            "mov.f32 a, c; sub.f32 r, b, a;": 0xB3800000,
            "neg.f32 c, c; mov.b32 a, c; neg.f32 a, a; sub.f32 r, a, b;": 0x33800000,
            "neg.f32 b, b; neg.f32 c, c; sub.f32 r, b, c;": 0x33800000,
        }.items():
            with self.subTest(rest):
                self.assertEqual(self.results(start + rest, threads=1), [0])
                self.assertEqual([entry["grade"] for entry in self.result["fidelity"]], ["unfused"])
                self.assertEqual(self.results(start + rest, "--fuse", threads=1), [fused])
        self.assertEqual(self.results(start + "abs.f32 c, c; sub.f32 r, c, b;", "--fuse", threads=1), [0])

    def test_a_copied_product_keeps_its_factors_when_the_mul_runs_again(self):
        # The second round adds 1 to the first round's product, 2 * 2, and not to its own, 3 * 3.
        body = """.reg .f32 x0, product, old; mov.f32 x0, 2.0; setp.ne.u32 p, lane, lane;
        again: mul.f32 product, x0, x0; @p bra done; mov.f32 old, product; mov.f32 x0, 3.0; not.pred p, p; bra again;
        done: add.f32 r, old, 1.0;"""
        self.assertEqual(self.results(body, "--fuse", threads=1), [0x40A00000])

    def test_approximations_are_reported(self):
        self.results("ex2.approx.ftz.f32 r, r;")
        self.assertEqual(
            self.result["fidelity"], [{"instruction": "ex2.approx.ftz.f32", "grade": "approximate", "count": 1}]
        )

    def test_special_registers(self):
        for name, value in {
            "warpid": lambda i: i % 40 // 32,
            "lanemask_lt": lambda i: 2 ** (i % 40 % 32) - 1,
            "lanemask_ge": lambda i: 2**32 - 2 ** (i % 40 % 32),
            "nctaid.x": lambda i: 2,
            "ntid.y": lambda i: 1,
            "dynamic_smem_size": lambda i: 24,
        }.items():
            self.assertEqual(
                self.results(f"mov.u32 r, %{name};", threads=40, groups=2, shared_bytes=24), [*map(value, range(80))]
            )
        self.assertEqual(
            self.results("mov.u64 x, %clock64; mov.u64 y, %clock64; setp.gt.u64 p, y, x; selp.u32 r, 1, 0, p;"),
            [1] * 32,
        )


if __name__ == "__main__":
    unittest.main()
