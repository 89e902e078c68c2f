"""What the IR allows of launches, and of threads that share memory."""

import unittest

from diff_case import DiffCase

FENCED_BARRIER = """fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire"""
BROADCAST = """@cell = internal addrspace(3) global i32 poison
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %a) "amdgpu-flat-work-group-size"="64,64" {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 7, ptr addrspace(3) @cell
  {barrier}
  %seen = load i32, ptr addrspace(3) @cell
  {between}
  %leads = icmp eq i32 %id, 0
  br i1 %leads, label %put, label %end
put:
  store i32 %a, ptr addrspace(3) @cell
  br label %end
end:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %seen, ptr addrspace(1) %at
  ret void
}}"""
SWAP = f"""define amdgpu_kernel void @f(ptr addrspace(1) PROMISE %p) {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %id
  store i32 %id, ptr addrspace(1) %own
  {FENCED_BARRIER}
  %other = xor i32 %id, 1
  %its = getelementptr i32, ptr addrspace(1) %p, i32 %other
  %value = load i32, ptr addrspace(1) %its
  %out = getelementptr i32, ptr addrspace(1) %own, i32 1024
  store i32 %value, ptr addrspace(1) %out
  ret void
}}"""


class Launches(DiffCase):
    def only(self, ir, *options):
        [found] = self.diff(self.write("f.ll", ir), *options)
        return found

    def against(self, ir, other, *options):
        """The verdict on `ir` for the code of `other`."""
        self.tool("llc-22", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", self.write("other.ll", other))
        return self.only(ir, "--code=other.s", "--target=gfx1100", *options)

    def test_a_store_after_all_have_read_and_passed_a_barrier(self):
        found = self.only(BROADCAST.format(barrier=FENCED_BARRIER, between=FENCED_BARRIER))
        self.assertEqual((found["verdict"], found["discarded"]), ("agrees", 0))

    def test_a_barrier_without_a_release_leaves_a_race(self):
        for between in ["", FENCED_BARRIER.split("\n", 1)[1]]:
            found = self.only(BROADCAST.format(barrier=FENCED_BARRIER, between=between), "--input=a=1")
            self.assertIn("a data race", found["reason"])

    def test_an_atomic_is_atomic_only_within_its_scope(self):
        ir = """define amdgpu_kernel void @k(ptr addrspace(1) %p) {
          %old = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("SCOPE") monotonic
          ret void
        }"""
        for scope, launch, verdict in [
            ("wavefront", "%block=32", "agrees"),
            ("wavefront", "%block=64", "skipped"),
            ("workgroup", "%block=64", "agrees"),
            ("workgroup", "%grid=2", "skipped"),
            ("agent", "%grid=2", "agrees"),
        ]:
            self.assertEqual(self.only(ir.replace("SCOPE", scope), f"--input={launch}")["verdict"], verdict, scope)

    def test_threads_that_exchange_data_through_noalias(self):
        wrong = SWAP.replace("PROMISE", "").replace("xor i32 %id, 1", "xor i32 %id, 0")
        self.assertEqual(self.against(SWAP.replace("PROMISE", ""), wrong, "--input=%block=2")["verdict"], "miscompiled")
        self.assertIn("noalias", self.against(SWAP.replace("PROMISE", "noalias"), wrong, "--input=%block=2")["reason"])

    def test_a_kernel_is_launched_only_as_it_allows(self):
        amd = "define amdgpu_kernel void @k(ptr addrspace(1) %p) {} {{ store i32 1, ptr addrspace(1) %p\nret void }}"
        ptx = "define ptx_kernel void @k(ptr addrspace(1) %p) {} {{ store i32 1, ptr addrspace(1) %p\nret void }}"
        annotated = ptx.format("") + '\n!nvvm.annotations = !{!0}\n!0 = !{ptr @k, !"maxntidx", i32 8}'
        for target, ir, allowed, breach in [
            ("gfx1100", amd.format('"amdgpu-max-num-workgroups"="2,1,1"'), "%grid=2", "%grid=1x2"),
            ("gfx1100", amd.format('"amdgpu-flat-work-group-size"="4,8"'), "%block=2x2", "%block=3"),
            ("gfx1100", amd.format("!reqd_work_group_size !{i32 4, i32 2, i32 1}"), "%block=4x2", "%block=8"),
            ("sm_80", ptx.format('"nvvm.maxntid"="4,2"'), "%block=8", "%block=9"),
            ("sm_80", ptx.format('"nvvm.reqntid"="4,2"'), "%block=4x2", "%block=2x4"),
            ("sm_80", annotated, "%block=8", "%block=9"),
        ]:
            with self.subTest(ir):
                self.assertEqual(self.only(ir, "--target", target, f"--input={allowed}")["verdict"], "agrees")
                self.assertIn("attributes rule out", self.only(ir, "--target", target, f"--input={breach}")["reason"])

    def test_generated_launches_keep_to_the_limits(self):
        count = """define amdgpu_kernel void @k(ptr addrspace(1) %out) "amdgpu-max-num-workgroups"="1,1,1" {
          %arguments = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
          %groups = load i32, ptr addrspace(4) %arguments
          store i32 %groups, ptr addrspace(1) %out
          ret void
        }"""
        lonely = """define amdgpu_cs void @lonely(ptr addrspace(1) %p) "amdgpu-flat-work-group-size"="1,1" {
          %value = load i32, ptr addrspace(1) %p
          %next = add i32 %value, 11
          store i32 %next, ptr addrspace(1) %p
          ret void
        }"""
        for found in [self.only(count, "--passes=default<O2>"), self.only(lonely, "--llc-arg=-mtriple=amdgcn")]:
            self.assertEqual((found["verdict"], found["discarded"]), ("agrees", 0))

    def test_permlane64_has_a_result_only_in_a_wave_of_64(self):
        ir = """define i32 @f(i32 %keep, i32 %x) convergent {
          %r = call i32 @llvm.amdgcn.permlane64.i32(i32 %x)
          ret i32 %r
        }"""
        self.assertEqual(self.only(ir, "--target=gfx1100")["verdict"], "skipped")
        self.assertEqual(self.only(ir, "--target=gfx1100", "--llc-arg=-mattr=+wavefrontsize64")["verdict"], "agrees")

    def test_only_amd_has_constant_memory_inside_global(self):
        ir = """define i16 @f(ptr %p) {
          %constant = addrspacecast ptr %p to ptr addrspace(4)
          %r = load i16, ptr addrspace(4) %constant
          ret i16 %r
        }"""
        self.assertEqual(self.only(ir, "--target=sm_80")["verdict"], "skipped")
        self.assertEqual(self.only(ir, "--target=gfx1100")["verdict"], "agrees")


if __name__ == "__main__":
    unittest.main()
