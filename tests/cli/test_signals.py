"""Signals, forks and exits end work in good order. A time limit here only catches a hang."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from harness import LANEWISE, Case, buffer, need

ENDLESS = "kernel void k(global ulong* x) { for (ulong i = 1; get_group_id(0) && i != x[0]; i += 2) x[1] = i; }"
HANGING = "#!/bin/bash\n[[ $* == *--version* ]] && exec llc-22 --version\nmktemp; echo $$ > pid.new; mv pid.new pid; exec sleep 600\n"
PRELUDE = f"""import os, signal, sys, threading, time, lanewise, numpy as np
k = lanewise.load_source({ENDLESS!r}, "cl").kernel()
endless = lambda **options: k[2, 1](np.zeros(2, np.uint64), max_instructions=1 << 60, **options)
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class Signals(Case):
    def setUp(self):
        super().setUp()
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.write("llc", HANGING).chmod(0o755)
        self.write("f.ll", "define i32 @f(i32 %x) { ret i32 %x }")

    def wait_until(self, condition):
        for _ in range(6000):
            if condition():
                return
            time.sleep(0.01)
        self.fail("it never happened")

    def start(self, *command):
        child = subprocess.Popen(
            command,
            cwd=self.folder,
            env={**os.environ, "TMPDIR": str(self.temporary)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: [signal.signal(each, signal.SIG_DFL) for each in (signal.SIGINT, signal.SIGHUP)],
        )
        self.enterContext(child)
        self.addCleanup(child.kill)
        return child

    def stop(self, child, number, is_due):
        """Gives its status and output, having checked that it left nothing."""
        self.wait_until(is_due)
        child.send_signal(number)
        status = child.wait(60)
        self.assertEqual([*self.temporary.iterdir(), *self.folder.glob(".lanewise*")], [])
        if (pid := self.folder / "pid").exists():
            self.wait_until(lambda: not is_running(pid.read_text().strip()))
            pid.unlink()
        return status, child.stdout.read()

    def assert_interrupted(self, arguments, number, is_due):
        status, output = self.stop(self.start(LANEWISE, *arguments, "--json"), number, is_due)
        self.assertEqual((status, json.loads(output)["status"]), (3, "fault"))

    def test_every_command_ends_its_compiler(self):
        for number, arguments in [
            (signal.SIGINT, ["diff", "f.ll"]),
            (signal.SIGTERM, ["info", "f.ll"]),
            (signal.SIGHUP, ["reduce", "f.ll", "--out=small.ll"]),
            (signal.SIGTERM, ["fuzz", "--target=gfx1100", "--seconds=600", "--jobs=1", "--out=found"]),
        ]:
            with self.subTest(arguments[0]):
                self.assert_interrupted([*arguments, "--llc=./llc"], number, (self.folder / "pid").exists)

    def test_a_run_keeps_its_trace_and_saves_nothing(self):
        self.launch_file(
            code=self.write("k.cl", ENDLESS), grid=[2], args=[buffer("x", "u64", count=2)], save={"x": "x.npy"}
        )
        self.assert_interrupted(
            ["run", "launch.yaml", "--trace=t.txt"], signal.SIGTERM, lambda: any(self.folder.glob(".lanewise*"))
        )
        self.assertEqual([(self.folder / name).exists() for name in ["t.txt", "x.npy"]], [True, False])

    def test_a_command_that_waits_for_a_pipe(self):
        child = self.start(LANEWISE, "run", "/dev/stdin", "--json")
        status, output = self.stop(
            child,
            signal.SIGINT,
            lambda: Path(f"/proc/{child.pid}/fd/3").exists() and len(os.listdir(f"/proc/{child.pid}/task")) > 1,
        )
        self.assertEqual((status, json.loads(output)["message"]), (3, "interrupted"))

    def test_python_calls(self):
        for call in ["lanewise.diff('f.ll', llc='./llc')", "lanewise.load('f.ll', llc='./llc')"]:
            child = self.start(
                sys.executable, "-c", f"import lanewise\ntry: {call}\nexcept KeyboardInterrupt: print('stopped')"
            )
            self.assertEqual(self.stop(child, signal.SIGINT, (self.folder / "pid").exists), (0, "stopped\n"))

    def python(self, script):
        child = self.start(sys.executable, "-c", PRELUDE + script)
        self.assertEqual(child.wait(120), 0)
        self.assertEqual(list(self.temporary.iterdir()), [])
        return child.stdout.read()

    def test_python_stops_whichever_thread_has_the_long_workgroup(self):
        script = """signal.signal(signal.SIGALRM, signal.default_int_handler)
for _ in range(6):
    try: signal.setitimer(signal.ITIMER_REAL, 0.1); endless(threads=2, engine="interpret")
    except KeyboardInterrupt: print(end=".")"""
        self.assertEqual(self.python(script), "......")

    def test_python_exits_under_daemon_threads(self):
        self.python("""for call in [endless, lambda: lanewise.diff("f.ll", llc="./llc")]: threading.Thread(target=call, daemon=True).start()
while not os.path.exists("pid"): time.sleep(0.01)""")
        self.wait_until(lambda: not is_running((self.folder / "pid").read_text().strip()))

    def test_a_forked_child_works_and_knows_a_torn_module(self):
        script = """threading.Thread(target=lambda: endless(engine="jit", threads=1), daemon=True).start()
while k._module._lock.acquire(blocking=False): k._module._lock.release(); time.sleep(0.001)
if os.fork() == 0:
    try: endless()
    except lanewise.BadInput as error: print("forked" in str(error))
    out = np.zeros(1, np.int32)
    lanewise.load_source("kernel void k(global int* x) { *x = 7; }", "cl").kernel()[1, 1](out, engine="jit")
    print(out[0], flush=True)
    os._exit(0)
os.wait()"""
        self.assertEqual(self.python(script), "True\n7\n")

    def test_the_callers_locale_does_not_matter(self):
        self.tool(need("localedef"), "-i", "de_DE", "-f", "ISO-8859-1", self.folder / "de_DE")
        script = f"""import locale
os.environ["LOCPATH"] = {str(self.folder)!r}
locale.setlocale(locale.LC_NUMERIC, "de_DE")
printing = lanewise.load_source('__global__ void k() {{ printf("%.1f ", 1.5); }}', "cu", target="sm_80").kernel()
print(printing[2, 1](threads=2).printed, locale.str(1.5))"""
        self.assertEqual(self.python(script), "1.5 1.5  1,5\n")
