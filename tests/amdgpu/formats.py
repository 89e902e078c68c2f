"""The data formats of typed buffer accesses (9.2, 9.3 and table 52, and Vega 8.1.4).

The manuals name the formats and say little of the arithmetic, so the scaled kinds have their usual meaning in graphics.
"""

from dataclasses import dataclass
from fractions import Fraction

import exact
from floats import fraction, from_fraction
from machines import FORMATS, RDNA3_LAYOUTS
from values import ANYTHING, either, field, saturated, signed

SPLIT_NUMBER_FORMATS = {"unorm": 0, "snorm": 1, "uscaled": 2, "sscaled": 3, "uint": 4, "sint": 5, "float": 7}


def any_nan(kind, bits, source):
    """Nothing says what becomes of a NaN's payload."""
    sign, mantissa, _ = exact.layout(kind)
    own_sign, own_mantissa, _ = exact.layout(source)
    moved = sign * bool(bits & own_sign) | sign - 2**mantissa | field(bits, 0, own_mantissa) << mantissa >> own_mantissa
    return either(moved | 1 << mantissa - 1, *[moved] * (mantissa >= own_mantissa))


def converted(kind, bits, source, roundings):
    value = exact.decode(source, bits)
    if kind == source:
        return bits
    if value == exact.NAN:
        return any_nan(kind, bits, source)
    return either(*(exact.encode(kind, value, rounding) for rounding in roundings))


@dataclass(frozen=True)
class Format:
    layout: str
    number: str

    @property
    def widths(self):
        """From X, which has the lowest bits."""
        return [int(width) for width in reversed(self.layout.split("_"))]

    @property
    def size(self):
        return sum(self.widths) // 8

    @property
    def is_integer(self):
        return self.number.endswith("int")

    def descriptor_bits(self, machine):
        """What goes at bit 108 of a buffer's descriptor."""
        if not machine.formats:
            return (list(RDNA3_LAYOUTS).index(self.layout) + 1) << 3 | SPLIT_NUMBER_FORMATS[self.number]
        return machine.formats.index((self.layout, self.number)) + 1

    def text(self, machine):
        layout, number = self.layout, self.number.upper()
        return (
            f"format:[BUF_DATA_FORMAT_{layout},BUF_NUM_FORMAT_{number}]"
            if not machine.formats
            else f"format:[BUF_FMT_{layout}_{number}]"
        )

    def one(self, register_width):
        return 1 if self.is_integer else exact.encode(f"f{register_width}", (False, 1, 0))

    def largest(self, width):
        return 2 ** (width - (self.number[0] == "s")) - 1

    def decoded(self, bits, width, register_width):
        """One component, for a register or for half of one. f32 is truncated to f16, and all else is rounded (9.3.1)."""
        kind = f"f{register_width}"
        if self.number == "float":
            # The floats of 10 and 11 bits are the top of an f16, less its sign.
            return converted(kind, bits << max(0, 15 - width), "f32" if width == 32 else "f16", ["rz"])
        number = signed(bits, width) if self.number[0] == "s" else bits
        if self.is_integer:
            own_kind = f"{self.number[0].replace('s', 'i')}{register_width}"
            return either(*(each % 2**register_width for each in (number, saturated(own_kind, number))))
        value = max(-1, Fraction(number, self.largest(width))) if self.number.endswith("norm") else number
        return exact.encode(kind, from_fraction(value))

    def encoded(self, bits, width, register_width):
        """The manuals do not say how a value that the format cannot hold is rounded or cut, so either way is allowed."""
        kind, own_kind = f"f{register_width}", f"{'i' if self.number[0] == 's' else 'u'}{width}"
        if self.is_integer:
            number = signed(bits, register_width) if self.number == "sint" else bits
            return either(number % 2**width, saturated(own_kind, number) % 2**width)
        if self.number == "float" and width >= 16:
            return converted(f"f{width}", bits, kind, ["rz", "rn"])
        value = exact.decode(kind, bits)
        if self.number == "float":
            if value == exact.NAN:
                return ANYTHING
            below = 0 if value[0] else exact.encode("f16", value, "rz") >> 15 - width
            is_exact = value[0] or not value[1] or fraction(exact.decode("f16", below << 15 - width)) == fraction(value)
            return below if is_exact else either(below, below + 1)
        if value == exact.NAN:
            return 0
        number = fraction(value) if value[1] is not exact.INF else (-1) ** value[0] * 2**64
        if self.number.endswith("norm"):
            return max(-self.largest(width), saturated(own_kind, round(number * self.largest(width)))) % 2**width
        return either(*(saturated(own_kind, rounds(number)) % 2**width for rounds in (round, int)))


ALL = [Format(*pair) for pair in FORMATS]
