"""Expands the instruction table, whose head explains its notation, into single spellings."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TABLE = Path(__file__).resolve().parents[2] / "decoder/ptx/instructions.txt"
TYPE = re.compile(r"pred|[bus]\d+(x2)?|(bf|tf|f)\d+(x2)?|e\dm\d(x2)?")


@dataclass(frozen=True)
class Spelling:
    section: str
    name: str
    qualifiers: tuple[str, ...]
    operands: tuple[str, ...]
    sm: int
    version: int
    grade: str

    def __str__(self) -> str:
        return ".".join((self.name, *self.qualifiers))

    @property
    def types(self) -> list[str]:
        return [word for word in self.qualifiers if TYPE.fullmatch(word)]

    def type_of(self, operand: str) -> str:
        name = re.split(r"[*|?]", operand.lstrip("=~#&"))[0]
        if name == "w":
            return f"{self.types[0][0]}{2 * bits_of(self.types[0])}"
        return self.types[int(name)] if name.isdigit() else name


def bits_of(kind: str) -> int:
    if kind == "pred":
        return 1
    one = 8 if kind.startswith("e") else int(kind.removesuffix("x2").lstrip("busft"))
    return one * (2 if kind.endswith("x2") else 1)


def _alternatives(text: str, lists: dict[str, str]) -> list[str]:
    nested = (_alternatives(lists[word], lists) if word in lists else [word] for word in text.split("|"))
    return [word for words in nested for word in words if word[0] != "-"]


def _choices(text: str, lists: dict[str, str]) -> Iterator[list[str]]:
    for word in text.split():
        if word in lists:
            yield from _choices(lists[word], lists)
        else:
            yield [""] * word.endswith("?") + _alternatives(word.rstrip("?"), lists)


def spellings(without: str = "none") -> list[Spelling]:
    """Every modelled spelling that has no qualifier that the pattern `without` matches."""
    lists: dict[str, str] = {}
    found: dict[str, Spelling] = {}
    section = ""
    for line in TABLE.read_text().splitlines():
        name, _, rest = line.partition(" ")
        if name == "==":
            section = rest
        elif name.startswith("$"):
            lists[name] = rest.removeprefix("= ")
        elif name not in ("", "#") and "*" not in rest.split(";")[0] and not rest.endswith("none"):
            qualifiers, operands, _, grade, *_ = (column.strip() for column in [*rest.split(";"), "manual"])
            choices = [
                [c for c in each if not re.fullmatch(without, c.split("@")[0])] for each in _choices(qualifiers, lists)
            ]
            for picked in itertools.product(*choices):
                gates = [(20, 20), *(tuple(map(int, word.split("@")[1].split("/"))) for word in picked if "@" in word)]
                words = tuple(word.split("@")[0] for word in picked if word[:1] not in ("", "@"))
                sm, version = (max(column) for column in zip(*gates, strict=True))
                spelling = Spelling(section, name, words, tuple(operands.split()), sm, version, grade)
                found.setdefault(str(spelling), spelling)
    return list(found.values())
