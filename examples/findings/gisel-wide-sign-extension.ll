; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel < %s
; v_bfe_i32 extends the sign from the low word, where the high word holds it.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU GlobalISel: sext
; function: f
; operations: sext
; instructions: 2
; compiler: LLVM 22
; LANEWISE-ARGS: -global-isel
; LANEWISE-INPUT: a=0x000000000001
; witness: a = 0x000000000001 (1)
; output: result
; allowed: 0x000000000000000000000001 (1)
; got: 0x000000000000000100000001 (4294967297)

; Function Attrs: convergent
define i96 @f(i48 %a) #0 {
  %1 = sext i48 %a to i96
  ret i96 %1
}

attributes #0 = { convergent }
