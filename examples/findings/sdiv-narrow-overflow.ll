; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; The quotient of -128 and -1 is cut to 8 bits.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU: ashr div
; function: f
; operations: ashr sdiv sext
; instructions: 4
; compiler: LLVM 22
; LANEWISE-INPUT: e=0x80,x=0xff00
; witness: e = 0x80 (-128), x = 0xff00 (-256)
; output: result
; allowed: 0x0080 (128)
; got: 0xff80 (-128)
; rests on: v_rcp_iflag_f32 (approximate)

; Function Attrs: convergent
define i16 @f(i8 %e, i16 %x) #0 {
  %1 = sext i8 %e to i16
  %2 = ashr i16 %x, 8
  %3 = sdiv i16 %1, %2
  ret i16 %3
}

attributes #0 = { convergent }
