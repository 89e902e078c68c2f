"""Results that do not depend on the host's threads, and runs that always end."""

import signal
import subprocess
import time
import unittest

import numpy as np
from harness import KERNELS, LANEWISE, Case, buffer

CODE = KERNELS / "cooperating.hip"
ENDLESS = "again:\ns_add_u32 s0, s0, 1\ns_addc_u32 s1, s1, 0\ns_cbranch_scc0 again"


class Scheduling(Case):
    def everywhere(self, **keys):
        for target in ["gfx1100", "gfx900"]:
            counters = [self.launch(f"--threads={n}", code=CODE, target=target, **keys)["counters"] for n in (1, 2, 7)]
            self.assertEqual(counters, [counters[0]] * 3)

    def test_atomic_instructions_go_in_order(self):
        self.check_float_sum("-munsafe-fp-atomics")

    def test_compare_and_swap_loops_go_in_order(self):
        self.check_float_sum()

    def check_float_sum(self, *flags):
        x = np.random.default_rng(1).normal(size=200 * 32).astype(np.float32)
        np.save(self.folder / "x.npy", x)
        self.everywhere(
            kernel="float_sum",
            grid=[200],
            block=[32],
            flags=["-mllvm", "-amdgpu-atomic-optimizer-strategy=None", *flags],
            args=[
                buffer("x", "f32", file="x.npy"),
                buffer("total", "f32", count=1),
                buffer("counter", count=1),
                buffer("tickets", count=x.size),
            ],
            expect={"total": {"values": [float(np.cumsum(x)[-1])]}, "tickets": {"range": {"start": 0}}},
        )

    def test_the_highest_workgroup_wins_among_atomic_stores(self):
        """Even workgroups work first, so on several threads the odd one after each would store before it."""
        source = """extern "C" __global__ void k(unsigned* out, const unsigned* table) {{
          const unsigned g = blockIdx.x + blockIdx.y * 16, t = threadIdx.x;
          for (unsigned i = 0; i < (g % 2 ? 0 : 20000); ++i) asm volatile("");
          __atomic_store_n(&{}, g, __ATOMIC_RELAXED); }}"""
        table = np.arange(64) // 2
        for place, element in [
            ("out[g / 2]", lambda g, t: g // 2),
            ("out[table[g] * 32 + t]", lambda g, t: g // 2 * 32 + t),
            ("out[t]", lambda g, t: t),
            ("out[blockIdx.y * 32 + t]", lambda g, t: g // 16 * 32 + t),
        ]:
            wanted = [0] * 2048
            for g, t in np.ndindex(64, 32):
                wanted[element(g, t)] = g
            keys = {
                "code": self.write("k.cu", source.format(place)),
                "grid": [16, 4],
                "block": [32],
                "args": [buffer("out", count=len(wanted)), buffer("table", values=table.tolist())],
                "expect": {"out": {"values": wanted}},
            }
            for target, engine in [("gfx1100", "interpret"), ("gfx1100", "jit"), ("gfx900", "auto"), ("sm_80", "auto")]:
                with self.subTest(place, target=target, engine=engine):
                    self.launch("--threads=4", f"--engine={engine}", target=target, **keys)

    def test_logged_stores_keep_their_own_order(self):
        """Each work-item stores to a place of its own many times, in two widths, which fills the logs."""
        source = """extern "C" __global__ void k(unsigned* out, const unsigned* table, unsigned rounds) {
          unsigned* own = &out[table[blockIdx.x] * 64 + threadIdx.x];
          for (unsigned i = 1; i <= rounds; ++i) {
            *own += 256; asm volatile("" ::: "memory");
            *(char*)own = 7; asm volatile("" ::: "memory");
          } }"""
        for rounds in [3, 3000]:
            arguments = [buffer("out", count=512), buffer("table", values=[*range(8)][::-1]), buffer("n", value=rounds)]
            keys = {
                "grid": [8],
                "block": [64],
                "args": arguments,
                "expect": {"out": {"values": [256 * rounds + 7] * 512}},
            }
            self.launch("--threads=3", code=self.write("k.cu", source), target="gfx1100", **keys)

    def test_lock(self):
        self.everywhere(
            kernel="locked",
            grid=[100],
            block=[128],
            args=[buffer("lock", count=1), buffer("total", count=1)],
            expect={"total": {"values": [9900]}},
        )

    def barrier(self, awaited):
        arguments = [
            buffer("arrived", count=1),
            buffer("awaited", value=awaited),
            buffer("before", count=48),
            buffer("after", count=48),
        ]
        return {"kernel": "grid_barrier", "grid": [48], "block": [128], "args": arguments}

    def test_grid_barrier(self):
        self.everywhere(**self.barrier(48), expect={"after": {"values": [*range(1, 48), 0]}})

    def test_a_barrier_that_cannot_fill_is_a_deadlock(self):
        self.launch(code=CODE, **self.barrier(49), status=3, says=["deadlock", "grid_barrier+0x"])

    def test_waves_of_a_workgroup_take_turns(self):
        self.everywhere(
            kernel="shared_flag", block=[256], args=[buffer("out", count=1)], expect={"out": {"values": [7]}}
        )

    def test_a_loop_that_changes_nothing(self):
        self.launch(code=self.assembly("again: s_branch again"), status=3, says=["deadlock"])

    def test_budget(self):
        self.launch("--max-instructions=100000", code=self.assembly(ENDLESS), status=3, says=["budget", "k+0x"])
        code = self.assembly("s_nop 0")
        self.launch("--max-instructions=20", code=code, grid=[10])
        self.launch("--max-instructions=19", code=code, grid=[10], status=3)

    def test_ctrl_c_says_where_the_kernel_was(self):
        self.tool(
            "llvm-mc-22",
            "-triple=amdgcn-amd-amdhsa",
            "-mcpu=gfx1100",
            "-filetype=obj",
            self.assembly(ENDLESS),
            "-o",
            "k.o",
        )
        with subprocess.Popen(
            [LANEWISE, "run", self.launch_file(code="k.o", grid=[4])],
            stderr=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            self.assertRegex(process.communicate(timeout=60)[1], r"(?s)interrupted.*k\+0x|k\+0x.*interrupted")
        self.assertEqual(process.returncode, 3)

    def test_lds_ends_at_the_allocation_rounded_up(self):
        source = "kernel void k(global uint* x) { volatile local uint* p = (local uint*)x[0]; *p = 7; x[0] = *p; }"
        for target, end in [("gfx1100", 1024), ("gfx900", 512)]:
            for address, read in [(end - 4, 7), (end, 0)]:
                self.launch(
                    code=self.write("k.cl", source),
                    target=target,
                    shared_bytes=4,
                    args=[buffer("x", values=[address])],
                    expect={"x": {"values": [read]}},
                )

    def test_faults_name_the_instruction(self):
        for body, status, words in [
            ("v_mov_b32 v1, 0\nglobal_load_b32 v0, v[0:1], off", 3, ["k+0x4", "global_load_b32"]),
            (".long 0xbfff0000", 3, ["k+0x0", "illegal"]),
            ("v_mov_b32 v1, 2\nds_add_u32 v1, v0", 3, ["atomic", "multiple of 4"]),
            ("s_trap 2", 3, ["trap"]),
            ("image_load v0, v0, s[0:7] dmask:1 dim:SQ_RSRC_IMG_1D", 4, ["image_load"]),
        ]:
            with self.subTest(body):
                self.launch(code=self.assembly(body), status=status, says=words)
        self.launch(code=self.assembly("s_branch over\n.long 0xbfff0000\nover:"))


if __name__ == "__main__":
    unittest.main()
