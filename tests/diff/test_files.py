"""Files of IR as people write and save them: their RUN lines, encodings, names, depth and size."""

import json
import os
import subprocess
import unittest

from diff_case import ADD, DiffCase
from harness import LANEWISE, ROOT

AMD = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900"
BOM = "\ufeff"


class RunLines(DiffCase):
    def builds(self, lines, *options, says=()):
        result = self.lanewise("diff", self.write("f.ll", f"{lines}\n{ADD}"), "--input=x=1", *options, says=says)
        return [(each["triple"], each["target"], *each["llc_args"]) for each in result["functions"]]

    def test_each_line_that_emits_code_is_a_build(self):
        lines = f"""{AMD} < %s | FileCheck %s
; RUN: llc -global-isel -march=amdgcn \\
; RUN:   -mcpu gfx1100 -info-output-file={self.folder}/log %s -o - | FileCheck %s
; RUN: not llc -mtriple=amdgcn -mcpu=gfx906 < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx906 -stop-after=finalize-isel < %s
; RUN: llc -mtriple=nvptx64 -mcpu=sm_70 < %s
; END.
{AMD} -O0 < %s"""
        expected = [("amdgcn", "gfx900"), ("amdgcn", "gfx1100", "-global-isel"), ("nvptx64", "sm_70")]
        for text in [lines, BOM + lines.replace("\n", "\r\n"), lines.replace("\n", "\r")]:
            self.assertEqual(self.builds(text, "--strict"), expected)
        self.assertFalse((self.folder / "log").exists())

    def test_a_line_is_read_as_a_shell_reads_it(self):
        for rest, flags in [
            ("%s -o %t && FileCheck -check-prefix=A %s < %t", []),
            ("-pass-remarks='a|b' -O0 <%s 2>&1 >%t", ["-O0"]),
            ('-mattr "-xnack" %s; echo -n', ["-mattr=-xnack"]),
            ("-misched-prera-direction=topdown < %s", ["-misched-prera-direction=topdown"]),
        ]:
            self.assertEqual(self.builds(f"{AMD} {rest}"), [("amdgcn", "gfx900", *flags)])

    def test_march_keeps_the_rest_of_the_triple(self):
        lines = '; RUN: llc -march=amdgcn -mcpu=gfx900 < %s\ntarget triple = "amdgcn-amd-amdhsa"'
        self.assertEqual(self.builds(lines), [("amdgcn-amd-amdhsa", "gfx900")])

    def test_the_users_flags_win(self):
        lines = f"{AMD} -O3 < %s\n; LANEWISE-ARGS: -global-isel"
        found = self.builds(lines, "--llc-arg=-O0", "--llc-arg=-global-isel=0")
        self.assertEqual(found, [("amdgcn", "gfx900", "-O0", "-global-isel=0")])

    def test_a_line_that_cannot_be_followed_is_named(self):
        for line, words in [
            ("; RUN: llc -mtriple=amdgcn -mcpu=tahiti < %s", "tahiti is not modelled"),
            (f"{AMD} -load x.so < %s", "may not pass -load=x.so"),
            (f"{AMD} %{{flags}} < %s", "%{flags}"),
            ("; RUN: opt -O2 %s | llc -mtriple=amdgcn -mcpu=gfx900", "does not read the file itself"),
        ]:
            self.assertEqual(len(self.builds(f"{AMD} < %s\n{line}", says=["f.ll:2:", words])), 1)
            self.lanewise("diff", self.write("f.ll", f"{line}\n{ADD}"), status=4, says=[words, "--target"])

    def test_the_ir_says_which_gpu_it_is_for(self):
        ir = "define i32 @f() {\n  %r = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n  ret i32 %r\n}\n"
        self.assertEqual(self.diff(self.write("f.ll", ir))[0]["target"], "sm_80")
        self.assertEqual(self.builds("; no amdgpu_ps here"), [("amdgcn-amd-amdhsa", "gfx1100")])


class Files(DiffCase):
    def test_a_finding_keeps_its_flags_however_it_is_saved(self):
        text = (ROOT / "examples/findings/gisel-clamp-of-nan.ll").read_text()
        for saved in ["\n" + text, BOM + text.replace("\n", "\r\n"), text.replace("; LANEWISE", "  ;;LANEWISE")]:
            self.lanewise("diff", self.write("f.ll", saved), "--target=gfx1100", status=1)
        self.lanewise("diff", self.write("f.ll", text.encode("utf-16")), status=2, says=["UTF-16"])

    def test_a_pipe_is_read_once(self):
        for command, name, status in [("diff", "-", 1), ("diff", "/dev/stdin", 1), ("reduce", "/dev/stdin", 0)]:
            words = [LANEWISE, command, name, "--llc", self.wrong_llc()]
            done = subprocess.run(words, input=ADD, capture_output=True, text=True, check=False)
            self.assertEqual(done.returncode, status, done.stderr)
            self.assertIn("0xffffffff", done.stdout)

    def test_names_stay_text_in_a_replay(self):
        ir = ADD.replace("@add", '@"-a $(touch ran) \'b\\0A\\FF"')
        environment = {**os.environ, "PATH": f"{os.path.dirname(LANEWISE)}:{os.environ['PATH']}"}
        for name in ["-f.ll", "@f.ll", "a 'b'\n$(touch ran).ll"]:
            self.write(name, ir)
            words = [LANEWISE, "diff", "--llc", self.wrong_llc()]
            output = [
                subprocess.run([*words, *form, "--", name], cwd=self.folder, capture_output=True, check=False).stdout
                for form in ([], ["--json"])
            ]
            for replay in [
                output[0].split(b"replay ")[1].split(b"\n")[0],
                json.loads(output[1])["functions"][0]["replay"],
            ]:
                again = subprocess.run(
                    ["bash", "-c", replay], cwd=self.folder, env=environment, capture_output=True, check=False
                )
                self.assertEqual(again.returncode, 1, again.stderr)
        self.assertFalse((self.folder / "ran").exists())

    def test_names_stay_text_in_a_finding(self):
        self.write("f.ll", ADD.replace("%x", '%"x RUN: touch ran\\0D\\0ALANEWISE-ARGS: -O0"'))
        self.lanewise("reduce", "f.ll", "--llc", self.wrong_llc(), "--llc-arg=-mtriple=amdgcn", "--out=small.ll")
        self.assertEqual((self.folder / "small.ll").read_text().split("; END.\n")[0].count("RUN:"), 1)
        [found] = self.diff("small.ll", "--llc", self.wrong_llc(), "--target=gfx1100")
        self.assertEqual((found["verdict"], found["triple"], found["llc_args"]), ("miscompiled", "amdgcn", []))

    def test_deep_nesting_is_refused(self):
        def nested(start, middle, end):
            return start * 50_000 + middle + end * 50_000

        def chain(link, last, count=50_000):
            return "".join(link.format(index, index + 1) + "\n" for index in range(count)) + last.format(count) + "\n"

        types = "%t{} = type {{ %t{} }}", "%t{} = type {{ i32 }}"
        nodes = "!{} = !{{!{}}}", "!{} = !{{}}"
        for ir in [
            f"@g = external global {nested('[1 x ', 'i32', ']')}",
            f"@g = external global {nested('{', '', '}')}",
            f"@g = global i64 {nested('add (i64 ', 'ptrtoint (ptr @g to i64)', ', i64 1)')}",
            f"@g = global ptr {nested('no_cfi ', '@add', '')}",
            f"!n = !{{!0}}\n!0 = {nested('!{', '', '}')}",
            chain(*types, 2000) + "define void @f() {\n  %a = alloca %t0\n  ret void\n}",
            "\n".join(reversed(chain(*types).splitlines())),
            chain(*nodes) + "!n = !{!0}",
            chain("@a{} = alias i32, ptr @a{}", "@a{} = global i32 0"),
        ]:
            self.lanewise("diff", self.write("f.ll", ADD + ir), status=2, says=["f.ll", "nested more than"])
        self.tool("llvm-as-22", self.write("f.ll", f"@g = external global {'[1 x ' * 2000}i32{']' * 2000}"))
        self.lanewise("diff", "f.bc", status=2, says=["types are nested"])
        self.all_agree(ADD + chain(*nodes, 5000) + "!n = !{!0}")

    def test_bad_ir_with_debug_information(self):
        ir = ADD.replace("%x, %y", "%r, %y") + '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}'
        self.lanewise("diff", self.write("f.ll", ir), status=2, says=["not valid"])

    def test_a_part_of_a_large_file_holds_only_what_it_needs(self):
        entities = """
%pair.N = type { i32, i32 }
$f.N = comdat any
@table.N = internal addrspace(1) constant %pair.N { i32 N, i32 7 }
define internal i32 @get.N() #N {
  %r = load i32, ptr addrspace(1) @table.N, !invariant.load !N
  ret i32 %r
}
define linkonce_odr { i32 } @f.N() comdat {
  %v = call i32 @get.N()
  %r = insertvalue { i32 } poison, i32 %v, 0
  ret { i32 } %r
}
attributes #N = { noinline "label"="N" }
!N = !{}
"""
        used = '@llvm.used = appending global [1 x ptr] [ptr @f.9], section "llvm.metadata"\n'
        self.write("f.ll", used + "".join(entities.replace("N", str(number)) for number in range(200)))
        self.tool("llvm-as-22", "f.ll")
        llc = self.wrapper('[[ -f $input ]] && cp "$input" given')
        for file in ["f.ll", "f.bc"]:
            [found] = self.diff(file, "--function=f.123", "--llc", llc)
            given = (self.folder / "given").read_text()
            self.assertEqual(found["verdict"], "agrees", found)
            self.assertEqual(
                [given.count(word) for word in ["define ", "= type", " constant ", "unreachable"]], [3, 1, 1, 1]
            )


if __name__ == "__main__":
    unittest.main()
