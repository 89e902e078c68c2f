"""What a launch file can say, and what happens when it is wrong."""

import hashlib
import unittest

import numpy as np
from harness import Case, buffer

SOURCE = """
kernel void copy(global const uchar* from, global uchar* to) { to[get_global_id(0)] = from[get_global_id(0)]; }
kernel void twice(global uint* x) { x[get_global_id(0)] *= 2; }
kernel void mixed(float4 v, local float* tile, global float* absent, global float* out) {
  tile[get_local_id(0)] = v[get_local_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_local_id(0)] = absent ? -1 : tile[3 - get_local_id(0)];
}
"""
GOOD = "code: k.cl\nkernel: twice\ngrid: [1]\nblock: [2]\nargs:\n  - {name: x, type: u32, values: [1, 2]}\n"


class LaunchFiles(Case):
    def setUp(self):
        super().setUp()
        self.write("k.cl", SOURCE)

    def copy(self, kind, given, expected, count, **keys):
        size = count * int(kind.lstrip("biuf")) // 8
        arguments = [buffer("from", kind, **given), buffer("to", kind, count=count)]
        return self.launch(code="k.cl", kernel="copy", block=[size], args=arguments, expect={"to": expected}, **keys)

    def test_numbers_are_rounded_once(self):
        for kind, text, bits in [
            (
                "f16",
                ["1.00048828125000000001", "65519", "-0.0", "0x1p-24", "0x7c01"],
                [0x3C01, 0x7BFF, 0x8000, 1, 0x7C01],
            ),
            ("bf16", ["1", "-inf", "1.00390625", "1.01171875"], [0x3F80, 0xFF80, 0x3F80, 0x3F82]),
            ("f32", ["1.00000005960464477539062500001", "nan", "1e-45"], [0x3F800001, 0x7FC00000, 1]),
            ("i8", ["-128", "127"], [0x80, 0x7F]),
            ("u64", ["18446744073709551615"], [2**64 - 1]),
        ]:
            with self.subTest(kind):
                digest = hashlib.sha256(np.array(bits, f"<u{int(kind.lstrip('biuf')) // 8}")).hexdigest()
                self.copy(kind, {"values": text}, {"sha256": digest}, len(bits))

    def test_npy_files_are_read_in_c_order_and_saved(self):
        values = np.arange(6, dtype=np.int16).reshape(2, 3)
        for array in [values, np.asfortranarray(values), values.astype(">i2")]:
            np.save(self.folder / "x.npy", array)
            self.copy("i16", {"file": "x.npy"}, {"range": {"start": 0}}, 6, save={"from": "out.npy"})
            np.testing.assert_array_equal(np.load(self.folder / "out.npy"), values)
        self.copy("u16", {"file": "x.npy"}, {"fill": 0}, 6, status=2, says=["x.npy"])

    def test_random_data_is_seeded_and_in_range(self):
        data = {"random": {"seed": 5, "min": -3, "max": 3}}
        self.copy("i32", {"count": 64, **data}, data, 64, save={"to": "out.npy"})
        self.assertEqual(set(np.load(self.folder / "out.npy")), set(range(-3, 4)))

    def test_tolerances(self):
        given = {"values": [1, "nan"]}
        near = {"values": ["0x3f800002", "0x7fc00001"]}
        self.copy("f32", given, near, 2, status=1, says=["0x3f800002", "2 ulp"])
        self.copy("f32", given, {**near, "ulp": 1}, 2, status=1)
        self.copy("f32", given, {**near, "ulp": 2}, 2)
        self.copy("f32", given, {**near, "rtol": 1e-6, "atol": 0}, 2)
        self.copy("f32", given, {**near, "rtol": 1e-8, "atol": 0}, 2, status=1)

    def test_vectors_local_memory_and_pointers(self):
        arguments = [
            {"type": "f32", "value": [1, 2, 3, 4]},
            {"type": "f32", "local": 4},
            {"buffer": None},
            {"buffer": "out", "offset": 1},
        ]
        self.launch(
            code="k.cl",
            kernel="mixed",
            block=[4],
            buffers=[buffer("out", "f32", count=5)],
            args=arguments,
            expect={"out": {"values": [0, 4, 3, 2, 1]}},
        )

    def test_launches_share_buffers_and_changes_are_printed(self):
        launches = [{"block": [size], "args": [{"buffer": "x"}]} for size in (3, 1)]
        path = self.launch_file(
            code="k.cl",
            kernel="twice",
            buffers=[buffer("x", values=[100, 20, 3]), buffer("idle", count=1)],
            launches=launches,
        )
        printed = self.text("run", path)
        self.assertRegex(printed, r"400\D+40\D+6")
        self.assertNotIn("idle", printed)

    def test_files_as_people_save_them(self):
        text = GOOD + "expect:\n  x: {values: [2, 4]}\n"
        for content in [
            text.replace("\n", "\r\n\r\n").encode(),
            text.encode("utf-8-sig"),
            text.replace("\n", "\r").encode(),
            text.encode("utf-16"),
            text.replace("u32", "U32").encode(),
        ]:
            self.lanewise("run", self.write("launch.yaml", content))

    def test_mistakes_name_their_place(self):
        for old, new, words in [
            ("grid", "gird", ["launch.yaml:3", "grid"]),
            ("[1]", "[0]", ["launch.yaml:3"]),
            ("[2]", "[2000]", ["launch.yaml", "at most 256"]),
            ("u32", "u33", ["launch.yaml:6", "u33"]),
            ("[1, 2]", "[1, -2]", ["launch.yaml:6", "-2"]),
            ("[1, 2]", "[1, 2.5]", ["launch.yaml:6", "2.5"]),
            ("[1, 2]}", "[1, 2", ["launch.yaml:"]),
            ("values: [1, 2]", "file: none.npy", ["launch.yaml:6", "none.npy"]),
            ("values: [1, 2]", "value: 1", ["launch.yaml:6"]),
            ("values: [1, 2]", "count: 99999999999999", ["launch.yaml:6"]),
            ("twice", "twise", ["twice"]),
            ("twice", "copy", ["2 arguments"]),
            ("grid", "block: [1]\ngrid", ["launch.yaml:5", "block"]),
            ("grid", "shared_bytes: 70000\ngrid", ["70000"]),
            ("grid", "expect: {y: {fill: 0}}\ngrid", ["launch.yaml:3", "'y'"]),
            ("grid", "expect: {x: {values: [1]}}\ngrid", ["launch.yaml:3", "2 elements"]),
            ("grid", "save: {x: no/such/folder.npy}\ngrid", ["launch.yaml:3"]),
            ("grid", "version: 2\ngrid", ["version 1"]),
            (GOOD, "", ["launch.yaml"]),
            (GOOD, "[" * 100_000, ["launch.yaml"]),
            (GOOD, "args: &a [*a]", ["launch.yaml"]),
        ]:
            with self.subTest(new[:40]):
                self.lanewise("run", self.write("launch.yaml", GOOD.replace(old, new)), status=2, says=words)

    def test_saving_happens_on_a_mismatch_and_never_after_a_fault(self):
        keys = {"code": "k.cl", "kernel": "twice", "args": [buffer("x", values=[1])], "save": {"x": "kept.bin"}}
        kept = self.write("kept.bin", "earlier")
        self.launch(block=[2], **keys, status=3, says=["lane 1", "x+4"])
        self.assertEqual(kept.read_text(), "earlier")
        self.launch(expect={"x": {"fill": 0}}, **keys, status=1)
        self.assertEqual(kept.read_bytes(), b"\2\0\0\0")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"k.cl", "kept.bin", "launch.yaml"})

    def test_a_wrapped_index_never_reaches_the_next_buffer(self):
        for kind in ["uchar", "short", "float", "double", "float4", "float8", "float16", "double16", "Odd"]:
            source = f"""typedef struct {{ char bytes[24]; }} Odd;
                kernel void k(global uchar* a, global uchar* b, global uchar* c, uint i) {{
                  (({kind} global*)b + 4)[i - 1] = *({kind} global*)a; }}"""
            arguments = [*(buffer(name, "u8", count=4096) for name in "abc"), buffer("i", value=0)]
            self.launch(code=self.write("k.cl", source), args=arguments, status=3, says=["writes"])


if __name__ == "__main__":
    unittest.main()
