; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; A narrow ctlz that selects -1 for zero counts the zeros of all 32 bits.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU: ctlz icmp select, in amdgpu-isel
; function: f
; operations: ctlz icmp select
; instructions: 4
; compiler: LLVM 22
; pass: amdgpu-isel
; LANEWISE-INPUT: x=0x01
; witness: x = 0x01 (1)
; output: result
; allowed: 0x07 (7)
; got: 0x1f (31)

declare i8 @llvm.ctlz.i8(i8, i1)

; Function Attrs: convergent
define i8 @f(i8 %x) #0 {
  %1 = call i8 @llvm.ctlz.i8(i8 %x, i1 false)
  %2 = icmp eq i8 %x, 0
  %3 = select i1 %2, i8 -1, i8 %1
  ret i8 %3
}

attributes #0 = { convergent }
