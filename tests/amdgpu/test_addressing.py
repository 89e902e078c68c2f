"""What indexing and buffer addressing mean for the checks and for `diff`."""

from amd_kernel import AmdCase
from diff_case import DiffCase

RAW_BUFFER = "s_mov_b32 s8, s2; s_mov_b32 s9, s3; s_mov_b32 s10, 128; s_mov_b32 s11, 0x30014fac"


class Indexing(AmdCase):
    def test_a_negative_index_that_reaches_a_register_is_a_warning(self):
        body = "s_mov_b32 m0, {}; v_movrels_b32 v4, v3"
        self.reports("hazards", body.format(-3), "index -3", severity="warning")
        self.clean(body.format(-4))
        self.clean(body.format(3))

    def test_a_byte_index_cannot_be_negative(self):
        body = "s_mov_b32 s8, {}; s_set_gpr_idx_on s8, gpr_idx(SRC0); v_mov_b32 v4, v3; s_set_gpr_idx_off"
        self.reports("hazards", body.format(-2), "unsigned index 254", severity="warning", target="gfx900")
        self.clean(body.format(2), target="gfx900")

    def test_an_odd_seed_puts_a_negative_index_out_of_range(self):
        for options, expected in [([], 0x22), (["--perturb=1"], 0x11)]:
            text = self.text("eval", "v_movrels_b32 v4, v3", "m0=0xffffffff", "v0=0x11", "v2=0x22", *options)
            self.assertIn(f"v4 = {expected:#010x}", text)


class GlobalIsel(DiffCase):
    def test_a_constant_folded_into_the_register_is_not_convicted(self):
        source = """define float @f(<32 x float> %v, i32 inreg %i) {
          %k = add i32 %i, 3
          %r = extractelement <32 x float> %v, i32 %k
          ret float %r
        }"""
        [function] = self.diff(self.write("f.ll", source), "--target=gfx1100", "--llc-arg=-global-isel")
        self.assertEqual(function["verdict"], "agrees")


class Buffers(AmdCase):
    def test_an_unwritten_offset_is_reported_though_it_is_out_of_range(self):
        body = f"{RAW_BUFFER}; v_or_b32 v5, 0x80000000, {{}}; buffer_store_dword v0, v5, s[8:11], 0 offen"
        self.reports("uninit", body.format("v9"), "address", "--check=uninit")
        self.clean(body.format("v1"), "--check=uninit")

    def test_a_distance_does_not_wrap_back_into_the_buffer(self):
        start = "s_mov_b32 s8, s2; s_or_b32 s9, s3, {:#x}; s_mov_b32 s10, -1; s_mov_b32 s11, {:#x}; v_mov_b32 v5, {}"
        swizzled, strided = start.format(1 << 31, 0xE0_0000, 1 << 26), start.format(1024 << 16, 0x2_7000, 1 << 22)
        for body, mode, cause in [(swizzled, "offen", "4 GiB or more"), (strided, "idxen", "writes 4 bytes at")]:
            for engine in ["--engine=interpret", "--engine=jit"]:
                self.findings(
                    f"{body}; buffer_store_dword v0, v5, s[8:11], 0 {mode}", engine, target="gfx900", status=3
                )
                self.assertIn(cause, self.result["message"])

    def test_an_unwritten_size_is_reported(self):
        body = RAW_BUFFER.replace("128", "s20") + "; buffer_store_dword v0, v1, s[8:11], 0 offen"
        self.reports("uninit", body, "address", "--check=uninit")
