; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O0 < %s
; The default case's value is computed in a block that only some of its lanes run.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU: phi switch
; function: f
; operations: phi store switch zext
; instructions: 8
; compiler: LLVM 22
; LANEWISE-ARGS: -O0
; LANEWISE-INPUT: x=0x00010000,%block=64,%grid=1
; witness: x = 0x00010000 (65536)
; output: g+0
; allowed: 0x00000000 (0)
; got: 0xffffffff (-1)

; Function Attrs: convergent
define amdgpu_kernel void @f(ptr addrspace(1) align 16 %g, i32 %x) #0 !reqd_work_group_size !0 {
  switch i32 %x, label %1 [
    i32 1, label %3
    i32 2, label %4
  ]

1:                                                ; preds = %0
  %2 = zext <2 x i16> zeroinitializer to <2 x i32>
  br label %5

3:                                                ; preds = %0
  br label %5

4:                                                ; preds = %0
  br label %5

5:                                                ; preds = %4, %3, %1
  %6 = phi <2 x i32> [ %2, %1 ], [ zeroinitializer, %3 ], [ splat (i32 -1), %4 ]
  store <2 x i32> %6, ptr addrspace(1) %g, align 16
  ret void
}

attributes #0 = { convergent "amdgpu-flat-work-group-size"="64,64" }

!0 = !{i32 64, i32 1, i32 1}
