; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel < %s
; A constant of two bfloats loses its upper half.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU GlobalISel: passing values
; function: f
; instructions: 1
; compiler: LLVM 22
; LANEWISE-ARGS: -global-isel
; LANEWISE-INPUT: %lanes=0x0000000000000001
; output: result[1]
; allowed: 0xffff (-nan)
; got: 0x0000 (0)

; Function Attrs: convergent
define <2 x bfloat> @f() #0 {
  ret <2 x bfloat> splat (bfloat 0xRFFFF)
}

attributes #0 = { convergent }
