; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel < %s
; A divergent phi of constants is kept in a scalar register.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU GlobalISel: phi
; function: f
; operations: phi
; instructions: 5
; compiler: LLVM 22
; LANEWISE-ARGS: -global-isel
; LANEWISE-INPUT: x=0x1
; witness: x = 0x1 (1)
; output: result
; allowed: 0x3f800000 (1)
; got: 0x4f000000 (2147483600)

; Function Attrs: convergent
define float @f(i1 %x) #0 {
  br i1 %x, label %1, label %2

1:                                                ; preds = %0
  br label %3

2:                                                ; preds = %0
  br label %3

3:                                                ; preds = %2, %1
  %4 = phi float [ 1.000000e+00, %1 ], [ 0x41E0000000000000, %2 ]
  ret float %4
}

attributes #0 = { convergent }
