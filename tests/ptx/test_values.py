"""Every spelling that works lane by lane, against a reference in Python, on each SIMD set and on scalars."""

import itertools
import math
import os
import random
import unittest

import exact
import numpy as np
import reference
from harness import LANEWISE, simd_sets
from nvidia import cases
from nvidia.runners import Simulator
from nvidia.spellings import bits_of, spellings

#: How many rows of inputs each spelling is checked on; LANEWISE_THOROUGH=1 takes them all.
ROWS = 10**9 if os.environ.get("LANEWISE_THOROUGH") else 400
LANEWISE_SPELLINGS = [each for each in spellings(cases.HINTS) if each.section in cases.LANEWISE_SECTIONS]


def run(case, *options, uniform=False, rows=None):
    """`rows` picks those for one workgroup."""
    inputs = np.array(case.inputs, np.uint64)[slice(None) if rows is None else rows]
    block = len(rows) if rows is not None else 1 if uniform else 32
    words = Simulator(LANEWISE, 120, *options).run(
        case.ptx(120, uniform), len(inputs) // block, block, inputs, len(inputs) * len(case.results)
    )
    return words.reshape(len(inputs), -1)


class Values(unittest.TestCase):
    def run_everywhere(self, case):
        first = run(case, uniform=True)
        for simd in simd_sets():
            rows, columns = np.nonzero(run(case, "--simd", simd) != first)
            if len(rows):
                self.fail(f"{case.results[columns[0]][0]} on {case.inputs[rows[0]]} differs between {simd} and scalars")
        some = np.random.default_rng(0).integers(len(first), size=1024)
        for column in np.flatnonzero((run(case, "--engine", "jit", rows=some) != first[some]).any(axis=0))[:1]:
            self.fail(f"{case.results[column][0]} differs between the engines")
        return first

    def check(self, section):
        chosen = [each for each in LANEWISE_SPELLINGS if each.section == section and each.grade != "approximate"]
        self.assertGreater(len(chosen), 50)
        rng = random.Random(1)
        wrong = {}
        for case in cases.lanewise_cases(chosen, 256):
            got = self.run_everywhere(case).T.tolist()
            tables = itertools.cycle(cases.TABLE_CONSTANTS)
            firsts = [column for column, (_, number) in enumerate(case.results) if number == 0]
            for first, end in itertools.pairwise([*firsts, len(got)]):
                spelling = case.results[first][0]
                types, table = spelling.types, next(tables) if spelling.name == "lop3" else None
                kind = spelling.type_of(spelling.operands[0])
                for row in rng.sample(
                    range(len(case.inputs)), min(ROWS // (8 if "set" in spelling.name else 1), len(case.inputs))
                ):
                    sources = case.inputs[row]
                    if table is None:
                        expected = reference.results(spelling, types, sources)
                    else:
                        expected = np.ravel(reference.table_logic(spelling.qualifiers, table, *sources)).tolist()
                    for column, value in zip(range(first, end), expected, strict=False):
                        bits = got[column][row]
                        if not (
                            exact.decode(kind, bits) == value
                            if value == exact.NAN
                            else bits == value % 2 ** bits_of(kind)
                        ):
                            wrong.setdefault(
                                str(spelling), f"{spelling} on {[hex(x) for x in sources]}: {bits:#x}, not {value}"
                            )
        self.assertFalse(wrong, "\n".join(list(wrong.values())[:: len(wrong) // 25 + 1]))

    def test_integers(self):
        self.check("Integers")

    def test_bits(self):
        self.check("Bits")

    def test_floats(self):
        self.check("Floats")

    def test_comparisons(self):
        self.check("Comparison and selection")

    def test_conversions(self):
        self.check("Conversions")

    def test_approximations_stay_within_the_manuals_bounds(self):
        for case in cases.lanewise_cases([each for each in LANEWISE_SPELLINGS if each.grade == "approximate"], 512):
            plain = self.run_everywhere(case)
            moved = run(case, "--perturb", "7")
            for (spelling, _), *columns in zip(case.results, plain.T, moved.T, strict=True):
                for column in columns:
                    with self.subTest(str(spelling)), np.errstate(all="ignore"):
                        self.check_bounds(spelling, np.array(case.inputs, np.uint64).T, column)

    def check_bounds(self, spelling, sources, results):
        kind, name, flush = spelling.types[0].removesuffix("x2"), spelling.name, "ftz" in spelling.qualifiers
        _, mantissa, bias = exact.layout(kind)
        tiny, huge = 2.0 ** (1 - bias), 2.0**bias * (2 - 2.0**-mantissa)

        def numbers(words):
            if kind == "bf16":
                return (words.astype(np.uint32) << 16).view(np.float32).astype(float)
            return words.astype(f"u{bits_of(kind) // 8}").view(f"f{bits_of(kind) // 8}").astype(float)

        x = [np.where(flush & (abs(v) < tiny), v * 0, v) for v in map(numbers, sources)]
        functions = {
            "rcp": np.reciprocal,
            "rsqrt": lambda v: 1 / np.sqrt(v),
            "ex2": np.exp2,
            "lg2": np.log2,
            "div": np.divide,
        }
        true, got = (functions.get(name) or getattr(np, name))(*x), numbers(results)
        relative = {"rcp": -23, "sqrt": -23, "rsqrt": -22.9, "tanh": -11}.get(name, -22)
        relative = {"f32": relative, "f16": -9.9, "bf16": -7, "f64": -18 if flush else -50}[kind]
        allowed = abs(true) * 2.0**relative + tiny * (1 if flush else 2.0 ** (1 - mantissa))
        matters = np.full(len(got), True)
        if name in ("sin", "cos"):
            allowed, matters = (
                np.where(abs(x[0]) <= 2 * math.pi, 2**-20.5, 2**-14.7),
                ~(abs(x[0]) > 100 * math.pi) | np.isinf(x[0]),
            )
        if name == "div" and "approx" in spelling.qualifiers:
            matters = ~(abs(x[1]) > 2.0**126)
        if "full" in spelling.qualifiers and flush:
            matters = ~(abs(x[0]) < 4 * tiny)
        if kind == "f64" and flush:
            matters = sources[0] % 2**63 >> 32 != 0x7FF00000
        near = (abs(got - true) <= allowed) | (got == true) | (np.isnan(got) & np.isnan(true))
        near |= np.isinf(got) & (got * true > 0) & (abs(true) >= huge * (1 - 2.0**relative))
        self.assertEqual(
            [(hex(sources[0][i]), hex(sources[-1][i]), got[i], true[i]) for i in np.flatnonzero(matters & ~near)[:3]],
            [],
        )


if __name__ == "__main__":
    unittest.main()
