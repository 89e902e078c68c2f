"""Counts that can be worked out on paper."""

import json
import unittest

from amd_kernel import AmdCase
from kernel import PtxCase


class Counts(AmdCase, PtxCase):
    def launch_of(self, body, *options, **keys):
        options += ("--counters=counts.json", "--check=none")
        if body.endswith(";"):
            self.results(
                body, *options, before=".shared .align 16 .b8 tile[8192]; .global .align 128 .b8 table[4096];", **keys
            )
        else:
            self.findings(body, *options, status=0, **keys)
        [launch] = json.loads((self.folder / "counts.json").read_text())["launches"]
        return launch

    def check(self, body, expected, **keys):
        """A body that ends in a semicolon is PTX."""
        with self.subTest(body):
            counters = self.launch_of(body, **keys)["counters"]
            self.assertEqual({name: counters[name] for name in expected}, expected)

    def test_units_opcodes_and_pairs(self):
        body = """v_dual_mov_b32 v2, v0 :: v_dual_add_f32 v3, v1, v1; v_rcp_f32 v2, 1.0; v_add_f64 v[4:5], 1.0, 1.0
            s_barrier; s_branch 0; s_nop 0"""
        units = {"vector": 3, "transcendental": 1, "double": 1, "scalar": 1, "constant": 1, "wait": 1, "barrier": 1}
        expected = {f"unit.{unit}": 2 * count for unit, count in units.items()}
        expected |= {"waves": 2, "vopd_pairs": 2, "opcode.v_dual_add_f32": 2, "lane_instructions": 12 * 40}
        self.check(body, expected, threads=40)
        self.assertEqual(self.launch_of(body)["vendor_names"]["SQ_INSTS_VALU"], 5)
        cheap = self.launch_of(body, "--instructions-only", threads=40)["counters"]
        self.assertLess(cheap.items(), self.launch_of(body, threads=40)["counters"].items())

    def test_global_strides(self):
        for stride, offset, sectors, lines in [
            (0, 0, 1, 1),
            (4, 0, 4, 1),
            (4, 4, 5, 2),
            (8, 0, 8, 2),
            (128, 0, 32, 32),
        ]:
            traffic = {"requests": 1, "bytes": 128, "sectors": sectors, "lines": lines}
            expected = {f"global.load.{name}": count for name, count in traffic.items()}
            self.check(f"v_mul_u32_u24 v1, {stride}, v0; global_load_b32 v2, v1, s[2:3] offset:{offset}", expected)
            self.check(f"mov.u64 x, table; mad.wide.u32 x, lane, {stride}, x; ld.global.u32 r, [x+{offset}];", expected)

    def test_a_stride_that_changes_in_a_loop(self):
        body = """s_mov_b32 s5, 4; again:; v_mul_u32_u24 v1, s5, v0; global_store_b32 v1, v0, s[2:3]
            s_lshl_b32 s5, s5, 1; s_cmp_le_u32 s5, 32; s_cbranch_scc1 again"""
        self.check(body, {"global.store.requests": 4, "global.store.sectors": 4 + 8 + 16 + 32})

    def test_bank_conflicts(self):
        for stride, conflicts in [(0, 0), (4, 0), (8, 1), (12, 0), (16, 3), (32, 7)]:
            expected = {"shared.load.bank_conflicts": conflicts, "shared.load.cycles": conflicts + 1}
            self.check(f"v_mul_u32_u24 v1, {stride}, v0; ds_load_b32 v2, v1", expected)
            self.check(f"mov.u32 a, tile; mad.lo.u32 a, lane, {stride}, a; ld.shared.u32 r, [a];", expected)
        wide = {"shared.store.cycles": 4, "shared.store.bank_conflicts": 0, "shared.store.bytes": 512}
        self.check("v_lshlrev_b32 v1, 4, v0; ds_store_b128 v1, v[4:7]", wide)
        halves = {"shared.load.cycles": 4, "shared.load.bank_conflicts": 2}
        self.check("v_lshlrev_b32 v1, 3, v0; ds_read_b32 v2, v1", halves, target="gfx900", threads=64)

    def test_atomics_and_scratch(self):
        self.check("v_mov_b32 v1, 0; ds_add_u32 v1, v0", {"shared.atomic.requests": 1, "shared.atomic.cycles": 32})
        self.check("global_atomic_add_u32 v1, v0, s[2:3]", {"global.atomic.bytes": 128, "global.atomic.sectors": 4})
        self.check("scratch_store_b64 off, v[0:1], off", {"scratch.store.bytes": 256, "scratch.store.sectors": 8})
        self.check("s_nop 0", {"constant.load.requests": 1, "constant.load.bytes": 8})

    def test_divergence(self):
        for bound, divergent in [(0, 0), (5, 1), (32, 0), (64, 0)]:
            body = f"v_cmp_gt_u32 vcc_lo, {bound}, v0; s_and_saveexec_b32 s6, vcc_lo; v_add_f32 v2, 1.0, 1.0"
            expected = {"divergent_branches": divergent, "flops.f32": bound}
            self.check(body + "; s_mov_b32 exec_lo, s6", expected, threads=64)
            body = f"setp.ge.u32 p, thread, {bound}; @p bra over; add.f32 r, r, r; over: mov.u32 a, 0;"
            self.check(body, expected, threads=64)

    def test_flops(self):
        self.check("v_fma_f64 v[2:3], 1.0, 1.0, 1.0; v_pk_fma_f16 v2, 0, 0, 0", {"flops.f64": 64, "flops.f16": 128})
        self.check("v_wmma_f32_16x16x16_bf16 v[8:15], v[16:23], v[24:31], 0", {"flops.bf16": 2 * 16**3})

    def test_float_events(self):
        def events(flushed=0, nans=0, overflows=0):
            return {"denormals_flushed": flushed, "nans_made": nans, "overflows": overflows}

        self.check("mul.ftz.f32 r, 0f00800000, 0f3f000000;", events(flushed=32))
        self.check("mul.f32 r, 0f00800000, 0f3f000000;", events())
        self.check("add.ftz.f32 r, lane, 0f3f000000;", events(flushed=31))
        self.check("mul.f32 r, 0f7f000000, 0f7f000000; add.f32 r, r, r;", events(overflows=32))
        self.check("mul.f32 r, 0f7f800000, 0f00000000; add.f32 r, r, r;", events(nans=32))
        self.check("v_rcp_f32 v2, 0", events())
        launch = self.launch_of(
            "v_sub_nc_u32 v2, 36, v0; v_cvt_f32_i32 v2, v2; v_sqrt_f32 v2, v2", threads=64, groups=3
        )
        first = launch["first"]["nans_made"]
        self.assertEqual(launch["counters"]["nans_made"], 3 * 27)
        self.assertEqual((first["workgroup"], first["wave"], first["lane"]), ([0, 0, 0], 1, 5))
        self.assertIn("v_sqrt_f32", first["instruction"])

    def test_a_matrix_product_counts_each_element_that_it_makes_special(self):
        def mma(a, b):
            head = "{ .reg .b32 a, b; .reg .f32 c, d<4>;"
            product = "mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 {d0, d1, d2, d3}, {a, a}, {b}, {c, c, c, c};"
            return f"{head} mov.b32 a, {a}; mov.b32 b, {b}; mov.b32 c, 0; {product} mov.b32 r, d0; }} mov.b32 r, r;"

        def wmma(a, b):
            moves = [f"v_mov_b32 v{8 + index}, {a if index < 8 else b}" for index in range(16)]
            return "; ".join([*moves, "v_wmma_f32_16x16x16_bf16 v[24:31], v[8:15], v[16:23], 0"])

        infinity, nan, huge = "0x7f807f80", "0x7fc07fc0", "0x7f007f00"
        for product, elements, depth in [(mma, 16 * 8, 8), (wmma, 16 * 16, 16)]:
            self.check(product(infinity, 0), {"nans_made": elements, "flops.bf16": 2 * elements * depth})
            self.check(product(huge, huge), {"nans_made": 0, "overflows": elements})
            self.check(product(nan, 0), {"nans_made": 0, "overflows": 0})


if __name__ == "__main__":
    unittest.main()
