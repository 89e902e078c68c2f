"""Calling functions, shaders and kernels as they are, and what their callers may rely on."""

import unittest

from diff_case import CORRECT, DiffCase
from harness import ROOT, need

ENTRY_STATES = ROOT / "tests/diff/entry_states.ll"
KERNELS = ["plain", "no_arguments", "layout", "only_z", "scratch", "flat_lds", "calls"]
SAME = "define i32 @f(i32 %x) {\nret i32 %x\n}"
AMD = """
define internal float @helper(float %x) noinline { %r = fmul float %x, 3.0  ret float %r }
define float @calls(float %x, i32 %i) {
  %a = alloca [8 x float], addrspace(5)
  call void @llvm.memset.p5.i32(ptr addrspace(5) %a, i8 0, i32 32, i1 false)
  %p = getelementptr float, ptr addrspace(5) %a, i32 %i
  store float %x, ptr addrspace(5) %p
  %v = load float, ptr addrspace(5) %a
  %r = call float @helper(float %v)
  ret float %r
}
define i32 @on_the_stack(<32 x i32> %a, i16 %b, ptr addrspace(5) byval([2 x i32]) %c) {
  %e = extractelement <32 x i32> %a, i32 31
  %w = zext i16 %b to i32
  %l = load i32, ptr addrspace(5) %c
  %s = add i32 %e, %w
  %r = sub i32 %s, %l
  ret i32 %r
}
define void @spaces(ptr addrspace(3) %l, ptr addrspace(5) %p, i32 inreg %u) {
  %v = load i32, ptr addrspace(3) %l
  %s = add i32 %v, %u
  store i32 %s, ptr addrspace(5) %p
  ret void
}
define i32 @lanes(i32 %x) {
  %c = icmp sgt i32 %x, 0
  %b = call i64 @llvm.amdgcn.ballot.i64(i1 %c)
  %t = trunc i64 %b to i32
  %n = call i32 @llvm.amdgcn.mbcnt.lo(i32 %t, i32 0)
  %d = call i32 @llvm.amdgcn.update.dpp.i32(i32 %n, i32 %x, i32 273, i32 15, i32 7, i1 false)
  %f = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %d)
  %r = call i32 @llvm.amdgcn.perm(i32 %d, i32 %f, i32 %x)
  ret i32 %r
}
@tile = internal addrspace(3) global [1024 x i32] poison
define amdgpu_kernel void @kernel(i8 %bias, ptr addrspace(1) %data, ptr addrspace(1) %total) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %data, i32 %t
  %v = load i32, ptr addrspace(1) %own
  %slot = getelementptr i32, ptr addrspace(3) @tile, i32 %t
  store i32 %v, ptr addrspace(3) %slot
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %first = load i32, ptr addrspace(3) @tile
  %b = sext i8 %bias to i32
  %s = add i32 %first, %b
  store i32 %s, ptr addrspace(1) %own
  %old = atomicrmw add ptr addrspace(1) %total, i32 %v monotonic
  ret void
}
"""
SHADERS = """
define amdgpu_ps float @pixel(float %unused, float inreg %a, float %b) { %r = fadd float %a, %b  ret float %r }
define amdgpu_gfx <3 x i8> @graphics(<3 x i8> %a, i8 inreg %b) {
  %r = insertelement <3 x i8> %a, i8 %b, i32 1
  ret <3 x i8> %r
}
define amdgpu_cs i64 @compute(i64 inreg %a, i64 inreg %b) { %r = mul i64 %a, %b  ret i64 %r }
"""
PTX = """
define i32 @lanes(i32 %x, { i8, double } %s) {
  %down = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %x, i32 3, i32 31)
  %c = icmp slt i32 %x, %down
  %b = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %c)
  %d = extractvalue { i8, double } %s, 1
  %i = call i32 @llvm.nvvm.d2i.rm(double %d)
  %r = call i32 @llvm.nvvm.prmt(i32 %b, i32 %i, i32 %x)
  ret i32 %r
}
define ptx_kernel void @kernel(ptr %out, float %x) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %f = uitofp i32 %t to float
  %s = call float @llvm.nvvm.add.rz.f(float %x, float %f)
  %p = getelementptr float, ptr %out, i32 %t
  store float %s, ptr %p
  ret void
}
"""


class Conventions(DiffCase):
    def test_correct_code_agrees(self):
        for options in [["gfx1100"], ["gfx1100", "--llc-arg=-O0"], ["gfx900", "--llc-arg=-global-isel"], ["sm_80"]]:
            self.all_agree(CORRECT.read_text(), "--target", *options)

    def test_amd_functions_and_kernels(self):
        for target in ["gfx1100", "gfx900"]:
            for flag in ["-O2", "-O0", "-mtriple=amdgcn", "-mattr=+wavefrontsize64"]:
                self.all_agree(AMD, "--target", target, f"--llc-arg={flag}")

    def test_each_release_has_its_own_entry_states(self):
        for llc, target in [("llc-14", "gfx900"), ("llc-16", "gfx1100"), ("llc-19", "gfx1100"), ("llc-19", "gfx900")]:
            options = ["--llc", need(llc), "--target", target, "--llc-arg=-mtriple=amdgcn"]
            for function in self.diff(ENTRY_STATES, *options, *(f"--function={name}" for name in KERNELS)):
                self.assertEqual(function["verdict"], "agrees", (llc, function))

    def test_a_ready_made_kernel_does_not_tell_its_entry_state(self):
        wrong = self.write("wrong.ll", ENTRY_STATES.read_text().replace("sub i64", "add i64"))
        for llc, target in [("llc-14", "gfx900"), ("llc-19", "gfx1100")]:
            options = ["--target", target, "--llc-arg=-mtriple=amdgcn", "--function=layout", "--code=k.o"]
            for source, output in [(ENTRY_STATES, None), (wrong, "out+0")]:
                self.tool(need(llc), "-mtriple=amdgcn", f"-mcpu={target}", "-filetype=obj", source, "-o", "k.o")
                [found] = self.diff(ENTRY_STATES, *options)
                self.assertEqual(
                    (found["verdict"], found.get("output")), ("miscompiled" if output else "agrees", output)
                )

    def test_a_wrong_kernel_of_the_bare_triple(self):
        llc = self.wrapper("""[[ -f $input ]] && sed -i 's/sub i64/add i64/' "$input" """, llc=need("llc-19"))
        self.write("f.ll", ENTRY_STATES.read_text().replace("@layout", '@"it\'s: odd"'))
        [found] = self.diff("f.ll", "--llc", llc, "--llc-arg=-mtriple=amdgcn", "--function=it's: odd")
        self.assertEqual(found["output"], "out+0")

    def test_shaders(self):
        for triple in ["amdgcn", "amdgcn-mesa-mesa3d", "amdgcn--amdpal"]:
            self.all_agree(SHADERS, "--target=gfx900", f"--llc-arg=-mtriple={triple}")

    def test_ptx(self):
        self.all_agree(PTX, "--target=sm_80")

    def test_what_a_function_must_leave_alone(self):
        self.assertEqual(self.with_code(SAME, "s_mov_b32 s40, 0; v_mov_b32 v48, 0")["verdict"], "agrees")
        for assembly, words in [
            ("s_mov_b32 s34, 0", "callee-saved s34"),
            ("s_add_u32 s32, s32, 16", "callee-saved s32"),
            ("v_mov_b32 v40, 0", "of v40"),
            ("s_or_saveexec_b32 s0, -1; v_mov_b32 v9, 0; s_mov_b32 exec_lo, s0", "inactive lane"),
            ("s_mov_b32 exec_lo, -1", "EXEC"),
        ]:
            self.assertIn(words, self.with_code(SAME, assembly)["allowed"])

    def test_faults_hangs_and_missing_waits(self):
        spill = "scratch_store_b32 off, v0, s32; scratch_load_b32 v0, off, s32"
        self.assertEqual(self.with_code(SAME, spill)["verdict"], "agrees")
        for assembly, words in [
            ("v_mov_b32 v1, 0; global_load_b32 v1, v[0:1], off", "fault"),
            ("spin:; s_add_u32 s0, s0, 1; s_branch spin", "budget"),
            (f"{spill}; s_setpc_b64 s[30:31]", "outstanding"),
        ]:
            self.assertIn(words, self.with_code(SAME, assembly)["got"])

    def test_unused_bits_are_junk(self):
        widens = "define i32 @f(i8 {} %x) {{\n%r = zext i8 %x to i32\nret i32 %r\n}}"
        self.assertEqual(self.with_code(widens.format(""), "s_nop 0")["verdict"], "miscompiled")
        self.assertEqual(self.with_code(widens.format("zeroext"), "s_nop 0")["verdict"], "agrees")
        narrows = "define {} i8 @f(i32 %x) {{\n%r = trunc i32 %x to i8\nret i8 %r\n}}"
        self.assertEqual(self.with_code(narrows.format(""), "s_nop 0")["verdict"], "agrees")
        self.assertIn("sign-extended", self.with_code(narrows.format("signext"), "s_nop 0")["allowed"])

    def test_a_negative_register_index(self):
        copies = "v_mov_b32 v1, v0; v_mov_b32 v0, 0; s_mov_b32 m0, -1; v_movrels_b32 v0, v2"
        self.assertEqual(self.with_code(SAME, copies)["verdict"], "agrees")

    def test_a_stray_store(self):
        stores = "define void @f(ptr addrspace(1) %p, i8 %x) {\nstore i8 %x, ptr addrspace(1) %p\nret void\n}"
        self.assertEqual(self.with_code(stores, "global_store_b8 v[0:1], v2, off")["verdict"], "agrees")
        self.assertEqual(self.with_code(stores, "global_store_b16 v[0:1], v2, off")["output"], "p+1")


if __name__ == "__main__":
    unittest.main()
