"""Values that were never written, and the seeds for junk and for the schedule."""

import unittest

from amd_kernel import AmdCase

WAIT = "s_waitcnt vmcnt(0) lgkmcnt(0)"
STORE = "global_store_b32 v1, v2, s[2:3]"


class Unwritten(AmdCase):
    def escapes(self, body, words="reaches global memory"):
        self.reports("uninit", body, words, "--check=all")

    def stays(self, body):
        self.clean(body, "--check=all")

    def test_sources(self):
        for source in ["s_nop 0", "v_mov_b32 v2, s20", "ds_load_b32 v2, v1", "scratch_load_b32 v2, off, off"]:
            self.escapes(f"{source}; {WAIT}; {STORE}")

    def test_sinks(self):
        self.escapes("v_and_b32 v1, 4, v9; global_load_b32 v2, v1, s[2:3]", "an address")
        self.escapes("s_cmp_eq_u32 s20, 5; s_cbranch_scc1 on; on:", "a branch")
        self.escapes("v_cmpx_lt_u32 5, v9", "a branch")

    def test_copies_and_spills_keep_track(self):
        for there, back in [
            ("scratch_store_b32 off, v{}, off", "scratch_load_b32 v2, off, off"),
            ("ds_store_b32 v1, v{}", "ds_load_b32 v2, v1"),
            ("v_readfirstlane_b32 s8, v{}; v_writelane_b32 v8, s8, 3", "v_readlane_b32 s9, v8, 3; v_mov_b32 v2, s9"),
        ]:
            self.stays(f"{there.format(9)}; {back}")
            self.stays(f"{there.format(0)}; {back}; {WAIT}; {STORE}")
            self.escapes(f"{there.format(9)}; {back}; {WAIT}; {STORE}")

    def test_masking_away(self):
        for masking in [
            "v_and_b32 v2, 0, v9",
            "s_mov_b32 vcc_lo, -1; v_cndmask_b32 v2, v9, v0",
            "v_xor_b32 v2, v9, v9",
        ]:
            self.stays(f"{masking}; {STORE}")
        self.escapes(f"v_and_b32 v2, 0x100, v9; {STORE}")

    def test_halves_and_bytes(self):
        half = f"global_load_d16_b16 v2, v1, s[2:3]; {WAIT}"
        self.stays(f"{half}; v_pk_add_f16 v2, v2, v2; global_store_b16 v1, v2, s[2:3]")
        self.escapes(f"{half}; v_pk_add_f16 v2, v2, v2; global_store_d16_hi_b16 v1, v2, s[2:3]")
        byte = "v_lshl_or_b32 v2, v9, 8, 1; v_add_nc_u32 v2, v2, v0"
        self.stays(f"{byte}; global_store_b8 v1, v2, s[2:3]")
        self.escapes(f"{byte}; global_store_b16 v1, v2, s[2:3]")

    def test_lanes(self):
        some = "s_mov_b32 exec_lo, 0xffff; v_mov_b32 v2, 1"
        self.stays(f"{some}; {STORE}")
        self.escapes(f"{some}; s_mov_b32 exec_lo, -1; {STORE}")
        self.assertEqual(self.result["findings"][0]["accesses"][0]["lane"], 16)

    def stored(self, body, *options, **keys):
        self.findings(body, *options, status=0, **keys)
        return tuple(element["bits"] for element in self.result["changed"][0]["first"])

    def test_junk_is_seeded(self):
        for source in ["s_nop 0", "ds_load_b32 v2, v1", "scratch_load_b32 v2, off, off"]:
            first, again, other = (self.stored(f"{source}; {WAIT}; {STORE}", f"--junk-seed={n}") for n in (0, 0, 1))
            self.assertEqual(first, again)
            self.assertNotEqual(first, other)
            self.assertGreater(len(set(first[:32])), 16)

    def test_a_schedule_seed_shuffles_waves_and_workgroups(self):
        ticket = f"v_mov_b32 v3, 0; v_mov_b32 v2, 1; global_atomic_add_u32 v2, v3, v2, s[2:3] offset:2048 glc; {WAIT}"
        body = f"{ticket}; v_lshl_add_u32 v1, s4, 7, v1; {STORE}"
        for shape in [{"threads": 256}, {"groups": 8}]:
            orders = [self.stored(body, f"--schedule-seed={seed}", **shape) for seed in (0, 1, 2, 2)]
            self.assertEqual((len(set(orders)), orders[2]), (3, orders[3]))
            self.assertEqual({tuple(sorted(order)) for order in orders}, {tuple(sorted(orders[0]))})


if __name__ == "__main__":
    unittest.main()
