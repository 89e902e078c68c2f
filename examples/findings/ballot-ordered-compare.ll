; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; The ballot of an ordered comparison uses v_cmp_neq_f32, which is true for a NaN.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU: amdgcn.ballot fcmp
; function: f
; operations: amdgcn.ballot fcmp
; instructions: 3
; compiler: LLVM 22
; LANEWISE-INPUT: x=0x7f800001,%lanes=0x00000001
; witness: x = 0x7f800001 (nan)
; output: result
; allowed: 0x0000000000000000 (0)
; got: 0x0000000000000001 (1)

declare i64 @llvm.amdgcn.ballot.i64(i1)

; Function Attrs: convergent
define i64 @f(float %x) #0 {
  %1 = fcmp one float %x, 0.000000e+00
  %2 = call i64 @llvm.amdgcn.ballot.i64(i1 %1)
  ret i64 %2
}

attributes #0 = { convergent }
