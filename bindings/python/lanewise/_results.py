"""What a launch gives or raises."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ._core import Simulator


@dataclass(frozen=True)
class Finding:
    """What a check found. `details` has all its fields, as in the command's JSON."""

    check: str
    severity: str
    message: str
    details: dict[str, Any]


class Result:
    def __init__(self, report: bytes, dump: bytes | None = None) -> None:
        self._report, self._dump = report, dump

    @cached_property
    def report(self) -> dict[str, Any]:
        """What `lanewise run --json` prints."""
        return dict(json.loads(self._report))

    @cached_property
    def profile(self) -> dict[str, Any]:
        """The launch's part of a counter dump; empty unless it was profiled."""
        return dict(next(iter(json.loads(self._dump).get("launches", [])), {})) if self._dump else {}

    @property
    def counters(self) -> dict[str, int]:
        return {**self.report["counters"], **self.profile.get("counters", {})}

    @property
    def findings(self) -> list[Finding]:
        return [Finding(each["check"], each["severity"], each["message"], each) for each in self.report["findings"]]

    @property
    def inexact(self) -> dict[str, str]:
        """The grade of each instruction that ran and is not known to give the hardware's bits."""
        return {each["instruction"]: each["grade"] for each in self.report["fidelity"]}

    @property
    def printed(self) -> str:
        return str(self.report["printf"])

    @property
    def seconds(self) -> float:
        return float(self.report["seconds"]["execute"])


class Error(Exception):
    result: Result | None = None
    """Of a launch, as far as it got."""


class BadInput(Error, ValueError):
    pass


class Fault(Error):
    """The kernel faulted, or failed a check."""


class Unsupported(Error):
    pass


def error_for(status: int, message: str) -> Error:
    return {2: BadInput, 3: Fault, 4: Unsupported}[status](message)


def last_error(status: int, simulator: Simulator) -> Error:
    return error_for(status, simulator.message().decode(errors="replace"))


def check(status: int, simulator: Simulator) -> None:
    if status != 0:
        raise last_error(status, simulator)


def result_of(status: int, simulator: Simulator, is_profiled: bool = False) -> Result:
    result = Result(simulator.report(), simulator.counter_dump() if is_profiled else None)
    if status == 0:
        return result
    error = error_for(status, result.report["message"])
    error.result = result
    raise error
