"""diff on each generation, under each of its names."""

import unittest

from diff_case import ADD, CORRECT, DiffCase
from harness import ROOT, need

ENTRY_STATES = ROOT / "tests/diff/entry_states.ll"
# A generic pointer needs an aperture, which GFX8 finds in memory.
GENERIC = """
@tile = internal addrspace(3) global [64 x i32] poison
define amdgpu_kernel void @f(ptr addrspace(1) %out, i32 %v, i8 %unaligns) #0 {
  %p = addrspacecast ptr addrspace(3) @tile to ptr
  store volatile i32 %v, ptr %p
  %r = load volatile i32, ptr addrspace(3) @tile
  store i32 %r, ptr addrspace(1) %out
  ret void
}
"""


class Gpus(DiffCase):
    def test_correct_code_agrees(self):
        for options in [["gfx803"], ["gfx1010"], ["gfx1030", "--llc-arg=-mattr=+wavefrontsize64"]]:
            found = self.diff(CORRECT, ENTRY_STATES, "--target", *options)
            # That is llc's own fault: see examples/findings/gfx8-aperture-from-null.ll.
            expected = ["flat_scratch"] if options == ["gfx803"] else []
            self.assertEqual([each["name"] for each in found if each["verdict"] != "agrees"], expected, options)

    def test_each_name_is_a_target(self):
        wrong = self.wrong_llc()
        for name, gpu in [
            ("tonga", "gfx802"),
            ("polaris10", "gfx803"),
            ("gfx90c", "gfx90c"),
            ("gfx1036", "gfx1036"),
            ("gfx10-3-generic", "gfx10-3-generic"),
            ("sm_20", "sm_20"),
            ("sm_121f", "sm_121f"),
        ]:
            [found] = self.diff(self.write("f.ll", ADD), "--target", name, "--input=x=3,y=4", "--llc", wrong)
            self.assertEqual((found["target"], found["got"]), (gpu, "0xffffffff (-1)"))

    def test_a_function_may_name_its_gpu_in_another_way(self):
        ir = "; RUN: llc -mtriple=amdgcn -mcpu=gfx803 < %s\n" + ADD.replace("{", '"target-cpu"="fiji" {')
        self.all_agree(ir)

    def test_apertures_with_no_register(self):
        for llc in ["llc-22", need("llc-16")]:
            for triple in ["amdgcn", "amdgcn-amd-amdhsa"]:
                self.all_agree(GENERIC, "--target=gfx803", "--llc", llc, f"--llc-arg=-mtriple={triple}")
        options = ["--target=gfx803", "--llc", need("llc-13"), "--function=flat_scratch"]
        self.assertIn("in a way of its own", self.diff(ENTRY_STATES, *options)[0]["reason"])
        gives_up = GENERIC + 'attributes #0 = { "amdgpu-no-implicitarg-ptr" }'
        self.assertEqual(self.verdicts(gives_up, "--target=gfx803"), {"f": "skipped"})
        self.all_agree(gives_up, "--target=gfx900")


if __name__ == "__main__":
    unittest.main()
