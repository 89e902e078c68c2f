; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; A product becomes v_fma_mixlo_f16 with +0 added, which turns -0 into +0.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU: fmul fptrunc
; function: f
; operations: fmul fptrunc store
; instructions: 4
; compiler: LLVM 22
; LANEWISE-INPUT: x=0x00000000,%block=64,%grid=1
; witness: x = 0x00000000 (0)
; output: g+0
; allowed: 0x8000 (-0)
; got: 0x0000 (0)
; rests on: v_fma_mixlo_f16 (disputed)

; Function Attrs: convergent
define amdgpu_kernel void @f(ptr addrspace(1) align 16 %g, float %x) #0 !reqd_work_group_size !0 {
  %1 = fmul float %x, -3.000000e+00
  %2 = fptrunc float %1 to half
  store half %2, ptr addrspace(1) %g, align 16
  ret void
}

attributes #0 = { convergent "amdgpu-flat-work-group-size"="64,64" }

!0 = !{i32 64, i32 1, i32 1}
