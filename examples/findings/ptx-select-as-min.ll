; RUN: llc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 < %s
; A select becomes min.f32, which orders -0 below +0.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: NVPTX: fcmp select
; function: f
; operations: fcmp select
; instructions: 3
; compiler: LLVM 22
; LANEWISE-INPUT: a=0x80000000
; witness: a = 0x80000000 (-0)
; output: result
; allowed: 0x00000000 (0)
; got: 0x80000000 (-0)

; Function Attrs: convergent
define float @f(float %a) #0 {
  %1 = fcmp olt float %a, 0.000000e+00
  %2 = select i1 %1, float %a, float 0.000000e+00
  ret float %2
}

attributes #0 = { convergent }
