"""A recording is a zip file: manifest.json, and for case N its kernel N.ptx and its words N.inputs and N.results.

Words are little-endian and stored column by column. A swept binade is the differences between neighbouring results.
"""

import json
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from . import sweeps
from .cases import Case
from .runners import RunError, Runner, Words

FORMAT = 1


def _run(runner: Runner, ptx: str, inputs: Words, width: int) -> Words:
    return runner.run(ptx, len(inputs) // 32, 32, inputs, len(inputs) * width).reshape(-1, width)


def record(runner: Runner, cases: Iterable[Case], with_sweeps: bool, path: Path) -> list[str]:
    """Gives the cases that failed, which are left out. The file appears only when it is whole."""
    columns = {}
    failures = []
    hashes = {}
    partial = path.with_name(path.name + ".partial")
    with zipfile.ZipFile(partial, "w", zipfile.ZIP_LZMA) as archive:
        for number, case in enumerate(cases):
            ptx, inputs = case.ptx(runner.sm), np.array(case.inputs, np.uint64)
            try:
                results = _run(runner, ptx, inputs, len(case.results))
            except RunError as error:
                failures.append(f"the case of {case.results[0][0]}: {error}")
                continue
            columns[number] = [[str(spelling), spelling.grade] for spelling, _ in case.results]
            for suffix, content in (
                ("ptx", ptx.encode()),
                ("inputs", inputs.T.tobytes()),
                ("results", results.T.tobytes()),
            ):
                archive.writestr(f"{number}.{suffix}", content)
        for spelling, binades in sweeps.functions() if with_sweeps else ():
            hashes[spelling] = sweeps.hashes(runner, spelling)
            for binade in binades:
                differences = np.diff(sweeps.sweep(runner, spelling, binade), prepend=np.zeros(1, np.uint32))
                archive.writestr(f"{spelling}.{binade}", differences.tobytes(), zipfile.ZIP_BZIP2)
        manifest = {"format": FORMAT, "card": runner.name, "driver": runner.driver, "sm": runner.sm}
        archive.writestr("manifest.json", json.dumps({**manifest, "columns": columns, "hashes": hashes}))
    partial.replace(path)
    return failures


def target_of(path: Path) -> int:
    with zipfile.ZipFile(path) as archive:
        return int(json.loads(archive.read("manifest.json"))["sm"])


def differences(runner: Runner, path: Path) -> Iterator[str]:
    """The first difference of each result that claims to be exact. wmma's layouts make no such claim."""
    with zipfile.ZipFile(path) as archive:
        for number, columns in json.loads(archive.read("manifest.json"))["columns"].items():
            recorded = np.frombuffer(archive.read(f"{number}.results"), np.uint64).reshape(len(columns), -1).T
            inputs = np.frombuffer(archive.read(f"{number}.inputs"), np.uint64).reshape(-1, len(recorded)).T
            results = _run(runner, archive.read(f"{number}.ptx").decode(), inputs, len(columns))
            for column, (spelling, grade) in enumerate(columns):
                wrong = np.flatnonzero(results[:, column] != recorded[:, column])
                if len(wrong) and grade != "approximate" and not spelling.startswith("wmma"):
                    row = wrong[0]
                    sources = ", ".join(f"{word:#x}" for word in inputs[row][:4])
                    ours, theirs = results[row, column], recorded[row, column]
                    yield f"{spelling} on {sources}: {ours:#x}, but the card gave {theirs:#x}"
