"""What the manuals leave undefined: offsets, registers and scratch on AMD's GPUs, and shuffles in PTX."""

import re
import unittest

from amd_kernel import AmdCase
from harness import Case, buffer, need
from kernel import PtxCase

ENGINES = ["--engine=interpret", "--engine=jit"]


class Offsets(AmdCase):
    def faults(self, body, words, **keys):
        for engine in ENGINES:
            with self.subTest(body, engine=engine):
                self.findings(body, engine, status=3, **keys)
                self.assertIn(words, self.result["message"])

    def test_the_offsets_of_a_scalar_load_may_not_add_up_to_less_than_zero(self):
        start = "s_add_u32 s2, s2, 64; s_addc_u32 s3, s3, 0"
        with_sgpr = f"{start}; s_mov_b32 s9, {{}}; s_load_dword s8, s[2:3], s9 offset:-16"
        for target in ["gfx1100", "gfx900"]:
            for engine in ENGINES:
                self.reports("hazards", f"{start}; s_load_dword s8, s[2:3], -16", "-16", engine, target=target)
                self.reports("hazards", with_sgpr.format(12), "add up to -4", engine, target=target)
                self.clean(with_sgpr.format(16), engine, target=target)

    def test_a_scalar_buffer_load_takes_no_negative_offset(self):
        # s_buffer_load_b32 s12, s[8:11], s13 with the offsets -4 and 4. The assembler refuses the first.
        start = "s_mov_b64 s[8:9], s[2:3]; s_mov_b32 s10, 64; s_mov_b32 s11, 0; s_mov_b32 s13, 8; .long 0xf4200304"
        self.reports("hazards", f"{start}, 0x1a1ffffc", "memory violation")
        self.clean(f"{start}, 0x1a000004")

    def test_the_parts_of_a_scratch_offset_are_unsigned(self):
        # Only the last workgroup has the negative part, so the JIT has seen the access go well.
        late = "s_cmp_eq_u32 s4, 99; s_cselect_b32 s8, {}, 0; v_mov_b32 v2, s8"
        for access, register in [("v2, v0, off", "a VGPR"), ("off, v0, s8", "an SGPR")]:
            body = f"{late}; scratch_store_b32 {access} offset:8"
            self.faults(body.format(-4), f"-4 in {register}", groups=100)
            self.clean(body.format(4), groups=100)
        self.clean("v_mov_b32 v2, 8; scratch_store_b32 v2, v0, off offset:-4")

    def test_a_flat_offset_may_not_leave_the_aperture(self):
        for base in ["src_shared_base", "src_private_base"]:
            body = f"s_mov_b64 s[8:9], {base}; v_mov_b32 v3, s9; v_mov_b32 v2, {{}}; flat_store_b32 v[2:3], v0 offset:8"
            self.faults(body.format(-4), "out of the aperture")
            self.clean(body.format(4))

    def test_scratch_has_no_64_bit_atomics(self):
        start = "s_mov_b64 s[8:9], src_private_base; v_mov_b32 v3, s9; v_mov_b32 v2, 0"
        self.faults(f"{start}; flat_atomic_add_u64 v[2:3], v[0:1]", "64-bit atomic on scratch")
        self.clean(f"{start}; flat_atomic_add_u32 v[2:3], v0")

    def test_addtid_needs_an_aligned_m0(self):
        self.reports("hazards", "s_mov_b32 m0, 2; ds_load_addtid_b32 v2", "multiple of 4")
        self.clean("s_mov_b32 m0, 4; ds_load_addtid_b32 v2")

    def test_a_carry_between_scratch_offsets(self):
        body = "s_mov_b32 s8, 3; v_mov_b32 v2, {}; scratch_store_b8 v2, v0, s8"
        self.reports("hazards", body.format(1), "carry", severity="warning")
        self.clean(body.format(4))

    def test_registers_beyond_the_allocation(self):
        # The descriptor asks for 32 SGPRs and 6 special ones, which GFX9 rounds up to 48.
        for body in ["s_mov_b32 s{}, 0", "v_mov_b32 v2, s{}", "v_readfirstlane_b32 s{}, v0"]:
            self.faults(body.format(48), "allocates only 48 SGPRs", target="gfx900")
            self.clean(body.format(47), target="gfx900")
            self.clean(body.format(100))
        self.faults("s_load_dwordx8 s[44:51], s[2:3], 0", "uses s51", target="gfx900")
        self.faults("v_mov_b32 v64, 0", "allocates only 64 VGPRs")
        self.clean("v_mov_b32 v63, 0")


PRIVATE = """define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
  %slot = alloca i32, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %slot to ptr
  store volatile i32 7, {0}
  %value = load volatile i32, {0}
  store i32 %value, ptr addrspace(1) %out
  ret void
}}"""
FLAT, STACK = "ptr %flat", "ptr addrspace(5) %slot"


class ScratchSetUp(Case):
    """Each case takes one step of AMDGPUUsage's "Kernel Prolog" out of what llc emits."""

    def breaks(self, pointer, pattern, replacement, words, target="gfx900", flags=()):
        source = self.write("k.ll", PRIVATE.format(pointer))
        text = self.tool(need("llc-22"), "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}", *flags, source, "-o", "-")
        keys = {"target": target, "grid": [3], "args": [buffer("out", count=1)], "expect": {"out": {"values": [7]}}}
        self.on_both_engines(code=self.write("k.s", text), **keys)
        broken = self.write("k.s", re.sub(pattern, replacement, text))
        self.on_both_engines(code=broken, status=3, says=[words], **keys)

    def test_flat_scratch(self):
        self.breaks(FLAT, r".*u32 flat_scratch_.*", "", "FLAT_SCRATCH was not set up")
        self.breaks(STACK, r".*u32 flat_scratch_.*", "", "FLAT_SCRATCH", flags=["-mattr=+enable-flat-scratch"])

    def test_flat_scratch_as_an_offset_and_in_hardware_registers(self):
        self.breaks(
            FLAT, r"s_lshr_b32 (flat_scratch_hi).*", r"s_mov_b32 \1, 0", "FLAT_SCRATCH was not set up", target="gfx803"
        )
        self.breaks(FLAT, r"s_setreg_b32 .*FLAT_SCR.*", "", "FLAT_SCRATCH was not set up", target="gfx1030")
        self.breaks(STACK, r"s_setreg_b32 .*", "", "FLAT_SCRATCH", "gfx1030", ["-mattr=+enable-flat-scratch"])

    def test_the_wave_offset(self):
        self.breaks(FLAT, r"(s_add_u32 flat_scratch_lo, s\d+), s\d+", r"\1, 0", "FLAT_SCRATCH was not set up")
        for target in ["gfx803", "gfx900", "gfx1030"]:
            self.breaks(STACK, r"s_add_u32 s0, s0, s\d+", "s_add_u32 s0, s0, 0", "its scratch wave offset", target)

    def test_the_enable_bit(self):
        self.breaks(STACK, "enable_private_segment 1", "enable_private_segment 0", "enable", target="gfx1100")


FIRST_HALF = "setp.ge.u32 p, lane, 16; @p exit;"


class Shuffles(PtxCase):
    def undefined(self, body, sink="global memory", **keys):
        self.results(body, **keys)
        [finding] = self.lanewise("run", "launch.yaml", "--check=uninit", status=3)["findings"]
        self.assertIn(f"shuffle took from a lane that had no part in it reaches {sink}", finding["message"])
        self.assertIn("shfl", finding["accesses"][1]["instruction"])

    def test_lanes_that_take_no_part(self):
        self.undefined(f"{FIRST_HALF} shfl.sync.down.b32 r, lane, 8, 31, 0xffff;")
        self.undefined(f"{FIRST_HALF} shfl.sync.idx.b32 r, lane, 20, 31, -1;")
        self.undefined("shfl.sync.bfly.b32 r, lane, 4, 31, -1;", threads=20)
        self.undefined("setp.lt.u32 p, lane, 16; @p shfl.sync.idx.b32 r, lane, 20, 31, 0xffff;")
        self.undefined("setp.lt.u32 p, lane, 16; @p shfl.idx.b32 r, lane, 20, 31;", target="sm_60", version="6.0")

    def test_lanes_that_run_it_with_another_mask(self):
        halves = "and.b32 a, lane, 16; shl.b32 a, 0xffff, a; shfl.sync.bfly.b32 r, lane, {}, 31, a;"
        self.undefined(halves.format(16))
        self.assertEqual(self.results(halves.format(8), "--check=all"), [lane ^ 8 for lane in range(32)])

    def test_the_value_is_followed(self):
        start = f"{FIRST_HALF} shfl.sync.idx.b32 c, lane, 20, 31, -1;"
        self.undefined(f"{start} setp.eq.u32 p, c, 0; @p exit;", "a branch")
        self.undefined(f"{start} .shared .b32 cell; st.shared.u32 [cell], c; bar.sync 0; ld.shared.u32 r, [cell];")

    def test_reductions_that_drop_it(self):
        steps = [f"shfl.sync.down.b32 c, r, {step}, 31, -1; add.u32 a, lane, {step};" for step in (16, 8, 4, 2, 1)]
        for add in ["@p add.u32 r, r, c;", "selp.b32 c, c, 0, p; add.u32 r, r, c;"]:
            body = "".join(f"{step} setp.lt.u32 p, a, 20; {add}" for step in steps)
            self.assertEqual(self.results(f"mov.u32 r, lane; {body}", "--check=all", threads=20)[0], sum(range(20)))
        tree = "".join(f"shfl.sync.down.b32 c, r, {step}, 31, 0xffff; add.u32 r, r, c;" for step in (8, 4, 2, 1))
        body = f"{FIRST_HALF} mov.u32 r, lane; {tree} setp.ne.u32 p, lane, 0; @p exit;"
        self.assertEqual(self.results(body, "--check=all")[0], sum(range(16)))

    def test_a_sum_that_counts_on_zeros_is_wrong_on_both_engines(self):
        body = "shfl.sync.down.b32 c, lane, 16, 31, -1; add.u32 r, lane, c;"
        interpreted, compiled = (self.results(body, engine, threads=20, groups=3) for engine in ENGINES)
        self.assertEqual(interpreted, compiled)
        self.assertEqual(interpreted[:4], [16, 18, 20, 22])
        self.assertNotEqual(interpreted[4], 4)

    def test_votes_leave_out_the_lanes_that_have_exited(self):
        for instruction, value in [
            ("vote.sync.ballot.b32 r, !p, -1;", 0xFFFF),
            ("redux.sync.add.u32 r, lane, -1;", sum(range(16))),
            ("match.any.sync.b32 r, r, -1;", 0xFFFF),
        ]:
            self.assertEqual(self.results(f"{FIRST_HALF} {instruction}", "--check=all")[:16], [value] * 16)


if __name__ == "__main__":
    unittest.main()
