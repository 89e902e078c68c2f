"""The wait states of the Vega manual's section 4.5, and the sequences that GFX10 and GFX11 cannot run."""

import unittest

from amd_kernel import AmdCase

DPP = "v_mov_b32_dpp v5, v4 quad_perm:[1,0,3,2]"
WAIT_STATES = [
    (5, "v_readfirstlane_b32 s2, v6", "global_load_dword v2, v1, s[2:3]"),
    (5, "v_cmpx_eq_u32 vcc, v0, v0", DPP),
    (5, "v_cmp_eq_u32 vcc, v0, v0", "v_mov_b32 v2, src_vccz"),
    (4, "v_readfirstlane_b32 s8, v0", "v_readlane_b32 s9, v0, s8"),
    (4, "v_cmp_eq_u32 vcc, v0, v0", "v_div_fmas_f32 v2, v0, v0, v0"),
    (2, "v_mov_b32 v4, 1", DPP),
    (2, "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0", "s_getreg_b32 s8, hwreg(HW_REG_MODE)"),
    (1, "s_mov_b32 m0, 0", "s_movrels_b32 s8, s9"),
    (1, "s_mov_b32 m0, 0", "ds_read_addtid_b32 v2"),
    (1, "global_store_dwordx3 v1, v[8:10], s[2:3]", "v_mov_b32 v9, 0"),
]
LOAD, LDS = "global_load_dword v2, v1, s[2:3]", "ds_read_b32 v3, v1"
# What comes first, what must not follow it, and what LLVM puts between them.
RDNA1_ERRATA = [
    ("v_cmpx_eq_u32 v0, v0; v_nop", "v_permlane16_b32 v2, v0, s2, s3", "v_mov_b32 v0, v0"),
    (LOAD, "s_mov_b32 s3, 0", "s_waitcnt_depctr 0xffe3"),
    (LDS, "s_mov_b32 exec_lo, 1", "v_nop"),
    ("s_load_dword s8, s[2:3], 0; s_nop 0", "v_readfirstlane_b32 s2, v0", "s_mov_b32 null, 0"),
    ("s_mov_b32 s8, exec_lo", "v_cmpx_eq_u32 v0, v0", "s_waitcnt_depctr 0xfffe"),
    (f"{LDS}; s_branch on; on:", LOAD, "s_waitcnt_vscnt null, 0"),
    (f"{LOAD}; s_branch on; on:", LDS, "s_waitcnt_vscnt null, 0"),
]
WMMA = "v_wmma_f32_16x16x16_f16 v[{0}:{1}], v[{2}:{3}], v[8:15], v[{0}:{1}]"


class Hazards(AmdCase):
    def test_gfx9_wait_states(self):
        for states, first, second in WAIT_STATES:
            start = f"v_mov_b32 v6, s2; s_nop 7; {first}"
            self.reports("hazards", f"{start}; {second}", f"s_nop {states - 1} would", target="gfx900")
            self.reports(
                "hazards", f"{start}; {'s_mov_b32 s20, 0; ' * (states - 1)}{second}", "s_nop 0", target="gfx900"
            )
            self.clean(f"{start}; s_nop {states - 1}; {second}", target="gfx900")

    def test_gfx8_has_them_too_but_for_m0_as_an_index(self):
        self.reports("hazards", f"v_mov_b32 v4, 1; {DPP}", "s_nop 1 would", target="gfx803")
        self.reports("hazards", "s_mov_b32 m0, 0; s_ttracedata", "s_nop 0 would", target="gfx803")
        self.clean("s_mov_b32 m0, 0; s_movrels_b32 s8, s9", target="gfx803")

    def test_rdna_needs_no_wait_states(self):
        for target in ["gfx1010", "gfx1030", "gfx1100"]:
            self.clean(f"v_mov_b32 v4, 1; {DPP}", target=target)

    def test_what_rdna2_mended(self):
        for first, second, cure in RDNA1_ERRATA:
            self.reports("hazards", f"{first}; {second}", "compilers put", severity="warning", target="gfx1010")
            self.clean(f"{first}; {cure}; {second}", target="gfx1010")
            self.clean(f"{first}; {second}", target="gfx1030")
        jump = ".long 0xbf82003f" + "; s_nop 0" * 63
        self.reports("hazards", jump, "offset 0x3f", severity="warning", target="gfx1010")
        self.clean(jump, target="gfx1030")

    def test_the_denormal_mode_after_a_float_atomic(self):
        atomic, mode = "global_atomic_fmax v1, v0, s[2:3]", "s_denorm_mode 15"
        self.reports("hazards", f"{atomic}; s_nop 1; {mode}", "float atomic", severity="warning", target="gfx1030")
        self.clean(f"{atomic}; s_nop 2; {mode}", target="gfx1030")

    def test_gfx11_forbidden_sequences(self):
        for first, second, words in [
            ("v_cmpx_eq_u32 v0, v0", "v_permlane16_b32 v2, v0, s2, s3", "v_permlane"),
            ("v_cmpx_eq_u32 v0, v0", "v_permlane64_b32 v2, v0", "v_permlane"),
            (WMMA.format(16, 23, 8, 15), WMMA.format(24, 31, 16, 23), "WMMA"),
        ]:
            self.reports("hazards", f"{first}; s_nop 3; {second}", words)
            self.clean(f"{first}; v_nop; {second}")

    def test_vopd_banks(self):
        # The assembler refuses this pair: v_dual_mov_b32 v2, v0 :: v_dual_mov_b32 v3, v4
        self.reports("hazards", ".long 0xca100100, 0x02020104", "different banks")
        self.clean("v_dual_mov_b32 v2, v0 :: v_dual_mov_b32 v3, v1")

    def test_what_only_compilers_know_of_is_a_warning(self):
        fresh = "v_mov_b32 v2, 0; s_mov_b64 exec, -1; v_mov_b32 v3, 0"
        for first, second, cure, wave64 in [
            ("v_rcp_f32 v2, v0", "v_mov_b32 v3, v2", 0x0FFF, False),
            (fresh, "v_add_f32 v4, v2, v3", 0x0FFF, True),
            ("v_cndmask_b32 v2, 0, 1, s[8:9]; s_mov_b64 s[8:9], 0", "s_mov_b32 s10, s8", 0xFFFE, True),
            ("v_div_fmas_f32 v2, v0, v0, v0; s_mov_b64 vcc, 0", "s_mov_b32 s10, vcc_lo", 0xFFFE, True),
        ]:
            # RDNA3.5 has mended only the first.
            for target in ["gfx1100", "gfx1150"] if wave64 else ["gfx1100"]:
                keys = {"wave64": wave64, "target": target}
                self.reports("hazards", f"{first}; {second}", "s_waitcnt_depctr", severity="warning", **keys)
                self.clean(f"{first}; s_waitcnt_depctr {cure}; {second}", **keys)
        self.clean("v_rcp_f32 v2, v0; v_mov_b32 v3, v2", target="gfx1150")
        self.clean("v_cndmask_b32 v2, 0, 1, exec; s_mov_b64 exec, -1; s_mov_b32 s10, exec_lo", wave64=True)
        self.reports("hazards", "v_mad_u64_u32 v[2:3], null, v2, v0, 0", "overlaps", severity="warning")

    def test_a_wmma_that_overwrites_its_factor(self):
        # The assembler refuses this overlap too, so the result's field is changed from v[16:23] to v[8:15].
        self.clean(".long 0xcc404010, 0x1c421108")
        self.reports("hazards", ".long 0xcc404008, 0x1c421108", "its own A or B", severity="warning")

    def test_deallocation(self):
        store, free = "scratch_store_b32 off, v0, off", "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"
        self.reports("hazards", f"{store}; s_branch on; on:; {free}", "also frees scratch", severity="warning")
        self.clean(f"{store}; s_waitcnt_vscnt null, 0; {free}")
        self.clean(f"global_store_b32 v1, v0, s[2:3]; {free}")
        self.reports("hazards", f"{free}; global_store_b32 v1, v0, s[2:3]", "may only end")

    def test_a_wave64_compare_may_overwrite_its_source(self):
        self.clean("v_cmp_gt_u32_e64 s[8:9], s8, v0", wave64=True, threads=64)


if __name__ == "__main__":
    unittest.main()
