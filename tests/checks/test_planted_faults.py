"""Deletes waits, s_nops and barriers from the compiled workloads, one at a time.

With LANEWISE_THOROUGH=1 it tries every one, and lists those that go unreported.
"""

import os
import random
import re
import unittest

import workloads
from harness import Case

THOROUGH = bool(os.environ.get("LANEWISE_THOROUGH"))
GUARD = re.compile(r"\s*(s_waitcnt\s|s_barrier|s_nop|bar\.sync)")


class PlantedFaults(Case):
    def mutants(self, name, target):
        """Each deleted line, with whether that was reported, or None if the launch never gets to it."""
        workload = getattr(workloads.Inputs(large=False, seed=1), name)()
        launch = workloads.write_launch(
            name, workload, workloads.native_runner(name, workload, self.folder)()[1], self.folder
        )
        lines = workloads.compile_kernel(name, self.folder, target, as_text=True).read_text().splitlines()
        ptx = target.startswith("sm_")

        def run(index, replacement):
            code = self.write("mutant.s", "\n".join([*lines[:index], replacement, *lines[index + 1 :]]))
            return self.lanewise("run", launch, "--code", code, "--target", target, "--check=all", status=None)

        self.assertEqual(run(0, lines[0])["findings"], [])
        guards = [index for index, line in enumerate(lines) if GUARD.match(line)]
        for index in guards if THOROUGH else random.Random(name).sample(guards, min(len(guards), 4)):
            result = run(index, "")
            if any(finding["severity"] == "error" for finding in result["findings"]):
                yield index, lines, True
            else:
                yield index, lines, None if run(index, "trap;" if ptx else "s_trap 2")["status"] == "ok" else False

    def test_mutants(self):
        for target in ["gfx1100", "gfx900", "sm_80"]:
            outcomes = []
            for name in workloads.names() if THOROUGH else ["scan", "sgemm", "histogram"]:
                for index, lines, reported in self.mutants(name, target):
                    outcomes.append(reported)
                    if reported is False:
                        print(f"{name} {target} line {index + 1}:", *lines[index - 6 : index + 6], sep="\n")
            print(target, {outcome: outcomes.count(outcome) for outcome in (True, False, None)})


if __name__ == "__main__":
    unittest.main()
