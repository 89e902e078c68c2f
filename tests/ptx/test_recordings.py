"""Replays what scripts/record-nvidia has recorded, and tries the recorder with lanewise in the place of a card."""

import itertools
import unittest

import numpy as np
from harness import LANEWISE, ROOT, Case, need
from nvidia import cases, recording, sweeps
from nvidia.runners import Simulator

RECORDED = sorted((ROOT / "tests/ptx/recorded").glob("*.zip"))


class OneBitOff(Simulator):
    def run(self, *arguments):
        words = super().run(*arguments)
        words[0] ^= np.uint64(1)
        return words


class Recordings(Case):
    @unittest.skipUnless(RECORDED, "nothing has been recorded")
    def test_lanewise_gives_what_the_cards_gave(self):
        for path in RECORDED:
            self.assertEqual(list(recording.differences(Simulator(LANEWISE, recording.target_of(path)), path)), [])

    def test_a_replay_finds_a_difference(self):
        path, simulator = self.folder / "trial.zip", Simulator(LANEWISE, 80)
        self.assertEqual(recording.record(simulator, itertools.islice(cases.all_cases(80), 2), False, path), [])
        self.assertEqual(list(recording.differences(simulator, path)), [])
        self.assertEqual(len(list(recording.differences(OneBitOff(LANEWISE, 80), path))), 2)

    def test_a_hash_is_of_the_whole_binade(self):
        simulator, spelling = Simulator(LANEWISE, 80), "sqrt.approx.f32"
        mixed = (
            sweeps.sweep(simulator, spelling, 1).astype(np.uint64) << 32 | np.arange(2**23, 2**24, dtype=np.uint64)
        ) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> 32
        self.assertEqual(sweeps.hashes(simulator, spelling, 2)[1], int((mixed * mixed + mixed).sum()))

    def test_every_case_runs_and_passes_ptxas(self):
        kernels = [case.ptx(90) for case in cases.all_cases(90)]
        kernels += [
            make(spelling) for spelling, _ in sweeps.functions() for make in (sweeps.binade_ptx, sweeps.hash_ptx)
        ]
        bodies = (text[text.index(".visible") :].replace("run(", f"run{i}(") for i, text in enumerate(kernels))
        code = self.write("all.ptx", ".version 8.8\n.target sm_90\n.address_size 64\n" + "".join(bodies))
        arguments = [{"name": "a", "type": "u64", "count": 4096}, {"name": "b", "type": "u64", "count": 32768}]
        launches = [
            {
                "kernel": f"run{i}",
                "grid": [1],
                "block": [32],
                "args": arguments if i == 0 else [{"buffer": "a"}, {"buffer": "b"}],
            }
            for i in range(len(kernels))
        ]
        self.lanewise("run", self.write("all.yaml", repr({"code": "all.ptx", "launches": launches})))
        self.tool(need("ptxas"), "-arch=sm_90", code, "-o", "all.cubin")


if __name__ == "__main__":
    unittest.main()
