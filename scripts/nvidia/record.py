"""The command line of record-nvidia."""

import argparse
import re
import sys
from pathlib import Path

from . import recording
from .cases import VERSIONS, all_cases
from .runners import Gpu, RunError

FOLDER = Path(__file__).resolve().parents[2] / "tests/ptx/recorded"


def main() -> None:
    parser = argparse.ArgumentParser(description="Records what an NVIDIA GPU computes, for the tests to replay.")
    parser.add_argument("--out", type=Path, default=FOLDER, help="the folder to write to (default: %(default)s)")
    parser.add_argument("--device", type=int, default=0, help="which GPU to use")
    parser.add_argument("--no-sweeps", action="store_true", help="leave out the .approx functions' binades and hashes")
    options = parser.parse_args()
    try:
        gpu = Gpu(options.device)
        if gpu.sm not in VERSIONS:
            raise RunError(f"{gpu.name} is sm_{gpu.sm}; the cases are for sm_70 to sm_121")
        options.out.mkdir(parents=True, exist_ok=True)
        path = options.out / (re.sub(r"\W+", "-", gpu.name.lower()) + ".zip")
        failures = recording.record(gpu, all_cases(gpu.sm), gpu.sm >= 75 and not options.no_sweeps, path)
    except (RunError, OSError) as error:
        sys.exit(f"record-nvidia: {error}")
    print(f"wrote {path}: {gpu.name}, {gpu.driver}")
    if failures:
        sys.exit("\n".join(failures))
