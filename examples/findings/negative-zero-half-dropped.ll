; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; A half element of -0 is built as +0.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU: insertelement
; function: f
; operations: insertelement
; instructions: 2
; compiler: LLVM 22
; LANEWISE-INPUT: x=0x0000
; witness: x = 0x0000 (0)
; output: result[1]
; allowed: 0x8000 (-0)
; got: 0x0000 (0)

; Function Attrs: convergent
define <2 x half> @f(half %x) #0 {
  %1 = insertelement <2 x half> splat (half 0xH8000), half %x, i64 0
  ret <2 x half> %1
}

attributes #0 = { convergent }
