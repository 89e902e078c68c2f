"""Parsing, loading, state spaces, and what is refused."""

import os
import re
import shlex
import struct
import subprocess
import unittest

import syntax
from harness import buffer, need
from kernel import PtxCase, module
from nvidia.cases import HINTS
from nvidia.spellings import spellings

VARIABLES = """.global .u32 grid[][3] = {{1, 2, 3}, {(1 << 4) + 010, -1U >> 60}};
.const .f32 halves[3] = {0.5, 0f40000000, -25e-1};
.global .v2 .u16 pair = {7, 0b101};
.global .u64 where[2] = {generic(halves) + 4, grid + 12};
.global .align 8 .u8 bytes[8] = {0xff(grid), 0xff00(grid), 0xff0000(grid), 0xff000000(grid), 0xff00000000(grid),
  0xff0000000000(grid), 0xff000000000000(grid), 0xff00000000000000(grid)};"""


def fatbin(*entries):
    body = b""
    for kind, sm, flags, content in entries:
        content += bytes(8 - len(content) % 8)
        body += struct.pack("<HHIQ12xI8xQ16x", kind, 0x101, 64, len(content), sm, flags) + content
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


class Modules(PtxCase):
    def test_initialisers(self):
        for body, expected in {
            "ld.global.u32 r, [grid+12];": 24,
            "ld.global.u32 r, grid[4];": 15,
            "ld.u32 r, [grid+20];": 0,
            "ld.const.b32 r, [halves+8];": 0xC0200000,
            "ld.global.u32 r, [pair];": 0x50007,
            "ld.global.u64 x, [where]; ld.b32 r, [x];": 0x40000000,
            "ld.global.u64 x, [where+8]; ld.global.b32 r, [x+-4];": 3,
            "ld.global.u64 x, [bytes]; ld.global.b32 r, [x];": 1,
            "cvta.const.u64 x, halves; isspacep.const p, x; isspacep.global q, x; @p mov.u32 r, 1; @q mov.u32 r, 2;": 1,
        }.items():
            self.assertEqual(self.results(body, before=VARIABLES, threads=1), [expected], body)

    def test_a_launch_file_sets_and_reads_variables(self):
        body = "ld.const.u32 a, [scale]; red.global.add.u32 [total], a;"
        keys = {"globals": [buffer("scale", values=[3]), buffer("total")], "expect": {"total": {"values": [101]}}}
        self.results(body, before=".const .u32 scale; .global .u32 total = 5;", **keys)

    def test_scopes_and_vectors(self):
        body = """{ .reg .b32 a; mov.b32 a, 5; bra skip; trap; skip: add.u32 r, r, a; } { bra skip; trap; skip: }
        { .reg .v4 .b32 v; .local .align 16 .b32 four[4]; mov.v4.b32 v, {lane, 20, 300, 4000}; st.local.v4.b32 [four], v;
        ld.local.v2.b32 {b, _}, [four+8]; mov.v2.b32 {v.x, v.y}, {v.y, v.x}; add.u32 r, r, b; sub.u32 b, v.r, v.g; add.u32 r, r, b+1; }"""
        self.assertEqual(self.results(body, threads=2), [326, 325])

    def test_narrow_wide_and_packed_accesses(self):
        start = ".shared .align 16 .b8 m[16]; .reg .b128 w; mov.b64 x, 0x8877665544332211; mov.b128 w, {x, x}; st.shared.b128 [m], w;"
        for body, expected in {
            "ld.shared.s8 y, [m+15]; mov.b64 {_, r}, y;": 0xFFFFFFFF,
            "ld.shared.v4.u8 {h0, h1, h2, h3}, [m+4]; st.shared.v4.u8 [m], {h3, h2, h1, h0}; ld.shared.u32 r, [m];": 0x55667788,
            "ld.shared.v2.s16 {a, r}, [m+12];": 0xFFFF8877,
            "mov.b64 {h0, h1, h2, h3}, x; mov.b32 r, {h3, h0};": 0x22118877,
            "{ .reg .b128 v; mov.b128 v, {out, 9}; atom.shared.cas.b128 w, [m], w, v; ld.shared.u32 r, [m+8]; }": 9,
            "cvta.shared.u64 y, m; sub.u64 y, y, 4; ld.u32 r, [y+8];": 0x88776655,
            "st.global.b64 [out], x; cp.async.cg.shared.global [m], [out], 16, 3; cp.async.wait_all; ld.shared.u32 r, [m];": 0x332211,
            "setp.eq.u32 p, r, 0; mov.u64 y, 4; cp.async.ca.shared.global [m], [y], 4, p; cp.async.wait_all; ld.shared.u32 r, [m];": 0,
        }.items():
            self.assertEqual(self.results(start + body, threads=1), [expected], body)

    def test_accesses_of_256_bits(self):
        before = ".global .align 32 .u32 m[15] = {1, 2, 3, 4, 5, 6, 7, 8, 9};"
        start = ".reg .b32 w<8>; .reg .b64 d<4>; mov.u64 x, m; mad.wide.u32 y, lane, 0, x;"
        eight = "{w0, w1, w2, w3, w4, w5, w6, w7}"
        for body, expected in {
            f"ld.global.v8.b32 {eight}, [x]; mad.lo.u32 r, w7, 10, w3;": 84,
            f"ld.global.nc.L2::evict_last.v8.f32 {eight}, [y]; mad.lo.u32 r, w4, 10, w0;": 51,
            "ld.v4.u64 {y, d1, d2, d3}, [y]; cvt.u32.u64 r, d3;": 7,
            "ld.global.v4.u64 {x, d1, d2, d3}, [x]; cvt.u32.u64 r, d2;": 5,
            "ld.global.v8.b32 {r, _, _, _, _, _, _, _}, [y+32];": 9,
            "st.global.v4.b64 [y], {11, 12, 13, 14}; ld.global.u32 r, [x+24];": 14,
            "st.global.v4.b64 [x], {_, 12, _, 14}; ld.global.v4.b32 {a, w1, b, w3}, [x]; add.u32 r, a, b;": 13,
        }.items():
            self.assertEqual(
                self.results(start + body, before=before, target="sm_100", threads=2), [expected] * 2, body
            )
        self.stops(f"{start} ld.global.v8.b32 {eight}, [x+16];", 3, "misaligned", before=before, target="sm_100")
        self.stops(f"{start} ld.global.v8.b32 {eight}, [x+64];", 3, "60 bytes", before=before, target="sm_100")
        self.stops(
            f"{start} ld.shared.v4.b64 {{d0, d1, d2, d3}}, [x];", 2, "only a global", before=before, target="sm_100"
        )
        self.stops(f"{start} ld.global.v4.b64 {{d0, d1, d2, d3}}, [x];", 2, "sm_100", before=before)

    def test_bad_accesses_fault(self):
        self.stops("ld.global.u32 r, [mine+2];", 3, "line 9: ld.global.u32 r, [mine+2]", "out+2", "misaligned")
        self.stops("ld.global.v2.u32 {a, r}, [out+4];", 3, "misaligned")
        self.stops("ld.global.u32 r, [mine+4];", 3, "lane 31", "out+128")
        self.stops(".shared .b32 m[4]; st.shared.u32 [m+16], r;", 3, "shared+16", "16 bytes")
        self.stops(".local .b32 m[4]; ld.local.u32 r, [m+16];", 3, "scratch+16")
        self.stops("cvta.const.u64 x, m; st.u32 [x], r;", 3, "read-only", before=".const .b32 m;")
        self.stops(".loc 1 12 3\ntrap;", 3, "(k.cu:12)", before='.file 1 "k.cu"')

    def test_errors_give_line_column_and_text(self):
        for body, words in {
            "add.u32 r, r, nothing;": ["line 9, column 15", "'nothing' is not declared", "add.u32 r, r, nothing;"],
            "ad.u32 r, r, r;": ["column 1", "did you mean 'add'"],
            "ADD.u32 r, r, r;": ["did you mean 'add'"],
            "add.ftz.bf16 h0, h0, h0;": ["not a form of add", "add{.rn}(.bf16|.bf16x2)"],
            "neg.ftz.bf16x2 r, r;": ["not a form of neg"],
            "mad24.lo.sat.s32 r, r, r, r;": ["not a form of mad24"],
            "cvt.f16.f32 h0, r;": ["not a form of cvt"],
            "add.u64 x, x, r;": ["r is .b32", ".u64"],
            "add.f32 r, r, 1;": ["not a value of type .f32"],
            "add.u32 r, r;": ["operand 3"],
            "bra nowhere;": ["no label 'nowhere'"],
            "mov.u32 r, 1 / 0;": ["divides by zero"],
            "/* open": ["never ends"],
            "{" * 300: ["nested"],
        }.items():
            self.stops(body, 2, "k.ptx", *words)

    def test_targets_and_versions(self):
        self.stops("neg.f16 h0, h0;", 2, "needs .target sm_53", target="sm_52")
        self.stops("neg.f16 h0, h0;", 2, "needs .version 6.0", target="sm_53", version="5.0")
        self.stops("vote.ballot.b32 r, p;", 2, "without .sync", target="sm_70")
        self.stops("", 2, "sm_90 needs .version 7.8", version="7.0")
        self.stops("", 2, "sm_120 needs .version 8.7", target="sm_120", version="8.6")
        self.run_text(module("", target="sm_90a"), "--target=sm_100", status=2, says=["sm_90a", "cannot run"])
        self.run_text(module("", target="sm_100f"), "--target=sm_120", status=2, says=["sm_100f", "cannot run"])
        self.results("", "--target=sm_103", target="sm_100f")
        self.run_text(module(""), "--target=sm_80", status=2, says=["sm_90", "cannot run"])
        self.run_text(module(""), "--target=gfx1100", status=2, says=["NVIDIA"])
        self.stops("", 2, "limit on sm_80", target="sm_80", shared_bytes=200_000)

    def test_every_target_of_llvm_and_ptxas_runs(self):
        listings = [["llc-22", "-mtriple=nvptx64", "-mcpu=help"], [need("ptxas"), "--help"]]
        text = "".join(subprocess.getoutput(shlex.join(command) + " </dev/null") for command in listings)
        targets = set(re.findall(r"\bsm_\d+[af]?\b", text))
        self.assertLessEqual({"sm_20", "sm_90a", "sm_121f"}, targets)
        for target in targets:
            self.assertEqual(self.results("add.u32 r, id, 3;", target=target, version="9.0", threads=2), [3, 4])

    def test_what_is_not_modelled_stops_only_when_reached(self):
        before = ".global .texref image; .extern .func (.param .b64 p) malloc(.param .b64 n);"
        for target, line, name in [
            ("sm_20", "tex.1d.v4.f32.s32 {a, b, c, r}, [image, {a}];", "tex.1d"),
            ("sm_90a", "wgmma.fence.sync.aligned;", "wgmma.fence"),
            ("sm_90", "ld.shared::cluster.u32 r, [a];", "shared::cluster"),
            ("sm_90", "call (x), malloc, (8);", "malloc"),
            ("sm_100a", "tcgen05.fence::before_thread_sync;", "tcgen05.fence"),
            ("sm_100f", "redux.sync.min.abs.f32 r, r, -1;", "redux.sync.min.abs.f32"),
            ("sm_103a", "cvt.rs.f16x2.f32 r, a, b, c;", "cvt.rs"),
            ("sm_120a", "cvt.rn.satfinite.e2m3x2.f32 h0, a, b;", "e2m3x2"),
            ("sm_120a", "ldmatrix.sync.aligned.m16n16.x1.trans.b8 {a, b}, [x];", "m16n16"),
        ]:
            self.results(f"setp.eq.u32 p, lane, 99; @p {line}", before=before, target=target)
            self.stops(line, 4, name, before=before, target=target)

    def test_what_only_the_outside_would_see_changes_nothing(self):
        body = "mov.u32 r, 5; griddepcontrol.wait; fence.proxy.tensormap::generic.acquire.gpu [out], 128; pmevent 1;"
        self.assertEqual(self.results(body + "griddepcontrol.launch_dependents;", threads=1), [5])

    def test_files_as_people_save_them(self):
        text = module("mov.u32 r, 5; // five")
        expect = {"out": {"values": [5] * 32}}
        self.run_text("\ufeff" + text.replace("\n", "\r\n\r\n") + "\0", expect=expect)
        self.run_text("", "--code", self.write("k.txt", text), expect=expect)

    def test_fatbins_and_cubins(self):
        def ptx(sm, suffix=""):
            return 1, sm, 0x11, module(f"mov.u32 r, {sm};", target=f"sm_{sm}{suffix}").encode()

        cubin = b"\x7fELF" + bytes(14) + b"\xbe\0" + bytes(44)
        both = self.write("k.fatbin", fatbin((2, 80, 0x11, cubin), ptx(90, "a"), ptx(75), ptx(120)))
        self.run_text("", "--code", both, expect={"out": {"values": [90] * 32}})
        for gpu, chosen in {86: 75, 100: 75, 121: 120}.items():
            self.run_text("", "--code", both, f"--target=sm_{gpu}", expect={"out": {"values": [chosen] * 32}})
        newer = self.write("new.fatbin", fatbin(ptx(120), ptx(100)))
        self.run_text("", "--code", newer, expect={"out": {"values": [100] * 32}})
        self.lanewise("info", self.write("k.cubin", cubin), status=4, says=["nvcc -ptx"])
        self.lanewise("info", self.write("z.fatbin", fatbin((1, 80, 0x8011, b"?"))), status=4, says=["--no-compress"])
        self.lanewise("info", self.write("cut.fatbin", both.read_bytes()[:100]), status=2, says=["cut short"])

    def test_info_writes_a_launch_file_that_runs(self):
        code = self.write("k.ptx", module(".shared .b32 m[5]; st.shared.u32 [m], 1;"))
        self.assertEqual(self.lanewise("info", code)["objects"][0]["kernels"][0]["shared_bytes"], 20)
        self.lanewise("run", self.write("k.yaml", self.text("info", code, "--launch")))

    def test_a_function_is_planned_once_for_all_its_kernels(self):
        # Planning it for each kernel would go through 10^8 instructions.
        text = module("", ".func big { .reg .b32 v;" + "add.u32 v, v, 1;\n" * 50_000 + "}")
        text += "".join(f".entry k{i} {{ .reg .pred p; mov.pred p, 0; @p call big; }}\n" for i in range(2000))
        start = os.times().children_user
        code = self.write("k.ptx", text)
        self.assertEqual(len(self.lanewise("info", code)["objects"][0]["kernels"]), 2001)
        self.launch(code=code, launches=[{"kernel": f"k{i}"} for i in range(2000)])
        self.assertLess(os.times().children_user - start, 5)

    def test_the_table_allows_what_ptxas_does(self):
        chosen = [
            each for each in spellings(HINTS) if each.section not in ("Control and synchronisation", "Moves and memory")
        ]
        chosen = [
            each
            for each in chosen
            if each.name not in ("shfl", "vote", "wmma") or {"sync", "aligned"} <= set(each.qualifiers)
        ]
        lines = [f"{each} {syntax.operands(each)};" for each in chosen]
        for sm, version in ((120, 88), (100, 86), (90, 88), (86, 72), (75, 65), (60, 50), (35, 75), (20, 43)):
            allowed = [each.sm <= sm and each.version <= version for each in chosen]
            refused = syntax.refused_by_ptxas(lines, sm, version)
            self.assertEqual([line for i, line in enumerate(lines) if allowed[i] == (i in refused)], [], (sm, version))
            good = [line for i, line in enumerate(lines) if allowed[i]]
            self.lanewise("info", self.write("all.ptx", syntax.module(good, sm, version)))
            for index in list(refused)[::97]:
                self.lanewise("info", self.write("one.ptx", syntax.module([lines[index]], sm, version)), status=2)


if __name__ == "__main__":
    unittest.main()
