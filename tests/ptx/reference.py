"""What each lanewise PTX instruction gives, from the manual's pseudo-code and the measured facts in docs/fidelity.md.

Each function takes a spelling and the sources' bits. NAN stands for any f64 NaN.
"""

import math
import operator

import exact
from exact import INF, NAN, decode, encode
from nvidia.spellings import bits_of


def value_of(kind, bits):
    width = bits_of(kind)
    return (bits + 2 ** (width - 1)) % 2**width - 2 ** (width - 1) if kind[0] == "s" else bits % 2**width


def clamp(kind, n):
    low = -(2 ** (bits_of(kind) - 1)) if kind[0] == "s" else 0
    return min(max(n, low), low + 2 ** bits_of(kind) - 1)


def first_of(q, words, otherwise=None):
    return next((word for word in words.split() if word in q), otherwise)


def integers(name, q, types, *bits):
    kind, width = types[0], bits_of(types[0])
    if name.startswith("dp"):
        size = 8 if name == "dp4a" else 16
        firsts = [value_of(f"{kind[0]}{size}", bits[0] >> at) for at in range(0, 32, size)]
        seconds = [value_of(f"{types[1][0]}8", bits[1] >> at) for at in range(16 * ("hi" in q), 32, 8)]
        return bits[2] + sum(map(operator.mul, firsts, seconds))
    a, b, c, *_ = [value_of(kind, x) for x in bits] + [0, 0]
    if name[:3] in ("mul", "mad"):
        if name.endswith("24"):
            a, b = (value_of(kind[0] + "24", x) for x in (a, b))
        a, b = a * b >> ("hi" in q) * (16 if name.endswith("24") else width), bits[2] if "wide" in q and bits[2:] else c
    if "cc" in q or name in ("addc", "subc", "madc"):
        carry = bits[-1] if name.endswith("c") else name == "sub"
        total = a % 2**width + (~b if name[:3] == "sub" else b) % 2**width + carry
        return [total, total >> width] if "cc" in q else total
    if name in ("div", "rem"):
        quotient = abs(a) // (abs(b) or 1) * (-1 if (a < 0) != (b < 0) else 1)
        return -1 if b == 0 else quotient if name == "div" else a - quotient * b
    results = {"sub": a - b, "sad": c + abs(a - b), "abs": abs(a), "neg": -a, "min": min(a, b), "max": max(a, b)}
    result = results.get(name, a + b)
    return clamp(kind, result) if "sat" in q else max(result, 0) if "relu" in q else result


PERMUTES = {
    "f4e": "3210 4321 5432 6543",
    "b4e": "5670 6701 7012 0123",
    "rc8": "0000 1111 2222 3333",
    "ecl": "3210 3211 3222 3333",
    "ecr": "0000 1110 2210 3210",
    "rc16": "1010 3232 1010 3232",
}


def field(a, position, length, kind):
    top = bits_of(kind) - 1
    fill = kind[0] == "s" and length != 0 and a >> min(position + length - 1, top) & 1
    return sum((a >> position + i & 1 if i < length and position + i <= top else fill) << i for i in range(top + 1))


def bit_fields(name, q, types, a, b=0, c=0, d=0):
    kind, width = types[0], bits_of(types[0])

    def count(n):
        return min(n, 32) if "clamp" in q else n % 32 if "wrap" in q else n % 256 if width == 32 else n

    if name == "bfind":
        top = max(value_of(kind, a), ~value_of(kind, a)).bit_length() - 1
        return width - 1 - top if "shiftamt" in q and top >= 0 else top
    if name == "fns":
        offset, base = value_of("s32", c), b % 32
        places = [
            i for i in (range(base, -1, -1) if offset < 0 else range(base, 32 if offset else base + 1)) if a >> i & 1
        ]
        return next(iter(places[max(abs(offset) - 1, 0) :]), -1)
    if name == "prmt":
        mode = first_of(q, " ".join(PERMUTES))
        picks = int(PERMUTES[mode].split()[c & 3], 16) if mode else c
        chosen = [((b << 32 | a) >> 8 * (picks >> 4 * i & 7) & 255, picks >> 4 * i & 8) for i in range(4)]
        return sum((255 * (byte >> 7) if sign else byte) << 8 * i for i, (byte, sign) in enumerate(chosen))
    return {
        "and": lambda: a & b,
        "or": lambda: a | b,
        "xor": lambda: a ^ b,
        "not": lambda: ~a,
        "cnot": lambda: a == 0,
        "shl": lambda: a << min(b, width),
        "shr": lambda: value_of(kind, a) >> min(b, width),
        "shf": lambda: (b << 32 | a) << count(c) >> 32 if "l" in q else (b << 32 | a) >> count(c),
        "popc": a.bit_count,
        "clz": lambda: width - a.bit_length(),
        "brev": lambda: int(f"{a:0{width}b}"[::-1], 2),
        "bfe": lambda: field(a, count(b), count(c), kind),
        "bfi": lambda: sum(
            (a >> i - count(c) if 0 <= i - count(c) < count(d) else b >> i) % 2 << i for i in range(width)
        ),
        "szext": lambda: field(a, 0, count(b), kind),
        "bmsk": lambda: 2 ** count(b) - 1 << count(a),
    }[name]()


def table_logic(q, table, a, b, c, predicate=None):
    result = sum((table >> (a >> i & 1) * 4 + (b >> i & 1) * 2 + (c >> i & 1) & 1) << i for i in range(32))
    return result if predicate is None else [result, combined(q, result != 0, predicate)]


def limited(q, kind, bits):
    one = encode(kind, (False, 1, 0))
    value = NAN if bits == NAN else decode(kind, bits)
    if "sat" in q:
        return 0 if value == NAN or value[0] else min(bits, one)
    return 0 if "relu" in q and value != NAN and value[0] else bits


def extreme(name, q, *values):
    numbers = [(False, *v[1:]) if "abs" in q else v for v in values if v != NAN]
    if not numbers or (NAN in values and "NaN" in q):
        return NAN
    return (min if name == "min" else max)(numbers, key=lambda v: (exact.number(v), not v[0]))


def floats(name, q, types, *bits):
    kind, mode, flush = types[0], first_of(q, "rz rm rp", "rn"), "ftz" in q
    sign = exact.layout(kind)[0]
    # With mixed precision, all but the last source have the second type.
    kinds = [types[-1]] * (len(bits) - 1) + [kind]
    x, y, z, *_ = [decode(*each, flush) for each in zip(kinds, bits, strict=True)] + [0, 0]
    if name == "copysign":
        return bits[0] & sign | bits[1] % sign
    if name == "testp":
        finite = x != NAN and x[1] is not INF
        tiny = 0 < bits[0] % sign < 2 ** exact.layout(kind)[1]
        truths = {"finite": finite, "infinite": x != NAN and not finite, "number": x != NAN, "notanumber": x == NAN}
        return {**truths, "normal": finite and not tiny, "subnormal": tiny}[q[0]]
    if name == "abs" and x == NAN and kind == "f64":
        return bits[0] | 1 << 51
    result = {
        "add": lambda: exact.add(x, y, mode),
        "sub": lambda: exact.add(x, exact.negate(y), mode),
        "mul": lambda: exact.multiply(x, y),
        "fma": lambda: exact.add(exact.multiply(x, y), z, mode),
        "div": lambda: exact.divide(x, y),
        "rcp": lambda: exact.divide((False, 1, 0), x),
        "sqrt": lambda: exact.root(x),
        "abs": lambda: x if x == NAN else (False, *x[1:]),
        "neg": lambda: exact.negate(x),
    }.get(name.replace("mad", "fma"), lambda: extreme(name, q, *(x, y, z)[: len(bits)]))()
    if "xorsign" in q and result != NAN:
        result = (bool((bits[0] ^ bits[1]) & sign), *result[1:])
    return limited(q, kind, encode(kind, result, mode, flush))


def holds(q, kind, a, b):
    x, y = (exact.number(decode(kind, v, "ftz" in q)) if "f" in kind else value_of(kind, v) for v in (a, b))
    relation = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}.get(q[0], q[0])
    if math.isnan(x) or math.isnan(y):
        return relation == "nan" or relation.endswith("u")
    return relation == "num" if relation in ("num", "nan") else getattr(operator, relation[:2])(x, y)


def combined(q, truth, predicate):
    word = first_of(q, "and or xor")
    return getattr(operator, f"__{word}__")(truth, bool(predicate)) if word else truth


def comparisons(name, q, types, a, b, c=0):
    if name in ("selp", "slct"):
        return a if (c if name == "selp" else holds(("ge", *q), types[1], c, 0)) else b
    kind = types[-1].removesuffix("x2")
    pair = kind != types[-1]
    first = holds(q, kind, a, b)
    truths = [combined(q, each, c) for each in (first, holds(q, kind, a >> 16, b >> 16) if pair else not first)]
    if name == "setp":
        return truths
    true = encode(types[0].removesuffix("x2"), (False, 1, 0)) if "f" in types[0] else 0xFFFF if pair else -1
    return true * truths[0] | (true * truths[1] << 16 if pair else 0)


def convert_one(q, to, source, bits):
    mode = first_of(q, "rna rz rm rp rzi rmi rpi", "rn").removesuffix("i")
    if source[0] in "us":
        n = value_of(source, bits)
        if to[0] in "us":
            return clamp(to, n) if "sat" in q else n
        return limited(q, to, encode(to, (n < 0, abs(n), 0), mode))
    x = decode(source, bits, "ftz" in q and (source == "f32" and to != "f16" or (source, to) == ("bf16", "f32")))
    integral = first_of(q, "rni rzi rmi rpi")
    if integral and x != NAN and x[1]:
        x = (x[0], exact.shifted(x[0], x[1], -x[2], mode), 0)
    if to[0] in "us":
        if x == NAN:
            return 2 ** (bits_of(to) - 1) if source == "f64" or bits_of(to) == 64 else 0
        return clamp(to, (-1) ** x[0] * (2**70 if x[1] is INF else x[1] << max(x[2], 0)))
    if to == "tf32":
        if x == NAN and mode == "rna":
            return (bits >> 13) - ("satfinite" in q) << 13
        bits = limited(q, "f32", encode("f32", x))
        rounded = min(exact.shifted(False, bits % 2**31, 13, mode), 0x3FC00 - ("satfinite" in q))
        return 0x7FFFE000 if x == NAN else bits & 2**31 | rounded << 13
    if x == NAN and not integral and not {"sat", "ftz"} & set(q) and (source == to or (source, to) == ("bf16", "f32")):
        return bits << bits_of(to) - bits_of(source)
    if x == NAN and source == "f64" and "sat" not in q:
        return NAN
    return limited(q, to, encode(to, x, mode, "ftz" in q and to == "f32", "satfinite" in q))


def conversions(name, q, types, a, b=None, c=0):
    to, source = types[:2]
    if "pack" in q:
        size = bits_of(to)
        return (c << size | clamp(to, value_of("s32", a)) % 2**size) << size | clamp(to, value_of("s32", b)) % 2**size
    if not to.endswith("x2"):
        return convert_one(q, to, source, a)
    half = bits_of(source) // 2
    high, low = (
        convert_one(q, to[:-2], source.removesuffix("x2"), x)
        for x in ((a >> half, a % 2**half) if b is None else (a, b))
    )
    return high << bits_of(to) // 2 | low


SECTIONS = {"Integers": integers, "Bits": bit_fields, "Floats": floats, "Conversions": conversions}


def results(spelling, types, sources):
    function = SECTIONS.get(spelling.section, comparisons)
    if function in (integers, floats) and types[0].endswith("x2"):
        half = bits_of(types[0]) // 2
        low, high = (
            function(spelling.name, spelling.qualifiers, [types[0][:-2]], *((x >> at) % 2**half for x in sources))
            for at in (0, half)
        )
        return [high << half | low % 2**half]
    result = function(spelling.name, spelling.qualifiers, types, *sources)
    return result if isinstance(result, list) else [result]
