"""Listings, pages, traces and the comparison of dumps."""

import csv
import html
import json
import unittest

from amd_kernel import AmdCase
from harness import ROOT, buffer
from kernel import PtxCase, module

FIRST_DUMPS = {
    "old.json": '{"version":1,"counters":{"waves":1,"wave_instructions":7,"lane_instructions":224},"fidelity":[]}',
    "old.csv": "\ufeffcounter,value\r\nversion,1\r\nwaves,1\r\n\r\nwave_instructions,7\r\nlane_instructions,224\r\n",
}


class Outputs(AmdCase, PtxCase):
    def read(self, name):
        return (self.folder / name).read_text()

    def trace(self, run, body, *options, **keys):
        run(body, "--trace=trace.jsonl", *options, **keys)
        return [json.loads(line) for line in self.read("trace.jsonl").splitlines()]

    def test_compare(self):
        for suffix in ["json", "csv"]:
            self.findings("s_nop 0", f"--counters=a.{suffix}")
            self.findings("s_nop 0; v_mov_b32 v2, 0", f"--counters=b.{suffix}")
        self.assertEqual(self.lanewise("compare", "a.json", "a.csv")["changes"], [])
        changes = self.lanewise("compare", "a.csv", "b.json", status=1)["changes"]
        self.assertIn({"counter": "wave_instructions", "before": 7, "after": 8, "fails": True}, changes)
        self.assertIn({"counter": "0:k/opcode.v_mov_b32", "before": 0, "after": 1, "fails": True}, changes)
        for threshold, status in [("wave_instructions=15%", 0), ("wave_instructions=14", 1), ("global.*=0", 0)]:
            self.lanewise("compare", "a.json", "b.json", "--threshold", threshold, status=status)
        self.lanewise("compare", "b.json", "a.json", "--threshold=0")
        for threshold in ["wave_instruction=1", "waves=", "waves=-1"]:
            self.lanewise("compare", "a.json", "b.json", "--threshold", threshold, status=2, says=["--threshold"])
        for name, text in FIRST_DUMPS.items():
            self.lanewise("compare", self.write(name, text), "a.json", says=["0 counters changed"])
        bad = [("x.json", "[]", "no counter dump"), ("x.csv", "counter,value\nwaves,many", "line 2")]
        for name, text, words in [*bad, ("x.json", FIRST_DUMPS["old.json"].replace(":1,", ":9,"), "version 9")]:
            self.lanewise("compare", self.write(name, text), "a.json", status=2, says=[name, words])

    def test_a_kernels_name_stays_text(self):
        name = "=1+1,<script>&lt"
        self.write("k.ll", f'define amdgpu_kernel void @"{name}"() {{ ret void }}')
        self.tool("llc-22", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-filetype=obj", "k.ll", "-o", "k.o")
        self.launch("--html=page.html", "--counters=counts.csv", code="k.o")
        self.assertNotIn("<script", self.read("page.html"))
        self.assertIn(f"<h1>{name}</h1>", html.unescape(self.read("page.html")))
        self.assertIn([f"0:{name}/waves", "1"], csv.reader(self.read("counts.csv").splitlines()))

    def test_source_lines(self):
        text = self.text("run", ROOT / "examples/saxpy.yaml", "--flag=-g", "--annotate=listing.txt", "--profile")
        self.assertIn("f32 FLOPs: 8\n", text)
        self.assertRegex(self.read("listing.txt"), r"1 +12% +saxpy\+0x\w+: v_fma(.|\n)*by source line:\n.*saxpy.cl:\d")

    def test_timeline(self):
        self.findings("s_barrier", "--timeline=waves.json", threads=64)
        events = [event for event in json.loads(self.read("waves.json"))["traceEvents"] if event["ph"] == "X"]
        waves = {event["tid"]: event for event in events if event["name"].startswith("workgroup")}
        self.assertEqual(sorted(wave["name"] for wave in waves.values()), [f"workgroup 0, wave {n}" for n in "01"])
        self.assertIn("shared_or_constant", [event["name"] for event in events])
        for event in events:
            wave = waves[event["tid"]]
            self.assertLessEqual(wave["ts"], event["ts"])
            self.assertLessEqual(event["ts"] + event["dur"], wave["ts"] + wave["dur"])

    def test_trace(self):
        filters = ["--workgroup=2", "--wave=1", "--lane=3"]
        body = "v_add_nc_u32 v0, s4, v0"
        entries = self.trace(self.findings, body, *filters, threads=64, groups=4)
        self.assertEqual(len(entries), 7)
        self.assertEqual(entries[5]["reads"], {"s4": "0x00000002", "v0": ["0x00000023"]})
        self.assertEqual(entries[5]["writes"], {"v0": ["0x00000025"]})
        self.assertEqual(len(self.trace(self.findings, body, "--range=0-4", threads=64, groups=4)), 16)
        [entry] = self.trace(self.results, "add.u32 r, id, 1;", *filters, "--range=9-9", threads=64, groups=4)
        self.assertEqual((entry["reads"], entry["writes"]), ({"id": ["0x000000a3"]}, {"r": ["0x000000a4"]}))

    def test_a_trace_outlives_a_fault(self):
        self.findings("v_mov_b32 v9, 7; s_trap 2", "--trace=trace.txt", "--counters=counts.json", status=3)
        self.assertIn("wrote v9 = 0x00000007", self.read("trace.txt"))
        self.assertFalse((self.folder / "counts.json").exists())

    def test_stop(self):
        says = ["line 9", "id = 0x00000025"]
        self.run_text(module("mov.u32 r, 1;"), "--stop-at=99", status=2, says=["reached"])
        self.results("mov.u32 r, 1;", "--stop-at=9", "--workgroup=1", "--lane=5", groups=2, status=3, says=says)

    def test_bad_options(self):
        for options in [["--lane=1"], ["--trace=t", "--range=9-1"], ["--model", "--instructions-only"]]:
            self.launch(
                *options, code=self.write("k.ptx", module("")), args=[buffer("out", count=32)], status=2, says=["--"]
            )
        self.assertFalse((self.folder / "t").exists())


if __name__ == "__main__":
    unittest.main()
