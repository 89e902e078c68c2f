; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 < %s
; SDWA takes the low half of an integer for a float multiply, and loses its sign extension.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU: fmul, in si-peephole-sdwa
; function: f
; operations: bitcast extractelement fmul insertelement sext
; instructions: 6
; compiler: LLVM 22
; pass: si-peephole-sdwa
; LANEWISE-INPUT: x[0]=0x8000,x[1]=0x0000
; witness: x[0] = 0x8000 (-32768), x[1] = 0x0000 (0)
; output: result[0]
; allowed: a quiet NaN
; got: 0x08800000 (7.70372e-34)

; Function Attrs: convergent
define <2 x float> @f(<2 x i16> %x) #0 {
  %1 = sext <2 x i16> %x to <2 x i32>
  %2 = extractelement <2 x i32> %1, i32 0
  %3 = bitcast i32 %2 to float
  %4 = insertelement <2 x float> splat (float 2.000000e+00), float %3, i64 0
  %5 = fmul <2 x float> splat (float 0x4170000000000000), %4
  ret <2 x float> %5
}

attributes #0 = { convergent }
