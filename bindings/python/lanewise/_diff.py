"""Checks compiled code against its LLVM IR."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ._core import Simulator
from ._options import option_words, with_list
from ._results import Error, check, error_for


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
    status: int = 0
    """The command's exit status."""

    @property
    def miscompiled(self) -> list[Verdict]:
        return [each for each in self.functions if each.verdict == "miscompiled"]

    def check(self) -> None:
        """Raises Miscompiled if code is wrong or the compiler broke, and Unsupported if too little was checked."""
        others = [each for each in self.functions if each.verdict != "agrees"]
        if self.status == 1:
            verdicts = self.miscompiled or [each for each in others if each.verdict == "compiler-failed"] or others
            error = Miscompiled("\n".join(map(str, verdicts)))
            error.verdicts = verdicts
            raise error
        if self.status != 0:
            summary = "nothing could be checked" if others == self.functions else "not everything could be checked"
            raise error_for(self.status, "\n".join([summary, *map(str, others)]))


def diff(file: str | os.PathLike[str], *, llc_args: Sequence[str] = (), **options: Any) -> Diff:
    """The options are those of `lanewise diff`."""
    simulator = Simulator()
    words = option_words(with_list(options, "llc_arg", llc_args))
    status, text = simulator.diff([*words, b"--", os.fsencode(file)])
    if not text:
        check(status, simulator)
    report = json.loads(text)
    if status > 1 and not report["functions"]:
        raise error_for(status, report["message"])
    return Diff([Verdict(each["name"], each["verdict"], each) for each in report["functions"]], status)
