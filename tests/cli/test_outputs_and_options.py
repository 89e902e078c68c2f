"""No output harms another file, and no option is ignored."""

import json
import os
import resource
import subprocess
from unittest import mock

import lanewise
import numpy as np
from harness import LANEWISE, Case, buffer, need

SOURCE = '#include "my values.h"\nkernel void NAME(global uint* x) { x[get_global_id(0) * STRIDE] += 1; }'
HEADER = "#ifndef STRIDE\n#define STRIDE 1\n#endif\n"


class WithKernel(Case):
    def setUp(self):
        super().setUp()
        self.write("k.cl", SOURCE)
        self.write("my values.h", HEADER)
        self.write("x.bin", bytes(4096))
        self.keys = {"code": "k.cl", "args": [buffer("x", file="x.bin")]}

    def contents(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def shell(self, command, **options):
        return subprocess.run(
            ["bash", "-c", command, LANEWISE], cwd=self.folder, capture_output=True, text=True, **options
        )


class Outputs(WithKernel):
    def test_no_output_replaces_an_input_or_another_output(self):
        os.link(self.folder / "k.cl", self.folder / "hard")
        (self.folder / "soft").symlink_to("x.bin")
        (self.folder / "ahead").symlink_to("new.json")
        self.write("gold.bin", bytes(4096))
        for options, saved in [
            *[([], name) for name in ["k.cl", "hard", "soft", "gold.bin", "launch.yaml", "my values.h"]],
            *[([option, "./k.cl"], "out") for option in ["--trace", "--html", "--annotate", "--timeline"]],
            (["--counters", "new.json"], "ahead"),
            (["--trace", "t", "--html", f"../{self.folder.name}/t"], "out"),
        ]:
            with self.subTest(options=options, saved=saved):
                path = self.launch_file(**self.keys, expect={"x": {"file": "gold.bin"}}, save={"x": saved})
                before = self.contents()
                self.lanewise("run", path, *options, status=2, says=["would"])
                self.assertEqual(self.contents(), before)

    def test_the_headers_of_hip_and_cuda_are_inputs_too(self):
        code = self.write("k.hip", '#include "my values.h"\n__global__ void k() {}')
        for target in ["gfx1100", "sm_80"]:
            self.launch("--annotate=my values.h", code=code, target=target, status=2, says=["a part of the source"])

    def test_a_mistake_leaves_every_file_alone(self):
        self.write("trace.txt", "earlier")
        self.launch_file(**self.keys, launches=None)
        before = self.contents()
        for launch in ["missing.yaml", "launch.yaml"]:
            self.lanewise("run", launch, "--trace=trace.txt", "--counters=c.json", status=2)
        self.assertEqual(self.contents(), before)

    def test_links_and_streams_are_written_through(self):
        (self.folder / "link").symlink_to("later.bin")
        self.launch_file(**self.keys, save={"x": "link"})
        self.write("log", "earlier\n")
        self.shell(
            '"$0" run launch.yaml --trace /dev/stdout >> log; "$0" run launch.yaml --trace new > new', check=True
        )
        self.assertTrue((self.folder / "link").is_symlink())
        self.assertEqual((self.folder / "later.bin").read_bytes()[:4], b"\1\0\0\0")
        self.assertRegex((self.folder / "log").read_text(), r"(?s)\Aearlier\n.*s_endpgm.*ran 1 wave")
        self.assertRegex((self.folder / "new").read_text(), r"(?s)s_endpgm.*ran 1 wave")
        self.lanewise("run", "launch.yaml", "--trace=/dev/stdout", status=2, says=["--json"])

    def test_failed_writes_are_errors(self):
        self.launch_file(code=self.assembly(""), buffers=[buffer("x", count=1 << 20)], save={"x": "out.bin"})
        before = self.contents()
        done = self.shell(
            '"$0" run launch.yaml --json', preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16,) * 2)
        )
        self.assertEqual((done.returncode, json.loads(done.stdout)["status"], self.contents()), (2, "error", before))
        for command in ["run none.yaml 2>/dev/full", "run none.yaml 2>&-", "coverage >&-", "coverage >/dev/full"]:
            self.assertEqual(self.shell(f'"$0" {command}').returncode, 2, command)

    def test_what_a_killed_run_left_blocks_nothing(self):
        self.launch_file(**self.keys, save={"x": "out.bin"})
        self.shell('touch .lanewise-$$-{0..20}; exec "$0" run launch.yaml', check=True)
        self.assertEqual((self.folder / "out.bin").stat().st_size, 4096)


class Options(WithKernel):
    def test_what_would_have_no_effect_is_refused(self):
        self.tool(
            "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-filetype=obj", self.assembly(""), "-o", "k.o"
        )
        for option in ["--flag=-O0", "--clang=clang-22", "--fuse"]:
            self.launch(option, code="k.o", status=2, says=["no effect"])
        self.launch(code="k.o", flags=["-O0"], status=2, says=["no effect"])
        self.launch("--llc=llc-22", **self.keys, status=2, says=["--llc", "clang"])
        for options in [["--code", ""], ["--target", ""], ["--check=none,races"], ["--stop-at=0", "--range=0-4"]]:
            self.launch(*options, **self.keys, status=2)
        self.launch("--stop-at=2", **self.keys, status=2, says=["reached"])
        self.launch("--trace=t.txt", "--workgroup=7", **self.keys, status=2, says=["nothing ran"])

    def test_the_environment_gives_defaults_that_need_have_no_effect(self):
        with mock.patch.dict(os.environ, LANEWISE_OPTIONS="--max-instructions=1 --fuse --llc=missing --target=gfx900"):
            self.launch(**self.keys, status=3)
            self.launch("--max-instructions=99", **self.keys)
            self.assertEqual(self.lanewise("info", "k.cl")["objects"][0]["target"], "gfx900")
            self.lanewise("diff", self.write("f.ll", "define i32 @f(i32 %x) { ret i32 %x }"), "--target=gfx1100")

    def test_llc_must_know_the_gpu_and_the_flags(self):
        code = self.write("k.ll", "define amdgpu_kernel void @k() { ret void }")
        self.launch("--flag=-mattr=+nonsense", code=code, status=2, says=["does not take"])
        self.launch(f"--llc={need('llc-14')}", code=code, status=2, says=["gfx1100", "not a recognized processor"])

    def test_python_keywords(self):
        source = "kernel void k(global int* x) { *x = VALUE; }"
        out = np.zeros(1, np.int32)
        for value, keywords in enumerate(
            [{"flag": "-DVALUE=0"}, {"flags": "-DVALUE=1"}, {"flag": ["-DVALUE=N"], "flags": ["-DN=2"]}]
        ):
            k = lanewise.load_source(source, "cl", **keywords).kernel()[1, 1]
            k(out)
            self.assertEqual(out[0], value)
        for keywords, words in [
            ({"target": "gfx900"}, "load"),
            ({"thread": None}, "threads"),
            ({"json": True}, "json"),
        ]:
            self.assertRaisesRegex(lanewise.BadInput, words, k, out, **keywords)

    def test_ir_for_another_gpu(self):
        code = self.write("k.ll", '\ufeffdefine amdgpu_kernel void @k() "target-cpu"="gfx900" { ret void }')
        self.assertEqual(self.launch(code=code)["counters"]["waves"], 1)
        self.launch("--target=gfx1100", code=code, status=2, says=["@k", "gfx900"])

    def test_a_name_is_never_taken_for_options(self):
        for name in ["@k.cl", "-k.cl"]:
            self.write(name, SOURCE)
            self.assertIn("kernel NAME", self.text("info", "--", name))
