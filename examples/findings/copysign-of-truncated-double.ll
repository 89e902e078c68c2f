; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; The sign is taken from bit 15 of the double's high word, not bit 31.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU: copysign fptrunc, in amdgpu-isel
; function: f
; operations: copysign fptrunc store
; instructions: 4
; compiler: LLVM 22
; pass: amdgpu-isel
; LANEWISE-INPUT: x[0]=0x0000000000000000,x[1]=0x0000000000000000,x[2]=0x0000000000000000,x[3]=0xc3e0000000000000,%block=64,%grid=1
; witness: x[0] = 0x0000000000000000 (0), x[1] = 0x0000000000000000 (0), x[2] = 0x0000000000000000 (0), x[3] = 0xc3e0000000000000 (-9.223372036854776e+18)
; output: g+6
; allowed: 0x8000 (-0)
; got: 0x0000 (0)

declare <4 x half> @llvm.copysign.v4f16(<4 x half>, <4 x half>)

; Function Attrs: convergent
define amdgpu_kernel void @f(ptr addrspace(1) align 16 %g, <4 x double> %x) #0 !reqd_work_group_size !0 {
  %1 = fptrunc <4 x double> %x to <4 x half>
  %2 = call <4 x half> @llvm.copysign.v4f16(<4 x half> zeroinitializer, <4 x half> %1)
  store <4 x half> %2, ptr addrspace(1) %g, align 16
  ret void
}

attributes #0 = { convergent "amdgpu-flat-work-group-size"="64,64" }

!0 = !{i32 64, i32 1, i32 1}
