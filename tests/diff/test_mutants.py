"""Changes one instruction of correct code, and sees whether `diff` notices.

A mutant counts as changing behaviour if a search with 30 times the effort and another seed finds that it does.
LANEWISE_THOROUGH=1 tries 20 times as many, and lists those that no search tells from the original.
"""

import collections
import os
import random
import re
import subprocess
import unittest

from diff_case import CORRECT, DiffCase
from harness import LANEWISE

THOROUGH = bool(os.environ.get("LANEWISE_THOROUGH"))
SWAPS = [
    ("add", "sub"), ("min", "max"), ("and", "or"), ("xor", "or"), ("lshr", "ashr"), ("lshl", "lshr"), ("shl", "shr"),
    ("_lt", "_le"), ("_gt", "_ge"), ("_eq", "_ne"), (".lt", ".le"), (".gt", ".ge"), (".eq", ".ne"), ("_lo", "_hi"),
    (".lo", ".hi"), ("i32", "u32"), ("i16", "u16"), ("s32", "u32"), ("s16", "u16"), ("mul", "add"), ("floor", "ceil"),
]  # fmt: skip
REGISTER = re.compile(r"\bv\d+\b|%[a-z]+\d+")


def with_other_opcode(line, rng, _lines):
    opcode = line.split()[0]
    options = [opcode.replace(old, new, 1) for pair in SWAPS for old, new in (pair, pair[::-1]) if old in opcode]
    return line.replace(opcode, rng.choice(options or [opcode]), 1)


def with_other_operand(line, rng, lines):
    found = list(re.finditer(rf"{REGISTER.pattern}|(?<=, )\d+\b", line))
    if not found:
        return line
    old = rng.choice(found)
    kind = old[0].rstrip("0123456789")
    others = sorted({name for name in REGISTER.findall(" ".join(lines)) if name.rstrip("0123456789") == kind})
    return line[: old.start()] + (rng.choice(others) if kind else str(int(old[0]) ^ 1)) + line[old.end() :]


def with_other_modifier(line, rng, _lines):
    if ";" in line:
        return line.replace(".rn", rng.choice([".rz", ".rp", ".rn.ftz"]))
    wide = line.replace("_e32", "_e64")
    negated = re.sub(r", (v\d+)\b", rng.choice([r", -\1", r", |\1|"]), wide, count=1)
    return rng.choice([wide + " clamp", negated if negated != wide else line])


class Mutants(DiffCase):
    def status(self, function, target, *options):
        command = [
            LANEWISE,
            "diff",
            CORRECT,
            "--code=mutant.s",
            f"--target={target}",
            f"--function={function}",
            *options,
        ]
        return subprocess.run(command, cwd=self.folder, capture_output=True, check=False).returncode

    def outcomes(self, target, rng):
        triple = "nvptx64-nvidia-cuda" if target.startswith("sm_") else "amdgcn-amd-amdhsa"
        text = self.tool("llc-22", f"-mtriple={triple}", f"-mcpu={target}", CORRECT, "-o", "-")
        lines, sites, function = text.splitlines(), collections.defaultdict(list), None
        for index, line in enumerate(lines):
            function = (re.findall(r"Begin function (\w+)", line) or [function])[0]
            if re.match(r"\t(v_|global_|s_(?!wait|delay|setpc|nop|getpc)|[a-z]+\.)", line):
                sites[function].append(index)
        while True:
            function = rng.choice(sorted(sites))
            index = rng.choice(sites[function])
            mutate = rng.choice([with_other_opcode, with_other_operand, with_other_modifier])
            changed = mutate(lines[index], rng, [lines[each] for each in sites[function]])
            self.write("mutant.s", "\n".join([*lines[:index], changed, *lines[index + 1 :]]))
            status = 2 if changed == lines[index] else self.status(function, target)
            if status == 0:
                outcome = "missed" if self.status(function, target, "--effort=30", "--seed=1") == 1 else "same"
                if THOROUGH:
                    print(outcome, target, function, *lines[index].split(), "=>", *changed.split())
                yield outcome
            elif status == 1:
                yield "caught"

    def test_mutants(self):
        counts = collections.Counter()
        for target in ["gfx1100", "gfx900", "sm_80"]:
            outcomes = self.outcomes(target, random.Random(target))
            counts.update(next(outcomes) for _ in range(300 if THOROUGH else 15))
        print(dict(counts))
        self.assertGreaterEqual(counts["caught"], 0.95 * (counts["caught"] + counts["missed"]))
        self.assertGreater(counts["caught"], counts["same"])


if __name__ == "__main__":
    unittest.main()
