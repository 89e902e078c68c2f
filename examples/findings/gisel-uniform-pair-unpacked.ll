; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel < %s
; Both elements of a uniform <2 x i16> are taken from its low half.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU GlobalISel: bitcast zext
; function: f
; operations: bitcast zext
; instructions: 3
; compiler: LLVM 22
; LANEWISE-ARGS: -global-isel
; LANEWISE-INPUT: e[0]=0x0000,e[1]=0x3c00
; witness: e[0] = 0x0000 (0), e[1] = 0x3c00 (1)
; output: result[1]
; allowed: 0x00003c00 (15360)
; got: 0x00000000 (0)

; Function Attrs: convergent
define <2 x i32> @f(<2 x half> inreg %e) #0 {
  %1 = bitcast <2 x half> %e to <2 x i16>
  %2 = zext <2 x i16> %1 to <2 x i32>
  ret <2 x i32> %2
}

attributes #0 = { convergent }
