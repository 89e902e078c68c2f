"""Checks compiled code against its LLVM IR."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ._core import Simulator
from ._results import Error, Unsupported, check, error_for, option_words


@dataclass(frozen=True)
class Verdict:
    """`verdict` is agrees, miscompiled, skipped or compiler-failed. `details` is as in the command's JSON."""

    name: str
    verdict: str
    details: dict[str, Any]

    def __str__(self) -> str:
        fields = [
            f"\n  {key}: {self.details[key]}"
            for key in ["reason", "output", "allowed", "got", "replay"]
            if self.details.get(key)
        ]
        return f"@{self.name}: {self.verdict}{''.join(fields)}"


class Miscompiled(Error, AssertionError):
    verdicts: Sequence[Verdict] = ()


@dataclass(frozen=True)
class Diff:
    functions: list[Verdict]

    @property
    def miscompiled(self) -> list[Verdict]:
        return [each for each in self.functions if each.verdict == "miscompiled"]

    def check(self) -> None:
        """Raises Miscompiled, or Unsupported if no function could be checked."""
        if self.miscompiled:
            error = Miscompiled("\n".join(map(str, self.miscompiled)))
            error.verdicts = self.miscompiled
            raise error
        if all(each.verdict != "agrees" for each in self.functions):
            raise Unsupported("\n".join(["nothing could be checked", *map(str, self.functions)]))


def diff(file: str | os.PathLike[str], *, llc_args: Sequence[str] = (), **options: Any) -> Diff:
    """The options are those of `lanewise diff`."""
    simulator = Simulator()
    status, text = simulator.diff([*option_words({**options, "llc_arg": list(llc_args)}), b"--", os.fsencode(file)])
    if not text:
        check(status, simulator)
    report = json.loads(text)
    if status > 1 and not report["functions"]:
        raise error_for(status, report["message"])
    return Diff([Verdict(each["name"], each["verdict"], each) for each in report["functions"]])
