"""Data in files and generated data: read as it was meant, or refused with the cause."""

import gzip
import resource
import subprocess

import numpy as np
from harness import LANEWISE, Case, buffer

NOTHING = ".version 7.8\n.target sm_80\n.address_size 64\n.entry k(.param .u64 p) { ret; }"
NUMBERS = [1.5, -2, 3, 400]


class DataFiles(Case):
    def load(self, kind="f32", values=NUMBERS, status=0, says=(), save=None, **data):
        keys = {"expect": {"x": {"values": values}}} if status == 0 else {}
        self.launch(
            code=self.write("k.ptx", NOTHING),
            args=[buffer("x", kind, **data)],
            save=save,
            status=status,
            says=says,
            **keys,
        )

    def test_tables_as_people_save_them(self):
        for text in [
            "1.5,-2,3,400",
            "1.5\r\n-2\r\n\r\n3\r\n4e2\r\n",
            "\ufeffleft;right\n1.5;-2;\n3;400;\n;;\n",
            'Results\n\n"a, b","c"\n"1.5", "-2"\r"3","400"',
            "# made by numpy\n  1.5  -2\n  3  400\n",
            "1.5\t-2\t3\t0x43c80000\n",
        ]:
            with self.subTest(text):
                self.load(file=self.write("x.CSV", text))

    def test_tables_that_could_mean_something_else(self):
        for text, words in [
            ("1,5;2,5\n", ["line 1", "1,5"]),
            ("1,5\n2,5\n", ["count: 4"]),
            (",x\n0,1.5\n", ["index"]),
            ("1.5,2\n3\n", ["line 2"]),
            ("1.5,,3\n", ["empty"]),
            ("1.5\nn/a\n", ["line 2", "n/a"]),
            ("#DIV/0!\n1.5\n", ["line 1", "#DIV/0!"]),
            ("1e39\n", ["too large"]),
            ("only words\n", ["format: raw"]),
            ("1.5\n".encode("utf-16"), ["UTF-8"]),
        ]:
            with self.subTest(text):
                self.load(file=self.write("x.csv", text), status=2, says=["x.csv", *words])
        self.load(file=self.write("x.csv", "1,5\n2,5\n"), count=4, values=[1, 5, 2, 5])
        self.load("u8", file=self.write("x.csv", "256\n"), status=2, says=["256"])

    def test_only_raw_bytes_are_taken_for_them(self):
        array = np.array(NUMBERS, "f4")
        np.savez(self.folder / "x.npz", array)
        for name, content, words in [
            ("x.npz", (self.folder / "x.npz").read_bytes(), "zip"),
            ("x.bin", (self.folder / "x.npz").read_bytes(), "zip"),
            ("x.dat", gzip.compress(array.tobytes()), "gzip"),
            ("x.json", "[1, 2.5]", "JSON"),
            ("x.bin", "1.5 2.5\n", "text"),
            ("x.dat", "1.5 2.5".encode("utf-16"), "text"),
            ("x", "some words!!", "text"),
        ]:
            with self.subTest(name):
                self.load(file=self.write(name, content), status=2, says=[name, words])
        self.load(file=self.write("x.bin", array.tobytes()))
        self.load("bf16", file=self.write("x.bin", " A A"), values=[10, 10])
        self.load("u8", file=self.write("x.txt", "ab"), format="raw", values=[97, 98])
        self.load(file=self.write("x.dat", "1.5 -2 3 400"), format="text")

    def test_a_saved_table_has_every_bit(self):
        values = ["0x7fc00001", "-0.0", "0x1p-149", "0.1", "-inf", "3"]
        self.load(values=values, save={"x": "out.csv"}, count=6, **{"file": self.write("x.txt", "\n".join(values))})
        self.assertEqual(
            (self.folder / "out.csv").read_text().split(), ["0x7fc00001", "-0.0", "1e-45", "0.1", "-inf", "3.0"]
        )
        self.load(count=1, save={"x": "out.npz"}, status=2, says=["zip"])

    def test_no_generated_value_wraps(self):
        self.load("u8", count=3, range={"start": 253}, values=[253, 254, 255])
        self.load("i8", count=3, range={"start": 127, "step": -127}, values=[127, 0, -127])
        for kind, count, progression in [
            ("u8", 257, {}),
            ("u32", 2, {"step": -1}),
            ("i64", 5, {"step": 2**62}),
            ("f16", 70000, {}),
        ]:
            self.load(kind, count=count, range=progression, status=2, says=["leave the range", kind])

    def test_merge_keys(self):
        self.write("k.ptx", NOTHING)
        text = (
            "code: k.ptx\nlaunches:\n- &a {grid: [2], block: [32], args: [{buffer: null}]}\n- {BLOCK: [64], <<: *a}\n"
        )
        self.assertEqual(self.lanewise("run", self.write("l.yaml", text))["counters"]["waves"], 6)
        self.lanewise("run", self.write("l.yaml", text.replace("*a", "3")), status=2, says=["l.yaml:4", "<<"])

    def test_more_files_than_descriptors(self):
        self.write("x.bin", bytes(4))
        path = self.launch_file(
            code=self.write("k.ptx", NOTHING),
            args=[{"buffer": None}],
            buffers=[buffer(f"b{index}", file="x.bin") for index in range(100)],
            save={f"b{index}": f"{index}.out" for index in range(100)},
        )
        subprocess.run(
            [LANEWISE, "run", path],
            check=True,
            stdout=subprocess.DEVNULL,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (30, 30)),
        )
        self.assertEqual(len(list(self.folder.glob("*.out"))), 100)

    def test_too_many_values(self):
        self.lanewise("run", self.write("l.yaml", "args: [" + "1," * (2**24 + 1)), status=2, says=[".npy"])
