"""The syntax of --input, and the inputs that a verdict gives back."""

import shlex
import subprocess
import unittest

from diff_case import DiffCase
from harness import LANEWISE

# As the IR spells them.
NAMES = [
    "a b",
    "a,b",
    "a=b",
    r"\22",
    r"\\",
    r"a\0Ab",
    "-x",
    "5",
    "5:x",
    "%lanes",
    "v[0]",
    "p+4",
    "it's $HOME",
    "é",
    r"\FF",
]
IR = """define i8 @f(i8 %x, <2 x half> %v, ptr addrspace(1) %p, i32 inreg %u) {
  %loaded = load i8, ptr addrspace(1) %p
  %r = udiv i8 %loaded, %x
  ret i8 %r
}"""


class Inputs(DiffCase):
    def test_a_replay_takes_any_name(self):
        for name in NAMES:
            for kind, body in [
                ("i32", f'%r = add i32 %"{name}", 0'),
                ("<2 x i32>", f'%r = extractelement <2 x i32> %"{name}", i32 1'),
                ("ptr addrspace(1)", f'%r = load i32, ptr addrspace(1) %"{name}"'),
            ]:
                with self.subTest(name=name, kind=kind):
                    found = self.with_code(
                        f'define i32 @f({kind} %"{name}") {{ {body} ret i32 %r }}', "v_mov_b32 v0, 0"
                    )
                    self.assertRegex(found["replay"], "^[ -~]+$")
                    [again] = self.diff(*shlex.split(found["replay"])[2:])
                    self.assertEqual((again["verdict"], again["input"]), ("miscompiled", found["input"]))

    def test_a_name_may_be_spelt_in_several_ways(self):
        ir = 'define i32 @f(i32 %"é", ptr addrspace(1) %p) { %r = load i32, ptr addrspace(1) %p ret i32 %r }'
        for text in ["é=7,p+0=9", '"é"=7 "p"+0x0=9', '00:"\\c3\\A9"=7,\r\n0:p+00=9\r\n']:
            found = self.with_code(ir, "v_mov_b32 v0, 0", f"--input={text}")
            self.assertEqual([value["value"] for value in found["input"]], ["7", "9"], text)

    def test_an_unnamed_argument_does_not_take_a_name(self):
        found = self.with_code("define i32 @f(i32 %arg1, i32) { ret i32 %0 }", "", "--input=arg1=1,arg1_=2")
        self.assertEqual((found["allowed"], found["got"]), ("0x00000002 (2)", "0x00000001 (1)"))

    def test_mistakes_are_errors_whatever_the_verdict_would_be(self):
        """With x left at 0, the division is undefined."""
        self.write("f.ll", IR)
        for text, words in [
            ("X=1", "X is no argument"),
            ("v[2]=1", "v[2] is no argument"),
            ("p=1", "p is a pointer"),
            ("q+0=1", "q is no argument"),
            ("x+0=1", "x+0 is not in a buffer"),
            ("p+1000000=1", "p+1000000 is not in a buffer"),
            ("x=1,p+1=1", "p+1 is no place that the function loads from"),
            ("3:u=1", "u is the same in all lanes"),
            ("3:x=1,%lanes=1", "3:x is for a lane that does not run"),
            ("4294967296:x=1", "a lane that does not run"),
            ('x=1,"x"=2', "given twice"),
            ("%lanes=1,%lanes=3", "given twice"),
            ("%lanes=0", "no lane"),
            ("%x=1", "not a setting"),
            ('"x=1', "not closed"),
            ('"\\x"=1', "not a name"),
            ("x", "not NAME=VALUE"),
            ("x=256", "does not fit in 8 bits"),
            ("x=-129", "does not fit in 8 bits"),
            ("p+0=0x100", "does not fit in 8 bits"),
            ("v[0]=70000", "too large"),
            ("v[0]=0x10000", "no bit pattern"),
        ]:
            done = subprocess.run(
                [LANEWISE, "diff", "f.ll", f"--input={text}"],
                cwd=self.folder,
                capture_output=True,
                text=True,
                check=False,
            )
            self.assertEqual(done.returncode, 2, text)
            self.assertIn(words, done.stderr)

    def test_a_replay_has_no_data_that_is_not_loaded(self):
        ir = """define i32 @f(ptr addrspace(1) %p, i32 %i) {
          %low = and i32 %i, 63
          %at = getelementptr i32, ptr addrspace(1) %p, i32 %low
          %r = load i32, ptr addrspace(1) %at
          ret i32 %r
        }"""
        for seed in range(3):
            replay = shlex.split(self.with_code(ir, "v_mov_b32 v0, 0", f"--seed={seed}")["replay"])
            self.all_agree(ir, *[word for word in replay if word.startswith("--input")])

    def test_a_conviction_says_if_it_rests_on_the_bits_of_a_nan(self):
        ir = "define half @f(half %x) ATTRIBUTE { %r = fneg half %x ret half %r }"
        [guess] = self.diff(self.write("f.ll", ir.replace("ATTRIBUTE", "")), "--target=sm_80", "--input=x=0x7e01")
        self.assertEqual(guess["verdict"], "miscompiled")
        self.assertIn("NaN", guess["rests_on"][0])
        # Here neg.ftz also flushes a denormal, which is the better witness.
        flushing = ir.replace("ATTRIBUTE", '"denormal-fp-math-f32"="preserve-sign"')
        for seed in range(3):
            [firm] = self.diff(self.write("f.ll", flushing), "--target=sm_80", f"--seed={seed}")
            self.assertEqual((firm["verdict"], firm["rests_on"]), ("miscompiled", []))

    def test_a_conviction_says_if_it_rests_on_the_neg_of_an_integer(self):
        ir = """define <2 x i16> @f(<2 x i16> %x, <2 x i16> %y) {
          %n = xor <2 x i16> %x, splat (i16 -32768)
          %r = add <2 x i16> %n, %y
          ret <2 x i16> %r
        }"""
        guess = self.with_code(ir, "v_pk_add_u16 v0, v0, v1 neg_lo:[1,0] neg_hi:[1,0]")
        self.assertEqual((guess["verdict"], guess["rests_on"]), ("miscompiled", ["v_pk_add_u16 (approximate)"]))
        self.assertEqual(self.with_code(ir, "v_pk_add_u16 v0, v0, v1")["rests_on"], [])


if __name__ == "__main__":
    unittest.main()
