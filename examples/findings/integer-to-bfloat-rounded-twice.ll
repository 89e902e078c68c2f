; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; The integer is rounded to float, and then to bfloat.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU: itofp
; function: f
; operations: sitofp
; instructions: 2
; compiler: LLVM 22
; LANEWISE-INPUT: x=0x0004040000000001
; witness: x = 0x0004040000000001 (1130297953353729)
; output: result
; allowed: 0x5881 (1135000000000000)
; got: 0x5880 (1130000000000000)

; Function Attrs: convergent
define bfloat @f(i64 %x) #0 {
  %1 = sitofp i64 %x to bfloat
  ret bfloat %1
}

attributes #0 = { convergent }
