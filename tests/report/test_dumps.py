"""Counter dumps, as they are written and read back."""

import csv
import json

from harness import Case, buffer


class Dumps(Case):
    def test_counter_dumps(self):
        code = self.assembly("v_mov_b32 v0, 0")
        for name in ["counts.json", "counts.csv"]:
            self.launch("--counters", name, code=code, grid=[3], block=[40])
        self.assertEqual(
            json.loads((self.folder / "counts.json").read_text())["counters"],
            {"waves": 6, "wave_instructions": 12, "lane_instructions": 240},
        )
        self.assertIn(["wave_instructions", "12"], csv.reader((self.folder / "counts.csv").read_text().splitlines()))

    def test_compare_pairs_every_launch_and_reads_resaved_dumps(self):
        code = self.write("k.cl", "kernel void NAME(global uint* x) { x[get_global_id(0) * STRIDE] += 1; }")
        for name, stride in [("a", 1), ("b", 32)]:
            for ending in ["json", "csv"]:
                self.launch(
                    f"--counters={name}.{ending}",
                    flags=[f"-DNAME={name}", f"-DSTRIDE={stride}"],
                    block=[32],
                    code=code,
                    args=[buffer("x", count=1024)],
                )
        self.lanewise("compare", "a.json", "b.json", "--threshold=*=500%", status=1, says=["0:a", "0:b"])
        rows = [line.split(",") for line in (self.folder / "a.csv").read_text().splitlines()]
        for text in [
            "\ufeff" + (self.folder / "a.json").read_text(),
            "\ufeff" + "".join(f"{name};{value};\r\n" for name, value in rows),
            "".join(f'"{name}","{value}"\n' for name, value in rows),
            "".join(f"{name}\t{value}\n" for name, value in rows),
        ]:
            self.assertEqual(self.lanewise("compare", "a.csv", self.write("again", text))["not_compared"], 0)
