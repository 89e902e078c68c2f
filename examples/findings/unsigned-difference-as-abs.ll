; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; umax minus umin becomes the signed absolute value of a difference that overflows.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU: minmax or shl sub
; function: f
; operations: or shl store sub umax umin
; instructions: 7
; compiler: LLVM 22
; LANEWISE-INPUT: x=0x0000000000000000,%block=64,%grid=1
; witness: x = 0x0000000000000000 (0)
; output: g+0
; allowed: 0xffffffffffffffee (-18)
; got: 0x0000000000000012 (18)

declare i64 @llvm.umax.i64(i64, i64)

declare i64 @llvm.umin.i64(i64, i64)

; Function Attrs: convergent
define amdgpu_kernel void @f(ptr addrspace(1) align 16 %g, i64 %x) #0 !reqd_work_group_size !0 {
  %1 = shl i64 %x, 24
  %2 = or i64 16, %1
  %3 = call i64 @llvm.umax.i64(i64 %2, i64 -2)
  %4 = call i64 @llvm.umin.i64(i64 %2, i64 -2)
  %5 = sub i64 %3, %4
  store i64 %5, ptr addrspace(1) %g, align 16
  ret void
}

attributes #0 = { convergent "amdgpu-flat-work-group-size"="64,64" }

!0 = !{i32 64, i32 1, i32 1}
