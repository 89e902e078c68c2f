"""Floats in whole-number arithmetic, sharing nothing with the simulator. A finite value is (negative, n, e): n * 2**e."""

from math import isqrt

FORMATS = {"f16": (16, 10), "bf16": (16, 7), "f32": (32, 23), "f64": (64, 52), "e4m3": (8, 3), "e5m2": (8, 2)}
NAN = "nan"
INF = None  # in place of n


def layout(kind):
    width, mantissa = FORMATS[kind]
    return 1 << (width - 1), mantissa, (1 << (width - mantissa - 2)) - 1


def decode(kind, bits, flush=False):
    sign, mantissa, bias = layout(kind)
    negative, field, fraction = bool(bits & sign), bits % sign >> mantissa, bits % 2**mantissa
    if field == 2 * bias + 1 and (kind != "e4m3" or fraction == 7):
        return NAN if fraction else (negative, INF, 0)
    if field == 0:
        return negative, 0 if flush else fraction, 1 - bias - mantissa
    return negative, fraction + 2**mantissa, field - bias - mantissa


def shifted(negative, n, places, mode):
    """n / 2**places, rounded."""
    if places <= 0:
        return n << -places
    whole, rest, half = n >> places, n % 2**places, 1 << (places - 1)
    ups = {"rn": rest > half or (rest == half and whole & 1), "rna": rest >= half, "rz": False}
    return whole + bool(ups.get(mode, rest and negative == (mode == "rm")))


def encode(kind, value, mode="rn", flush=False, finite=False):
    """A result is flushed if it is below the normal range after rounding with an unbounded exponent."""
    sign, mantissa, bias = layout(kind)
    if value == NAN:
        return NAN if kind == "f64" else sign - 1
    negative, n, e = value
    infinity = sign - 1 if kind == "e4m3" else sign - 2**mantissa
    if n is INF or n == 0:
        return sign * negative | (infinity - finite if n is INF else 0)
    top = n.bit_length() - 1 + e
    if flush and shifted(negative, n, top - mantissa - e, mode).bit_length() - 1 + top - mantissa < 1 - bias:
        return sign * negative
    top = max(top, 1 - bias)
    bits = (top + bias - 1 << mantissa) + shifted(negative, n, top - mantissa - e, mode)
    stays_finite = finite or mode == "rz" or mode == ("rp" if negative else "rm")
    return sign * negative | min(bits, infinity - stays_finite)


def negate(x):
    return x if x == NAN else (not x[0], *x[1:])


def add(x, y, mode):
    if NAN in (x, y) or (x[1] is INF and y[1] is INF and x[0] != y[0]):
        return NAN
    if INF in (x[1], y[1]):
        return x if x[1] is INF else y
    e = min(x[2], y[2])
    total = sum((-n if negative else n) << (own - e) for negative, n, own in (x, y))
    return total < 0 or (total == 0 and (x[0] if x[0] == y[0] else mode == "rm")), abs(total), e


def multiply(x, y):
    if NAN in (x, y) or {x[1], y[1]} == {INF, 0}:
        return NAN
    return x[0] != y[0], INF if INF in (x[1], y[1]) else x[1] * y[1], x[2] + y[2]


def divide(x, y):
    """Far more bits than any format has, and then one that says whether any were left."""
    if NAN in (x, y) or (x[1] == y[1] and not x[1]):
        return NAN
    if not x[1] or not y[1]:
        return x[0] != y[0], INF if x[1] is INF or y[1] == 0 else 0, 0
    whole, rest = divmod(x[1] << 200, y[1])
    return x[0] != y[0], 2 * whole + bool(rest), x[2] - y[2] - 201


def root(x):
    if x == NAN or (x[0] and x[1] != 0):
        return NAN
    if not x[1]:
        return x
    n = x[1] << 300 + x[2] % 2
    return False, 2 * isqrt(n) + (isqrt(n) ** 2 != n), x[2] // 2 - 151


def number(x):
    """As a Python float, which holds every value of these formats."""
    if x == NAN:
        return float("nan")
    return (-1) ** x[0] * (float("inf") if x[1] is INF else x[1] * 2.0 ** x[2])
