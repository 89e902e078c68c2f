"""`lanewise diff` as people run it."""

import shlex
import unittest

from diff_case import ADD, CORRECT, DiffCase
from harness import ROOT, buffer, need

REVIEWS = ROOT / "examples/reviews"
KERNEL = """define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr i32, ptr addrspace(1) %p, i32 %t
  %v = load i32, ptr addrspace(1) %q
  %r = add i32 %v, %x
  store i32 %r, ptr addrspace(1) %q
  ret void
}
"""


class Command(DiffCase):
    def test_one_function_does_not_sink_the_rest(self):
        fails = 'define void @fails() {\n  call void asm "not_an_instruction ; }", ""()\n  ret void\n}\n'
        fails = 'target triple = "amdgcn-amd-amdhsa"\n' + fails
        skips = "define amdgpu_ps void @shader() { ret void }\ndeclare i32 @g()\ndefine i32 @skips() {\n  %r = call i32 @g()\n  ret i32 %r\n}\n"
        expected = {"fails": "compiler-failed", "add": "agrees", "shader": "compiler-failed", "skips": "skipped"}
        self.assertEqual(self.verdicts(fails + ADD + skips), expected)
        self.tool("llvm-as-22", "f.ll")
        self.assertEqual({each["name"]: each["verdict"] for each in self.diff("f.bc")}, expected)

    def test_the_report_replays(self):
        for target in ["gfx1100", "sm_80"]:
            [found] = self.diff(self.write("it's.ll", ADD), "--llc", self.wrong_llc(), "--target", target)
            self.assertEqual([(value["name"], value["value"]) for value in found["input"]], [("x", "0"), ("y", "1")])
            self.assertEqual((found["allowed"], found["got"]), ("0x00000001 (1)", "0xffffffff (-1)"))
            self.assertTrue(any("sub" in instruction for instruction in found["from"]))
            [again] = self.diff(*shlex.split(found["replay"])[2:])
            self.assertEqual((again["judged"], again["got"]), (1, found["got"]))
        [found] = self.diff(self.write("k.ll", KERNEL), "--llc", self.wrong_llc())
        self.assertEqual(self.diff(*shlex.split(found["replay"])[2:])[0]["got"], found["got"])

    def test_before_and_after(self):
        file, wrong = self.write("f.ll", ADD), self.wrong_llc()
        for before, after, change in [
            (wrong, "llc-22", "fixed"),
            ("llc-22", wrong, "broken"),
            (wrong, wrong, "still wrong"),
            ("llc-22", "llc-22", "right in both"),
        ]:
            self.assertEqual(self.diff(file, "--before", before, "--llc", after)[0]["change"], change)

    def test_a_launch_file(self):
        self.write("k.ll", KERNEL)
        self.write("wrong.ll", KERNEL.replace("= add", "= sub"))
        arguments = [buffer("p", values=[5, 6, 7]), {"name": "x", "type": "u32", "value": 2}]
        launch = self.launch_file(code="k.ll", block=[3], args=arguments)
        self.assertEqual(self.diff("k.ll", "--launch", launch)[0]["judged"], 3)
        [found] = self.diff("k.ll", "--launch", launch, "--llc", self.wrong_llc())
        self.assertEqual((found["output"], found["got"]), ("p+0", "0x00000003 (3)"))
        self.lanewise("diff", "--launch", launch, "--before-code", "k.ll")
        self.lanewise("diff", "--launch", launch, "--before-code", "wrong.ll", status=1)

    def test_sweeps_threads_and_opt(self):
        swaps = "define i16 @f(i16 %x) {\n  %r = call i16 @llvm.bswap.i16(i16 %x)\n  ret i16 %r\n}\n"
        [found] = self.diff(self.write("f.ll", swaps), "--passes=default<O2>")
        self.assertTrue(found["exhaustive"] and found["judged"] >= 65536)
        self.assertEqual(self.diff(CORRECT, "f.ll", "--threads=1"), self.diff(CORRECT, "f.ll", "--threads=5"))

    def test_one_value_in_65536(self):
        ir = "define i16 @f(i16 %x) {\n  ret i16 %x\n}\n"
        found = self.with_code(ir, "v_cmp_ne_u16 vcc_lo, 0x9d37, v0; v_cndmask_b32 v0, 0, v0")
        self.assertEqual(found["input"][0]["bits"], "0x9d37")

    def test_bad_input(self):
        self.write("f.ll", ADD)
        self.write("bad.ll", ADD.replace("%y\n", "%z\n"))
        for arguments, words in [
            (["bad.ll"], "bad.ll:2:"),
            (["f.ll", "bad.ll"], "bad.ll:2:"),
            (["missing.ll"], "missing.ll"),
            (["f.ll", "--function=ad"], "did you mean 'add'"),
            (["f.ll", "--llc=no-such-llc"], "cannot run"),
            (["f.ll", "--input=z=1"], "z is no argument"),
            (["f.ll", "--input=x=1.5"], "not an integer"),
            ([], "--before-code"),
        ]:
            self.lanewise("diff", *arguments, status=2, says=[words])

    def test_the_reviews(self):
        bfloat = ["--llc-arg=-global-isel", "--llc-arg=-global-isel-abort=0"]
        for file, options, wrong, right, got in [
            ("d129084-dot2-f16-dpp", ["--target=gfx1100"], "d129084-dropped-op-sel.s", "llc-22", None),
            ("d154824-mad-mix-ieee", ["--target=gfx900"], "d154824-unguarded.s", "llc-22", None),
            ("d150605-bfloat-add-as-half", ["--input=x=0x3f80,y=0x3f80", *bfloat], "llc-19", "llc-22", "0x4380"),
            ("d70367-mul24-known-bits", ["--target=gfx900"], "d70367-before.s", "llc-22", "0xffffffe0"),
            ("d154824-mad-mix-ieee", ["--target=fiji"], "d154824-unguarded-gfx8.s", "llc-22", None),
            (
                "d150605-bfloat-add-as-half",
                ["--target=gfx803", "--input=x=0x3f80,y=0x3f80", *bfloat],
                "llc-19",
                "llc-22",
                "0x4380",
            ),
            ("d70367-mul24-known-bits", ["--target=tonga"], "d70367-before.s", "llc-22", "0xffffffe0"),
            ("d135428-neg-ftz-f16", ["--input=x=0x0001"], "llc-22", "llc-15", "0x8000"),
        ]:
            for source, verdict in [(wrong, "miscompiled"), (right, "agrees")]:
                choice = ["--llc", need(source)] if source.startswith("llc") else ["--code", REVIEWS / source]
                [found] = self.diff(REVIEWS / f"{file}.ll", *options, *choice)
                self.assertEqual(found["verdict"], verdict, (file, source))
                if got and verdict == "miscompiled":
                    self.assertIn(got, found["got"])


if __name__ == "__main__":
    unittest.main()
