"""Status 0 means that something was checked and all of it held, and only the compiler's failures count against it."""

import unittest

from diff_case import ADD, DiffCase
from harness import need

DIVIDE = "define i32 @divide(i32 %x, i32 %y) {\n  %r = udiv i32 %x, %y\n  ret i32 %r\n}\n"
SKIPPED = "declare i32 @g()\ndefine i32 @skipped() {\n  %r = call i32 @g()\n  ret i32 %r\n}\n"
REFUSES = '{ echo "error: no division here" >&2; exit 1; }'


class Statuses(DiffCase):
    def setUp(self):
        super().setUp()
        self.write("f.ll", ADD + DIVIDE)

    def on_division(self, action):
        return self.wrapper(f'grep -qs udiv "$input" && {action}')

    def functions(self, *options, status):
        return {each["name"]: each for each in self.lanewise("diff", *options, status=status)["functions"]}

    def test_a_crash_fails(self):
        for crash in ["kill -SEGV $$", "exit 139", '{ echo "LLVM ERROR: Cannot select"; exit 1; }']:
            found = self.functions("f.ll", "--llc", self.on_division(crash), status=1)
            self.assertEqual(found["add"]["verdict"], "agrees")
            self.assertEqual((found["divide"]["verdict"], found["divide"]["crashed"]), ("compiler-failed", True))
        self.lanewise("diff", "f.ll", "--function=add", "--llc", self.on_division("kill -SEGV $$"))

    def test_a_crash_that_needs_two_functions_is_not_lost(self):
        llc = self.on_division('grep -q "= add" "$input" && kill -SEGV $$')
        self.assertIn("other functions", self.functions("f.ll", "--llc", llc, status=1)["add"]["reason"])

    def test_a_refusal_fails_only_if_it_is_new(self):
        llc = self.on_division(REFUSES)
        self.assertFalse(self.functions("f.ll", "--llc", llc, status=0)["divide"]["crashed"])
        self.assertEqual(
            self.functions("f.ll", "--llc", llc, "--before=llc-22", status=1)["divide"]["change"], "broken"
        )
        self.assertEqual(self.functions("f.ll", "--before", llc, status=0)["divide"]["change"], "fixed")

    def test_strict(self):
        self.write("skips.ll", ADD + SKIPPED)
        self.write("lines.ll", "; RUN: llc -mtriple=amdgcn -mcpu=tahiti < %s\n; RUN: llc -mtriple=nvptx64 %s\n" + ADD)
        self.write("empty.ll", "")
        self.lanewise("diff", "f.ll", "--strict")
        for arguments, words in [
            (["skips.ll"], "@skipped"),
            (["lines.ll"], "lines.ll:1:"),
            (["f.ll", "empty.ll"], "empty.ll"),
            (["f.ll", "--llc", self.on_division(REFUSES)], "no division here"),
        ]:
            self.lanewise("diff", *arguments)
            self.lanewise("diff", *arguments, "--strict", status=4, says=[words])

    def test_a_name_must_be_in_some_file(self):
        self.write("g.ll", ADD.replace("@add", "@other"))
        self.assertEqual(len(self.diff("f.ll", "g.ll", "--function=add", "--function=other")), 2)
        self.lanewise("diff", "f.ll", "g.ll", "--function=add", "--function=otehr", status=2, says=["mean 'other'"])

    def test_what_an_older_compiler_cannot_take_is_not_fixed(self):
        self.write("new.ll", "define i32 @f(ptr captures(none) %p) {\n  %r = load i32, ptr %p\n  ret i32 %r\n}\n" + ADD)
        self.tool("llvm-as-22", "new.ll")
        found = self.functions("new.ll", "--before", need("llc-19"), status=0)
        self.assertEqual((found["f"]["change"], found["add"]["change"]), ("unknown", "right in both"))
        for arguments, words in [
            (["new.bc", "--target=gfx900", "--function=f"], "cannot read the IR"),
            (["f.ll", "--target=gfx1100"], "does not know the GPU"),
            (["f.ll", "--target=gfx900", "--llc-arg=-amdgpu-enable-image-intrinsic-optimizer"], "does not take"),
        ]:
            found = self.functions(*arguments, "--before", need("llc-14"), status=0).popitem()[1]
            self.assertEqual(found["change"], "unknown")
            self.assertIn(words, found["reason_before"])
        self.lanewise("diff", "f.ll", "--before", need("llc-14"), "--strict", status=4)

    def test_an_object_is_our_own_wish(self):
        llc = self.wrapper("[[ $* == *-filetype=obj* ]] && kill -SEGV $$")
        found = self.functions("f.ll", "--llc", llc, status=0)["divide"]
        self.assertEqual(found["verdict"], "agrees")
        self.assertIn("-filetype=obj", found["warnings"][0])
        self.lanewise("diff", "f.ll", "--llc", llc, "--llc-arg=-filetype=obj", status=1)
        self.all_agree(ADD, "--llc-arg=-mtriple=amdgcn-amd-amdpal")

    def test_a_runtime_that_is_not_linked(self):
        calls = "s_getpc_b64 s[4:5]; s_add_u32 s4, s4, __helper@rel32@lo+4; s_addc_u32 s5, s5, __helper@rel32@hi+12"
        found = self.with_code(ADD.replace("@add", "@f"), f"{calls}; s_setpc_b64 s[4:5]")
        self.assertEqual(
            (found["verdict"], found["reason"]), ("skipped", "its code needs __helper, which is not linked in")
        )

    def test_trouble_with_the_computer_is_no_verdict(self):
        full = self.wrapper('[[ -f $input ]] && exec llc-22 -mtriple=amdgcn "$input" -o /dev/full')
        self.lanewise("diff", "f.ll", "--llc", full, status=2, says=["No space left"])
        self.lanewise("diff", "f.ll", "--llc", self.on_division("kill -TERM $$"), status=2, says=["SIGTERM"])
        self.lanewise("diff", "f.ll", "--llc=true", status=2, says=["wrote no output"])

    def test_no_option_is_ignored(self):
        for options, words in [
            (["--opt=opt-22"], "--opt does nothing"),
            (["--passes=instcombin"], "unknown pass name"),
            (["--code=f.s", "--llc=llc-22"], "--llc does nothing"),
            (["--code=f.s", "--llc-arg=-O0"], "-O0 would do nothing"),
            (["--code=f.o", "--llvm-mc=llvm-mc-22"], "--llvm-mc does nothing"),
            (["--input=x=1", "--effort=2"], "--effort does nothing"),
            (["--input=x=1", "--seed=2"], "--seed does nothing"),
            (["--target=gfx900", "--llc-arg=-mcpu=gfx906"], "the target is gfx900"),
            (["--llc-arg=-globl-isel"], "does not take -globl-isel"),
            (["--llc-arg=-mattr=+wavefrontsize46"], "wavefrontsize46"),
            (["--llc-arg=-O7"], "does not take -O7"),
            (["--llc-arg=-stop-after=finalize-isel"], "no code"),
            (["--llc-arg=@flags"], "is no flag"),
        ]:
            self.lanewise("diff", "f.ll", *options, status=2, says=[words])
        for option in ["--function=f", "--effort=2", "--llc-arg=-O0", "--before=llc-22", "--strict"]:
            self.lanewise("diff", "--launch=k.yaml", "--before-code=k.o", option, status=2, says=["two binaries"])


if __name__ == "__main__":
    unittest.main()
