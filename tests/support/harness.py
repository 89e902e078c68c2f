"""Runs the lanewise program on files in a temporary folder."""

import functools
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KERNELS = ROOT / "tests/support/kernels"
LANEWISE = os.path.abspath(os.environ.get("LANEWISE", ROOT / "build/lanewise"))
STATUSES = ["ok", "mismatch", "error", "fault", "unsupported"]
HIP = ["clang-22", "-x", "hip", "-nogpuinc", "-nogpulib"]


def missing(what):
    """Skips the test. CI installs every tool, so there it fails."""
    raise (AssertionError if os.environ.get("CI") else unittest.SkipTest)(f"this test needs {what}")


def need(program):
    """The path of a program that a developer may not have."""
    return shutil.which(program) or missing(program)


def buffer(name, kind="u32", **data):
    return {"name": name, "type": kind, **data}


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def tool(self, *command):
        return subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    def text(self, *arguments):
        return self.tool(LANEWISE, *arguments)

    def lanewise(self, *arguments, status=0, says=()):
        """A `status` of None takes a success or a fault."""
        done = subprocess.run(
            [LANEWISE, *arguments, "--json"], cwd=self.folder, capture_output=True, timeout=120, check=False
        )
        result = json.loads(done.stdout)
        if status is None:
            status = 3 if done.returncode == 3 else 0
        self.assertEqual((done.returncode, result["status"]), (status, STATUSES[status]), result["message"])
        for words in says:
            self.assertIn(words, result["message"])
        return result

    def launch_file(self, **keys):
        return self.write("launch.yaml", json.dumps({"grid": [1], "block": [1], **keys}, default=str))

    def launch(self, *options, status=0, says=(), **keys):
        return self.lanewise("run", self.launch_file(**keys), *options, status=status, says=says)

    def on_both_engines(self, *options, status=0, **keys):
        """Gives the JIT's result, having checked that it is the interpreter's."""
        buffers = [argument["name"] for argument in keys.get("args", []) if "value" not in argument]
        outcomes = []
        for engine in ["interpret", "jit"]:
            saved = {name: f"{name}.saved" for name in buffers}
            result = self.launch(*options, "--threads=1", f"--engine={engine}", save=saved, status=status, **keys)
            outcome = {key: result[key] for key in ["message", "counters", "findings", "fidelity", "printf"]}
            outcomes.append(
                outcome | {name: hash((self.folder / name).read_bytes()) for name in saved.values() if status == 0}
            )
        self.assertEqual(*outcomes)
        if status == 0 and len(simd_sets()) > 1:
            self.assertGreater(result["seconds"]["jit"], 0)
        return result

    def assembly(self, body):
        """A gfx1100 kernel with no arguments."""
        descriptor = ".amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n.amdhsa_wavefront_size32 1"
        text = f".globl k\n.p2align 8\n.type k,@function\nk:\n{body}\ns_endpgm\n"
        return self.write("k.s", f"{text}.rodata\n.p2align 6\n.amdhsa_kernel k\n{descriptor}\n.end_amdhsa_kernel\n")


@functools.cache
def simd_sets():
    """Those that this computer can run."""
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {"portable": set(), "avx2": {"avx2", "fma"}, "avx512": {"avx512f", "avx512bw", "avx512dq", "avx512vl"}}
    return [name for name, features in needs.items() if features <= flags]
