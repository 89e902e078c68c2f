; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; v_min3_f32 quiets the NaN and then drops it, together with the operand that it met.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU: minmaxnum, in amdgpu-isel
; function: f
; operations: minnum
; instructions: 3
; compiler: LLVM 22
; pass: amdgpu-isel
; LANEWISE-INPUT: x=0x00000000,x1=0x7f800001
; witness: x = 0x00000000 (0), x1 = 0x7f800001 (nan)
; output: result
; allowed: 0x00000000 (0) or a quiet NaN or 0x7f800001 (nan) with either sign
; got: 0x3f800000 (1)

declare float @llvm.minnum.f32(float, float)

; Function Attrs: convergent
define float @f(float %x, float %x1) #0 {
  %1 = call float @llvm.minnum.f32(float %x, float 1.000000e+00)
  %2 = call float @llvm.minnum.f32(float %x1, float %1)
  ret float %2
}

attributes #0 = { convergent }
