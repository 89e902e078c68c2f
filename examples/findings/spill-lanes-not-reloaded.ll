; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -O0 < %s
; In an irreducible loop at -O0, SGPRs are read from lanes of a VGPR that was not reloaded.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU: phi
; function: f
; operations: phi
; instructions: 16
; compiler: LLVM 22
; LANEWISE-ARGS: -O0
; LANEWISE-INPUT: 22:x=0x1,22:x2=0x1,22:x3=0x0,23:x=0x1,23:x2=0x1,23:x3=0x1,%lanes=0x00c00000
; witness: x = 0x1 (1), x2 = 0x1 (1), x3 = 0x0 (0), x = 0x1 (1), x2 = 0x1 (1), x3 = 0x1 (1)
; output: result[0]
; allowed: 0x00 (0)
; got: 0xff (-1)

; Function Attrs: convergent
define <3 x i8> @f(i1 %x, i1 %x2, i1 %x3) #0 {
  br label %1

1:                                                ; preds = %2, %0
  br i1 %x2, label %3, label %2

2:                                                ; preds = %1
  br label %1

3:                                                ; preds = %1
  br label %4

4:                                                ; preds = %5, %3
  br i1 %x, label %6, label %5

5:                                                ; preds = %4
  br label %4

6:                                                ; preds = %4
  br label %7

7:                                                ; preds = %9, %6
  %8 = phi <3 x i8> [ zeroinitializer, %6 ], [ splat (i8 -1), %9 ]
  br i1 %x3, label %13, label %11

9:                                                ; preds = %15
  br label %7

10:                                               ; preds = %15
  ret <3 x i8> %8

11:                                               ; preds = %13, %7
  %12 = phi i1 [ true, %7 ], [ %14, %13 ]
  br i1 %12, label %15, label %13

13:                                               ; preds = %11, %7
  %14 = phi i1 [ true, %7 ], [ false, %11 ]
  br label %11

15:                                               ; preds = %11
  br i1 %12, label %10, label %9
}

attributes #0 = { convergent }
