; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; v_perm_b32 leaves out the sign extension of a byte.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU: lshr or shl, in amdgpu-isel
; function: f
; operations: lshr or sext shl trunc
; instructions: 6
; compiler: LLVM 22
; pass: amdgpu-isel
; LANEWISE-INPUT: f=0x80000000,x=0x00000000
; witness: f = 0x80000000 (-2147483648), x = 0x00000000 (0)
; output: result
; allowed: 0xffffff80 (-128)
; got: 0x00000080 (128)

; Function Attrs: convergent
define i32 @f(i32 %f, i32 %x) #0 {
  %1 = lshr i32 %f, 24
  %2 = trunc i32 %1 to i8
  %3 = sext i8 %2 to i32
  %4 = shl i32 %x, 8
  %5 = or i32 %3, %4
  ret i32 %5
}

attributes #0 = { convergent }
