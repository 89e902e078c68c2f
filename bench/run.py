#!/usr/bin/python3
"""Times each workload in lanewise and in vectorised C, in turns, and checks that their results are the same bits."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import workloads

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Timing:
    instructions: int
    native: float
    one_thread: float
    two_threads: float


def simulate(options: argparse.Namespace, launch: Path, threads: int) -> tuple[float, int]:
    command = [options.lanewise, "run", launch, "--json", f"--threads={threads}"]
    command += [f"--simd={options.simd}"] * bool(options.simd) + [f"--check={options.check}"] * bool(options.check)
    command += [f"--engine={options.engine}", *options.option]
    result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    if result["status"] != "ok":
        sys.exit(f"{launch.stem}: {result['message']}")
    left_out = result["seconds"]["jit"] if options.engine == "jit" else 0
    return result["seconds"]["execute"] - left_out, result["counters"]["wave_instructions"]


def measure(options: argparse.Namespace, name: str) -> Timing:
    workload = getattr(workloads.Inputs(options.size == "large", options.seed), name)()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        workloads.compile_kernel(name, folder, options.target, options.wave64)
        native = workloads.native_runner(name, workload, folder)
        launch = workloads.write_launch(name, workload, native()[1], folder)
        rounds = [
            (native()[0], *simulate(options, launch, 1), simulate(options, launch, 2)[0]) for _ in range(options.repeat)
        ]
    native_seconds, one_thread, instructions, two_threads = map(min, zip(*rounds, strict=True))
    return Timing(int(instructions), native_seconds, one_thread, two_threads)


def least_seconds(command: list[str]) -> float:
    def once() -> float:
        start = time.perf_counter()
        if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode > 1:
            sys.exit(f"{command[0]} failed")
        return time.perf_counter() - start

    return min(once() for _ in range(30))


def report_start_up(lanewise: str) -> None:
    """A compiler test runs one wave, so what counts is the whole process beside the compiler's."""
    with tempfile.TemporaryDirectory() as folder:
        source, code = f"{folder}/saxpy.ll", f"{folder}/saxpy.o"
        clang = ["clang-22", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-O3", "-nogpulib", "-S", "-emit-llvm"]
        clang.append("-Dget_global_id(axis)=__builtin_amdgcn_workitem_id_x()")
        subprocess.run([*clang, ROOT / "examples/saxpy.cl", "-o", source], check=True)
        compiling = least_seconds(["llc-22", "-mcpu=gfx1100", "-filetype=obj", source, "-o", code])
        running = least_seconds([lanewise, "run", os.fspath(ROOT / "examples/saxpy.yaml"), "--code", code])
    print(f"One wave: {running * 1e3:.1f} ms to run, {compiling * 1e3:.1f} ms in llc, ratio {running / compiling:.2f}")


def report_verdicts(lanewise: str) -> None:
    """The whole of `lanewise diff` on a small function, beside the llc that it includes."""
    for source in sorted((ROOT / "examples/reviews").glob("*.ll")):
        target = "sm_80" if "nvptx" in source.read_text() else "gfx1100"
        compiling = least_seconds(["llc-22", f"-mcpu={target}", os.fspath(source), "-o", "-"])
        checking = least_seconds([lanewise, "diff", os.fspath(source), f"--target={target}"])
        print(f"{source.stem}: {checking * 1e3:.0f} ms for a verdict, {checking / compiling:.1f} times llc")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(workloads.names())}; the default is all")
    parser.add_argument("--lanewise", default=os.fspath(ROOT / "build/lanewise"))
    parser.add_argument("--size", choices=["small", "large"], default="large")
    parser.add_argument("--target", default="gfx1100")
    parser.add_argument("--wave64", action="store_true")
    parser.add_argument("--engine", default="auto", help="with jit, the time to compile is left out")
    parser.add_argument("--simd")
    parser.add_argument("--check")
    parser.add_argument("--option", action="append", default=[], help="for lanewise run, as in --option=--profile")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeat", type=int, default=5, help="the least time counts")
    options = parser.parse_args()
    if unknown := set(options.names) - set(workloads.names()):
        parser.error(f"there is no workload named {min(unknown)}")

    print("| workload | C, ms | lanewise, ms | times C | M wave instructions/s | gain from 2 threads |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    figures = []
    for name in options.names or workloads.names():
        timing = measure(options, name)
        seconds = timing.one_thread
        figures.append((seconds / timing.native, timing.instructions / seconds / 1e6, seconds / timing.two_threads))
        print(
            f"| {name} | {timing.native * 1e3:.2f} | {seconds * 1e3:.1f} |",
            "{:.1f} | {:.0f} | {:.2f} |".format(*figures[-1]),
            flush=True,
        )
    means = map(statistics.geometric_mean, zip(*figures, strict=True))
    print("| geometric mean | | | {:.1f} | {:.0f} | {:.2f} |\n".format(*means))
    report_start_up(options.lanewise)
    report_verdicts(options.lanewise)


if __name__ == "__main__":
    main()
