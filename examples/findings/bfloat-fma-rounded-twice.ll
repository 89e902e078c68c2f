; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; The fma is rounded to float, and then to bfloat.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU: fma
; function: f
; operations: fma
; instructions: 2
; compiler: LLVM 22
; LANEWISE-INPUT: b=0x3ec0,f=0xff42
; witness: b = 0x3ec0 (0.375), f = 0xff42 (-2.58e+38)
; output: result
; allowed: 0xfe91 (-9.64e+37)
; got: 0xfe92 (-9.7e+37)

declare bfloat @llvm.fma.bf16(bfloat, bfloat, bfloat)

; Function Attrs: convergent
define bfloat @f(bfloat %b, bfloat %f) #0 {
  %1 = call bfloat @llvm.fma.bf16(bfloat %b, bfloat %f, bfloat %b)
  ret bfloat %1
}

attributes #0 = { convergent }
