"""What must still hold once code is compiled, and when that happens."""

import unittest

import numpy as np
from amd_kernel import AmdCase
from harness import buffer, simd_sets

PRELUDE = """kernel void k(global float* out, global const float* in, uint n) {
  uint i = get_global_id(0);"""
TARGETS = ["gfx1100", "gfx900", "sm_80"]


@unittest.skipUnless(len(simd_sets()) > 1, "the JIT needs AVX2")
class Tiering(AmdCase):
    def keys(self, body, values, n=0):
        np.save(self.folder / "in.npy", np.asarray(values, np.float32))
        arguments = [buffer("out", "f32", count=len(values)), buffer("in", "f32", file="in.npy")]
        arguments.append({"type": "u32", "value": n})
        return {
            "code": self.write("k.cl", f"{PRELUDE}{body}}}"),
            "grid": [len(values) // 64],
            "block": [64],
            "args": arguments,
        }

    def test_a_fault_names_the_same_instruction_and_lane(self):
        for target in TARGETS:
            for body in ["out[i] = in[i + n];", "out[i + n] = in[i];", "out[i] = in[i == 4000 ? 9999 : i];"]:
                result = self.on_both_engines(status=3, target=target, **self.keys(body, np.ones(4096), n=5))
                self.assertIn("lane", result["message"])
                self.assertGreater(result["compiled_instructions"], 0)

    def test_assumptions_that_stop_holding(self):
        """The first workgroups have ordinary values and contiguous addresses, and the rest have not."""
        values = np.where(np.arange(1 << 17) % 5 + (np.arange(1 << 17) < 2048), 1.5, np.nan)
        body = "float x = 0; for (uint j = 0; j < n; ++j) x = x * 0.5f + in[i < 2048 ? i + j : (i * 3 ^ j) % 131072]; out[i] = x;"
        for target in TARGETS:
            result = self.on_both_engines(target=target, **self.keys(body, values, n=200))
            self.assertGreater(result["compiled_instructions"], 0.8 * result["counters"]["wave_instructions"])

    def test_budgets_and_endless_loops(self):
        keys = self.keys("float x = in[i]; while (n) x = x * 0.5f + 1; out[i] = x;", np.ones(128), n=1)
        self.assertIn("budget", self.on_both_engines("--max-instructions=500000", status=3, **keys)["message"])
        self.launch("--engine=jit", status=3, says=["deadlock"], **keys)

    def test_a_missing_wait_is_counted_each_time(self):
        body = """s_mov_b32 s5, 0; again:; global_load_b32 v2, v1, s[2:3]; s_bitcmp0_b32 s5, 8; s_cbranch_scc0 use
            s_waitcnt vmcnt(0); use:; v_mov_b32 v3, v2; s_add_u32 s5, s5, 1; s_cmp_lt_u32 s5, 999; s_cbranch_scc1 again"""
        found = [self.findings(body, f"--engine={engine}", groups=9, status=3) for engine in ["interpret", "jit"]]
        self.assertEqual(*found)
        self.assertGreater(self.result["compiled_instructions"], 0)

    def test_auto_compiles_only_what_repays_it(self):
        body = "float x = in[i]; for (uint j = 0; j < n; ++j) x = x * x * 0.25f + 0.5f; out[i] = x;"
        for n, compiles in [(100, False), (100_000, True)]:
            result = self.launch("--threads=2", **self.keys(body, np.ones(4096), n))
            self.assertEqual(result["compiled_instructions"] > 0, compiles)

    def test_short_launches_add_up_and_may_change_their_buffers(self):
        keys = self.keys("float x = in[i]; for (uint j = 0; j < n; ++j) x += 1; out[i] = x;", np.zeros(4096), 1000)
        *buffers, n = keys.pop("args")
        turns = [{"args": [{"buffer": a}, {"buffer": b}, n]} for a, b in [("out", "in"), ("in", "out")] * 100]
        expect = {"in": {"count": 4096, "fill": 200_000}}
        result = self.launch("--threads=1", buffers=buffers, launches=turns, expect=expect, **keys)
        self.assertGreater(result["compiled_instructions"], 0.4 * result["counters"]["wave_instructions"])

    def test_code_outlives_the_values_of_a_launch(self):
        keys = self.keys("float x = in[i]; for (uint j = 0; j < n; ++j) x += 1; out[i] = x;", np.zeros(4096), 1000)
        *buffers, n = keys.pop("args")
        arguments = [{"buffer": "out"}, {"buffer": "in"}, n]
        shapes = [{"grid": [64 - turn % 2], "block": [64 >> turn % 3], "shared_bytes": 16 * turn} for turn in range(30)]
        for target in TARGETS:
            launches = [{"args": arguments, **shape} for shape in shapes]
            result = self.launch(
                "--threads=1", "--engine=jit", target=target, buffers=buffers, launches=launches, **keys
            )
            self.assertIn(result["compilations"], [1, 2])
            self.assertGreater(result["compiled_instructions"], 0.8 * result["counters"]["wave_instructions"])


if __name__ == "__main__":
    unittest.main()
