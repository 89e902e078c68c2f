; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; LANEWISE-FINDING: 1
; cause: AMDGPU: add
; function: f
; operations: add
; instructions: 2
; compiler: LLVM 22
; LANEWISE-INPUT: y=0x00000001
; witness: y = 0x00000001 (1)
; output: result
; allowed: 0xffffff81 (-127)
; got: 0xffffff7f (-129)

define i32 @f(i32 %y) {
  %r = add i32 -128, %y
  ret i32 %r
}
