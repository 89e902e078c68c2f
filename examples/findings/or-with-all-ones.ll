; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; An element's or with -1 is folded to a copy.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU: or, in si-fold-operands
; function: f
; operations: or
; instructions: 2
; compiler: LLVM 22
; pass: si-fold-operands
; LANEWISE-INPUT: x[0]=0x00000000,x[1]=0x00000000
; witness: x[0] = 0x00000000 (0), x[1] = 0x00000000 (0)
; output: result[0]
; allowed: 0xffffffff (-1)
; got: 0x00000000 (0)

; Function Attrs: convergent
define <2 x i32> @f(<2 x i32> %x) #0 {
  %1 = or <2 x i32> <i32 -1, i32 32768>, %x
  ret <2 x i32> %1
}

attributes #0 = { convergent }
