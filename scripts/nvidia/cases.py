"""Kernels that apply instructions to rows of inputs. Each thread reads one row of 64-bit words and writes another."""

import itertools
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from .spellings import Spelling, bits_of, spellings
from .values import crossed, edges, random_value

HINTS = (
    r"L[12]::.*|ca|cg|cs|lu|cv|wb|wt|weak|volatile|relaxed|acquire|release|acq_rel|cta|gpu|sys|.*::cta|const|param.*"
)
LANEWISE_SECTIONS = ("Integers", "Bits", "Floats", "Comparison and selection", "Conversions")
VERSIONS = {70: 60, 72: 61, 75: 63, 80: 70, 86: 71, 87: 74, 89: 81, 90: 78, 100: 86, 103: 88, 110: 90, 120: 87, 121: 88}
TABLE_CONSTANTS = (0x00, 0x1B, 0x96, 0xE8, 0xCA, 0x35)


@dataclass
class Case:
    inputs: list[tuple[int, ...]]
    lines: list[str] = field(default_factory=list)
    #: For each word of a result row, the spelling that gives it and its number among that spelling's results.
    results: list[tuple[Spelling, int]] = field(default_factory=list)

    def register(self, kind: str, word: int | None = None) -> str:
        """A new register, which holds that word of the row if one is named."""
        width = 32 if kind == "tf32" else bits_of(kind)
        name = f"r{len(self.lines)}"
        self.lines.append(f".reg .{'pred' if width == 1 else f'b{width}'} {name};")
        if word is not None and width == 1:
            self.lines.append(f"ld.global.b64 t, [src+{8 * word}]; setp.ne.b64 {name}, t, 0;")
        elif word is not None:
            self.lines.append(f"ld.global.b{width} {name}, [src+{8 * word}];")
        return name

    def give(self, spelling: Spelling, results: list[tuple[str, str]]) -> None:
        for number, (name, kind) in enumerate(results):
            place = f"[dst+{8 * len(self.results)}]"
            if kind == "pred":
                self.lines.append(f"selp.b64 t, 1, 0, {name}; st.global.b64 {place}, t;")
            else:
                self.lines.append(f"st.global.b{bits_of(kind)} {place}, {name};")
            self.results.append((spelling, number))

    def ptx(self, sm: int, uniform: bool = False) -> str:
        """Workgroups have 32 threads, or if `uniform` just one, which then computes on scalars."""
        version = max(VERSIONS[sm], 70, *(spelling.version for spelling, _ in self.results))
        index = "" if uniform else "mov.u32 lane, %tid.x; mad.lo.u32 row, row, 32, lane;"
        body = "\n".join(self.lines)
        return f""".version {version // 10}.{version % 10}
.target sm_{sm}
.address_size 64
.visible .entry run(.param .u64 inputs, .param .u64 results) {{
.reg .b64 src, dst, t; .reg .b32 row, lane, own; .shared .align 128 .b8 tile[4096];
ld.param.u64 src, [inputs]; ld.param.u64 dst, [results]; mov.u32 row, %ctaid.x; {index}
mad.wide.u32 src, row, {8 * len(self.inputs[0])}, src; mad.wide.u32 dst, row, {8 * len(self.results)}, dst;
{body}
}}
"""


def source_kinds(spelling: Spelling) -> list[str]:
    """A carry comes in as a last source. The member mask of a warp instruction is no source."""
    takes_predicate = bool({"and", "or", "xor"} & set(spelling.qualifiers))
    operands = [each for each in spelling.operands if each[0] not in "=#" and (takes_predicate or each[-1] != "?")]
    kinds = [spelling.type_of(each) for each in operands][: -1 if "sync" in spelling.qualifiers else None]
    return kinds + ["pred"] * (spelling.name in ("addc", "subc", "madc"))


def _add_lanewise(case: Case, spelling: Spelling, sources: list[str], constant: int) -> None:
    results = [(case.register(kind := spelling.type_of(spelling.operands[0])), kind)]
    if "|" in spelling.operands[0] and not (spelling.name == "setp" and spelling.types[0] in ("f16", "bf16")):
        results.append((case.register("pred"), "pred"))
    words = ["|".join(name for name, _ in results), *sources, *["-1"] * ("sync" in spelling.qualifiers)]
    if spelling.name == "lop3":
        words.insert(4, str(constant))
    if spelling.name in ("addc", "subc", "madc"):
        case.lines.append(f"selp.u32 own, 1, 0, {words.pop()}; add.cc.u32 own, own, -1;")
    case.lines.append(f"{spelling} {', '.join(words)};")
    if "cc" in spelling.qualifiers:
        results.append((case.register("u32"), "u32"))
        case.lines.append(f"addc.u32 {results[-1][0]}, 0, 0;")
    case.give(spelling, results)


def lanewise_cases(chosen: list[Spelling], randoms: int) -> Iterator[Case]:
    """Spellings with the same source types share a kernel. Approximations on 16 bits get every value."""
    groups = defaultdict(list)
    for spelling in chosen:
        groups[tuple(source_kinds(spelling)), spelling.grade == "approximate"].append(spelling)
    for (kinds, approximate), members in groups.items():
        sweeps = approximate and bits_of(kinds[0]) == 16
        inputs = (
            [(x,) for x in range(1 << 16)] if sweeps else crossed(list(kinds), randoms * (8 if len(kinds) == 1 else 1))
        )
        for start in range(0, len(members), 256):
            case = Case([row or (0,) for row in inputs])
            sources = [case.register(kind, word) for word, kind in enumerate(kinds)]
            for spelling in members[start : start + 256]:
                for constant in TABLE_CONSTANTS if spelling.name == "lop3" else (0,):
                    _add_lanewise(case, spelling, sources, constant)
            yield case


def _vector(case: Case, kind: str, count: int, first_word: int | None) -> list[str]:
    return [case.register(kind, None if first_word is None else first_word + i) for i in range(count)]


def _braces(names: list[str], always: bool = False) -> str:
    return "{" + ", ".join(names) + "}" if always or len(names) > 1 else names[0]


def vector_size(spelling: Spelling) -> int:
    return next((int(word[1:]) for word in spelling.qualifiers if re.fullmatch(r"v\d", word)), 1)


def memory_case(spelling: Spelling) -> Case:
    """An atomic, load or store on 16 bytes of the thread's own, which hold two input words and are then given too."""
    kind = spelling.types[0]
    count = vector_size(spelling)
    rows = crossed([kind] * (3 if "cas" in spelling.qualifiers else 2), 64)
    repeat = sum(1 << shift for shift in range(0, 64, bits_of(kind)))
    case = Case([(row[0] * repeat, row[0] * repeat, row[1], row[-1]) for row in rows])
    old = _vector(case, "b64", 2, 0)
    space = next((f".{word}" for word in spelling.qualifiers if word in ("shared", "local")), ".global")
    place = {".global": "src", ".shared": "own", ".local": "mine"}[space]
    case.lines.append(".local .align 16 .b8 mine[16]; mov.u32 own, tile; mad.lo.u32 own, lane, 16, own;")
    data = _braces([case.register(kind, 2 + i % 2) for i in range(count)])
    data += f", {case.register(kind, 3)}" if "cas" in spelling.qualifiers else ""
    given = _vector(case, kind, count, None) if spelling.operands[0][0] == "=" else []
    words = [*([_braces(given)] if given else []), f"[{place}]", *([] if spelling.name.startswith("ld") else [data])]
    case.lines.append(f"st{space}.v2.b64 [{place}], {_braces(old)}; {spelling} {', '.join(words)};")
    case.lines.append(f"ld.volatile{space}.v2.b64 {_braces(old)}, [{place}];".replace(".volatile.local", ".local"))
    case.give(spelling, [(name, kind) for name in given] + [(name, "b64") for name in old])
    return case


def shape_of(spelling: Spelling) -> tuple[int, int, int]:
    m, n, k = next(
        found for word in spelling.qualifiers if (found := re.fullmatch(r"m(\d+)n(\d+)k(\d+)", word))
    ).groups()
    return int(m), int(n), int(k)


def fragment_size(spelling: Spelling, which: str, kind: str) -> int:
    m, n, k = shape_of(spelling)
    if spelling.name == "wmma" and kind == "f16" and which in "ab":
        return 8
    threads = 8 if spelling.name == "mma" and m == 8 and spelling.types[1] == "f16" else 32
    return {"a": m * k, "b": k * n}.get(which, m * n) // threads * bits_of(kind) // max(bits_of(kind), 32)


def _fragment_word(kind: str, rng: random.Random, warp: int) -> int:
    """The first warps have signed zeros, and then edge values; the others have sums that need rounding.

    In the sixth, half of the elements are zeros and the rest are often tiny, which shows what sets the alignment.
    """
    width = bits_of(kind)

    def element() -> int:
        if kind[0] in "us" or kind == "b1":
            return rng.choice([rng.getrandbits(width), (1 << width - 1) - 1, 1 << width - 1])
        if warp < 2:
            return (warp or rng.getrandbits(1)) << (width - 1)
        if warp == 5:
            return (
                rng.choice([0, 0, 0, rng.getrandbits(width - 2), rng.getrandbits(width - 4)])
                | rng.getrandbits(1) << width - 1
            )
        return rng.choice(edges(kind)) if warp == 2 and rng.random() < 0.03 else random_value(kind, rng, warp > 3)

    return sum(element() << shift for shift in range(0, 32, width))


def _register_kind(kind: str) -> str:
    return "b64" if kind == "f64" else "b32"


def product_case(spelling: Spelling, warps: int) -> Case:
    kinds = [spelling.type_of(operand) for operand in spelling.operands]
    sizes = [fragment_size(spelling, which, kind) for which, kind in zip("dabc", kinds, strict=True)]
    rng = random.Random(str(spelling))
    columns = [kind for kind, size in zip(kinds[1:], sizes[1:], strict=True) for _ in range(size)]
    case = Case([tuple(_fragment_word(kind, rng, row // 32) for kind in columns) for row in range(32 * warps)])
    firsts = [None, *itertools.accumulate([0, *sizes[1:3]])]
    groups = [
        _vector(case, _register_kind(kind), size, first) for kind, size, first in zip(kinds, sizes, firsts, strict=True)
    ]
    case.lines.append(f"{spelling} {', '.join(_braces(group, True) for group in groups)};")
    case.give(spelling, [(name, _register_kind(kinds[0])) for name in groups[0]])
    return case


def layout_case(spelling: Spelling) -> Case:
    """Moves a fragment between registers and a tile whose halfwords are all different, and gives both."""
    case = Case(
        [tuple(sum((64 * lane + 4 * word + i) << 16 * i for i in range(4)) for word in range(16)) for lane in range(32)]
    )
    kind = _register_kind(spelling.types[0])
    tile = _vector(case, "b64", 16, 0)
    case.lines.append("mov.u32 own, tile; mad.lo.u32 own, lane, 128, own;")
    case.lines += [f"st.shared.b64 [own+{8 * i}], {name};" for i, name in enumerate(tile)]
    if spelling.name == "wmma":
        count, address = fragment_size(spelling, spelling.qualifiers[1], spelling.types[0]), "[tile]"
    else:
        count, address = next((int(word[1]) for word in spelling.qualifiers if word[0] == "x"), 1), "[own]"
    fragment = _vector(case, kind, count, 8)
    words = [_braces(fragment, True), address][:: 1 if spelling.operands[0][0] == "=" else -1]
    words = fragment * 2 if spelling.name == "movmatrix" else words
    case.lines.append(f"bar.sync 0; {spelling} {', '.join(words)}; bar.sync 0;")
    case.lines += [f"ld.shared.b64 {name}, [own+{8 * i}];" for i, name in enumerate(tile)]
    case.give(spelling, [(name, kind) for name in fragment] + [(name, "b64") for name in tile])
    return case


def all_cases(sm: int) -> Iterator[Case]:
    """Hints and memory orders change no value, so spellings with them are left out."""
    usable = [each for each in spellings(HINTS) if each.sm <= sm]
    warps = [each for each in usable if each.section == "Warps" and "sync" in each.qualifiers and each.name != "bar"]
    yield from lanewise_cases([each for each in usable if each.section in LANEWISE_SECTIONS] + warps, 256)
    for spelling in usable:
        words = set(spelling.qualifiers)
        if spelling.name in ("atom", "red", "ld", "ldu", "st") and words & {"global", "shared", "local"}:
            if bits_of(spelling.types[0]) < 128 and bits_of(spelling.types[0]) * vector_size(spelling) <= 128:
                yield memory_case(spelling)
        elif spelling.name == "mma" or {"mma", "aligned"} <= words:
            yield product_case(spelling, 8)
        elif spelling.name == "movmatrix" or (spelling.section == "Matrices" and {"shared", "aligned"} <= words):
            yield layout_case(spelling)
