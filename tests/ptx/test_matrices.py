"""mma against the manual's layouts and the measured accumulation; wmma through memory; ldmatrix and stmatrix."""

import math
import unittest
from fractions import Fraction

import exact
import numpy as np
from exact import INF, NAN
from harness import LANEWISE, simd_sets
from kernel import PtxCase
from nvidia import cases
from nvidia.runners import Simulator
from nvidia.spellings import bits_of, spellings
from reference import clamp, value_of

MATRICES = [each for each in spellings(cases.HINTS) if each.section == "Matrices"]


def place(which, kind, m, lane, i):
    """Row and column of a lane's element i, in the words of the manual's section on each shape."""
    group, thread = lane >> 2, lane % 4
    if which == "c":
        return group + 8 * (i >= 2), thread * 2 + (i & 1)
    each = max(32 // bits_of(kind), 1)
    register = i // each
    if which == "b" or m == 8:
        return (thread * each + i % each + 4 * each * register, group)[:: 1 if which == "b" else -1]
    return group + 8 * (register % 2), thread * each + i % each + 4 * each * (register // 2)


def quad_place(which, kind, layout, lane, i):
    high = 4 * (lane >= 16)
    if kind == "f32":
        return (lane & 1) + (i & 2) + high, (i & 4) + (lane & 2) + (i & 1)
    return {
        ("a", "col"): (i + high, lane % 4),
        ("b", "row"): (lane % 4, i + high),
        ("b", "col"): (i, lane % 4 + high),
    }.get((which, layout), (lane % 4 + high, i))


def term(kind, bits):
    """A value and the exponent that aligns it, which is None for one that takes no part."""
    kind, bits = ("f32", bits & ~0x1FFF) if kind == "tf32" else (kind, bits)
    value = exact.decode(kind, bits)
    return value, None if value == NAN or not value[1] else value[2] + exact.layout(kind)[1]


def step(pairs, addend, kind, sm, fraction_bits):
    terms = [addend] + [(exact.multiply(x, y), None if None in (e, f) else e + f) for (x, e), (y, f) in pairs]
    special = sum(exact.number(value) for value, _ in terms if value == NAN or value[1] is INF)
    if special:
        return exact.encode(kind, NAN if math.isnan(special) else (special < 0, INF, 0))
    least = (-19 if sm == 70 else -21 if sm >= 90 else -20) if kind == "f16" else -133 if sm >= 90 else -132
    unit = max([least] + [exponent for _, exponent in terms if exponent is not None]) - fraction_bits
    total = sum(int((-1) ** negative * n * Fraction(2) ** (e - unit)) for (negative, n, e), _ in terms)
    if kind == "f16" or abs(total) * Fraction(2) ** unit >= 2**128:
        bits = exact.encode(kind, (total < 0, abs(total), unit))
    else:
        bits = exact.encode(kind, (total < 0, abs(total), unit), "rz") & -(1 << max(23 - fraction_bits, 0))
    return 0 if bits == exact.layout(kind)[0] else bits


def ieee_sum(kind, *values):
    """From left to right, rounding each time."""
    total = values[0]
    for value in values[1:]:
        total = exact.decode(kind, exact.encode(kind, exact.add(total, value, "rn")))
    return total


def float_element(spelling, sm, row, column, addend):
    d, a, b, c = (spelling.type_of(operand) for operand in spelling.operands)
    addend = exact.decode(c, addend)
    if "m8n8k4" in spelling.qualifiers and sm >= 80:
        p = [exact.multiply(exact.decode(a, x), exact.decode(b, y)) for x, y in zip(row, column, strict=True)]
        if d == "f32":
            return exact.encode(d, ieee_sum(d, (False, 0, 0), *p, addend))
        return exact.encode(d, ieee_sum("f32", addend, ieee_sum("f32", *p[:2]), ieee_sum("f32", *p[2:])))
    if bits_of(a) == 8 and 90 <= sm < 120:
        halves = [[exact.encode("f16", exact.decode(kind, x)) for x in line] for kind, line in ((a, row), (b, column))]
        pairs = [(term("f16", x), term("f16", y)) for x, y in zip(*halves, strict=True)]
        total = 0
        for late in (False, True):
            total = step([pair for k, pair in enumerate(pairs) if (k % 4 >= 2) == late], term(d, total), d, sm, 25)
        return exact.encode(d, ieee_sum(d, exact.decode(d, total), addend))
    fraction_bits, group = {70: (23, 4), 90: (25, 32), 120: (25, 32)}.get(
        sm, (13 if bits_of(a) == 8 else 24, 128 // bits_of(a))
    )
    pairs = [(term(a, x), term(b, y)) for x, y in zip(row, column, strict=True)]
    total = exact.encode(d, addend)
    for first in range(0, len(pairs), group):
        total = step(pairs[first : first + group], term(d, total), d, sm, fraction_bits)
    return total


def element(spelling, sm, row, column, addend):
    d, a, b, c = (spelling.type_of(operand) for operand in spelling.operands)
    words = spelling.qualifiers
    if d == "s32":
        total = value_of(d, addend) + sum(
            x ^ y if "xor" in words else value_of(a, x) * value_of(b, y) for x, y in zip(row, column, strict=True)
        )
        return (clamp(d, total) if "satfinite" in words else total) % 2**32
    if d == "f64":
        mode = next((word for word in words if word in ("rz", "rm", "rp")), "rn")
        for x, y in zip(row, column, strict=True):
            product = exact.multiply(exact.decode(d, x), exact.decode(d, y))
            addend = NAN if addend == NAN else exact.encode(d, exact.add(product, exact.decode(d, addend), mode), mode)
        return addend
    return float_element(spelling, sm, row, column, addend)


def run(case, sm, *options):
    inputs = np.array(case.inputs, np.uint64)
    words = Simulator(LANEWISE, sm, *options).run(
        case.ptx(sm), len(inputs) // 32, 32, inputs, len(inputs) * len(case.results)
    )
    return words.reshape(len(inputs), -1).tolist()


def matrices(spelling, which, kind, fragments):
    """From each lane's registers to {(product, row, column): bits}."""
    m, width = cases.shape_of(spelling)[0], bits_of(kind)
    quads = m == 8 and spelling.types[1] == "f16"
    layout = dict(zip("ab", (word for word in spelling.qualifiers if word in ("row", "col")), strict=True)).get(which)
    found = {}
    for lane, registers in enumerate(fragments):
        for i, bits in enumerate(word >> at & 2**width - 1 for word in registers for at in range(0, 32, width)):
            where = quad_place(which, kind, layout, lane, i) if quads else place(which, kind, m, lane, i)
            found[lane // 4 % 4 * quads, *where] = bits
    return found


class Matrices(PtxCase):
    def test_mma(self):
        for sm in (70, 80, 89, 90, 120):
            for spelling in (each for each in MATRICES if each.name == "mma" and each.sm <= sm):
                if sm == 90 or (
                    spelling.types[0] in ("f16", "f32") and (sm >= 89) == (bits_of(spelling.types[1]) == 8)
                ):
                    with self.subTest(f"{spelling} on sm_{sm}"):
                        self.check_mma(spelling, sm)

    def check_mma(self, spelling, sm):
        case = cases.product_case(spelling, 6)
        results, *others = (run(case, sm, "--simd", simd) for simd in simd_sets())
        self.assertEqual(others, [results] * len(others))
        kinds = dict(zip("dabc", map(spelling.type_of, spelling.operands), strict=True))
        depth = range(cases.shape_of(spelling)[2])
        for first in range(0, len(results), 32):
            start, held = 0, {}
            for which in "abc":
                end = start + cases.fragment_size(spelling, which, kinds[which])
                held[which] = matrices(
                    spelling, which, kinds[which], [row[start:end] for row in case.inputs[first : first + 32]]
                )
                start = end
            for (batch, i, j), got in list(matrices(spelling, "c", kinds["d"], results[first : first + 32]).items())[
                ::5
            ]:
                row, column = [held["a"][batch, i, k] for k in depth], [held["b"][batch, k, j] for k in depth]
                expected = element(spelling, sm, row, column, held["c"][batch, i, j])
                self.assertEqual(exact.decode("f64", got) if expected == NAN else got, expected, (first, i, j))

    def test_wmma_multiplies_what_is_in_memory(self):
        rng = np.random.default_rng(0)
        for spelling in [each for each in MATRICES if {"mma", "aligned"} <= set(each.qualifiers)]:
            m, n, k = cases.shape_of(spelling)
            kinds = dict(zip("dabc", map(spelling.type_of, spelling.operands), strict=True))
            orders = dict(
                zip("abcd", [word for word in spelling.qualifiers if word in ("row", "col")] * 2, strict=True)
            )
            values = {
                which: rng.integers(0, 2 if k == 128 else 8, size)
                for which, size in (("a", (m, k)), ("b", (k, n)), ("c", (m, n)))
            }
            a, b, c = values.values()
            values["d"] = c + ((a[:, :, None] ^ b[None]).sum(1) if "xor" in spelling.qualifiers else a @ b)
            before, body, groups, images = "", "", {}, {}
            for which, kind in kinds.items():
                lines = values[which] if orders[which] == "row" else values[which].T
                padded = np.pad(lines, ((0, 0), (0, 128 // bits_of(kind)))).ravel().tolist()
                bits = [exact.encode(kind.replace("tf", "f"), (False, x, 0)) if "f" in kind else x for x in padded]
                images[which] = list(
                    sum(x << i * bits_of(kind) for i, x in enumerate(bits)).to_bytes(
                        len(bits) * bits_of(kind) // 8, "little"
                    )
                )
                count = cases.fragment_size(spelling, which, kind)
                groups[which] = "{" + ", ".join(f"f{which}{i}" for i in range(count)) + "}"
                content = f" = {{{str(images[which])[1:-1]}}}" * (which != "d")
                before += f".global .align 32 .u8 m{which}[{len(images[which])}]{content};"
                access = f"{which}.sync.aligned.{orders[which]}.m{m}n{n}k{k}.global.{kind}"
                stride = len(padded) // len(lines)
                body += f".reg .b{max(bits_of(kind), 32)} f{which}<{count}>;"
                if which == "d":
                    store = f"wmma.store.{access} [md], {groups['d']}, {stride};"
                else:
                    body += f"wmma.load.{access} {groups[which]}, [m{which}], {stride};"
            with self.subTest(str(spelling)):
                keys = {"globals": [{"name": "md", "type": "u8"}], "expect": {"md": {"values": images["d"]}}}
                self.results(f"{body} {spelling} {', '.join(groups.values())}; {store}", before=before, **keys)

    def test_rows_to_fragments_and_back(self):
        for spelling in (
            each
            for each in MATRICES
            if "matrix" in each.name and ("shared" in each.qualifiers or each.name == "movmatrix")
        ):
            case = cases.layout_case(spelling)
            before, after = np.array(case.inputs, np.uint64), np.array(run(case, 90), np.uint64)
            count = after.shape[1] - 16
            fragments = (
                after[:, :count]
                .astype(np.uint32)
                .view(np.uint16)
                .reshape(32, count, 2)
                .transpose(1, 0, 2)
                .reshape(count, 8, 8)
            )
            rows = after[:, count:].copy().view(np.uint16)[: 8 * count, :8].reshape(count, 8, 8)
            if spelling.name == "movmatrix":
                rows = before.view(np.uint16)[:, 32:34].reshape(1, 8, 8)
            np.testing.assert_array_equal(
                fragments, rows.transpose(0, 2, 1) if "trans" in spelling.qualifiers else rows, str(spelling)
            )

    def test_misuse_faults(self):
        load = ".shared .align 16 .b8 m[256]; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {{r}}, [m+{}];"
        self.stops(load.format(8), 3, "misaligned")
        self.stops(load.format(0), 3, "all 32", threads=20)


if __name__ == "__main__":
    unittest.main()
