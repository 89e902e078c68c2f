"""Edge values and seeded random ones, as bits."""

import itertools
import random

from .spellings import bits_of

MANTISSA_BITS = {"f16": 10, "bf16": 7, "tf32": 23, "f32": 23, "f64": 52, "e4m3": 3, "e5m2": 2}


def _float_edges(width: int, mantissa: int) -> list[int]:
    """The most telling come first, since only those are crossed with several other operands."""
    unit, sign = 1 << mantissa, 1 << (width - 1)
    infinity, one = sign - unit, (sign >> 1) - unit
    first = [0, sign, 1, unit, one - 1, one | sign, one + 1, infinity - 1, infinity, infinity | sign]
    nans = [infinity + unit // 2 + 1, sign | infinity + 1]
    more = [unit - 1, unit + 1, one, one - unit, one + unit // 2, one + unit + unit // 4, one + mantissa * unit]
    rest = [1 | sign, unit | sign, infinity + 2, sign | infinity + unit // 2, *more, *(x | sign for x in more)]
    return [x % (2 * sign) for x in first + nans + rest]


def edges(kind: str) -> list[int]:
    width = bits_of(kind)
    if kind == "pred":
        return [0, 1]
    if kind.endswith("x2"):
        halves = edges(kind[:-2])
        return [low | high << width // 2 for low, high in zip(halves, halves[5:] + halves[:5], strict=True)]
    if kind in MANTISSA_BITS:
        return _float_edges(width, MANTISSA_BITS[kind])
    top = 1 << (width - 1)
    values = [0, 1, -1, top, top - 1, 31, 32, 0x89AB_CDEF_8765_43F1, 5, 0x80_0000, 257, 64, 2, 7, 15, 16, 24, 33, 63]
    values += [65, 127, 128, 255, 256, -2, -129, 0x7F_FFFF, 0xFF_FFFF, 0x8000, 0xFFFF, 0x8000_0000, 0xFFFF_FFFF]
    return list(dict.fromkeys(x % (2 * top) for x in values))


def random_value(kind: str, rng: random.Random, tame: bool = False) -> int:
    """Few set bits make ties. Exponents near 0, near each other and near each format's ends are favoured."""
    width = bits_of(kind)
    if kind.endswith("x2"):
        return random_value(kind[:-2], rng, tame) | random_value(kind[:-2], rng, tame) << width // 2
    sparse = (rng.getrandbits(64) << rng.randrange(MANTISSA_BITS.get(kind, width))) + rng.choice([0, 0, -1, 1])
    if kind not in MANTISSA_BITS:
        kinds = [rng.getrandbits(width), sparse, rng.randrange(70), -sparse % (1 << width) >> rng.randrange(width)]
        return rng.choice(kinds) % (1 << width)
    mantissa = MANTISSA_BITS[kind]
    top = (1 << width - mantissa - 1) - 1
    near = rng.choice([0, 0, 0, -14, -24, -8, 7, 15, 31, 63, -126, -133, -149, 127]) + rng.randrange(-3, 4) + top // 2
    exponent = (
        top // 2 + rng.randrange(-4, 4) if tame else rng.choice([near, near, rng.randrange(top), rng.randrange(3)])
    )
    return rng.getrandbits(1) << (width - 1) | min(max(exponent, 0), top - 1) << mantissa | sparse % (1 << mantissa)


def crossed(kinds: list[str], randoms: int) -> list[tuple[int, ...]]:
    """Rows of one value for each kind, in whole warps."""
    each = [40, 40, 40, 12, 7][min(sum(kind != "pred" for kind in kinds), 4)]
    rows = list(itertools.product(*(edges(kind)[:each] for kind in kinds)))
    rng = random.Random(" ".join(kinds))
    return rows + [
        tuple(random_value(kind, rng) for kind in kinds) for _ in range(randoms + -(len(rows) + randoms) % 32)
    ]
