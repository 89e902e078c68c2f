; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel < %s
; The fabs before v_cvt_f32_u32 becomes its clamp bit.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU GlobalISel: fabs itofp
; function: f
; operations: bitcast fabs insertelement uitofp
; instructions: 5
; compiler: LLVM 22
; LANEWISE-ARGS: -global-isel
; LANEWISE-INPUT: a=0x80000000
; witness: a = 0x80000000 (-0)
; output: result[0]
; allowed: 0x00000000 (0)
; got: 0x4f000000 (2147483600)

declare float @llvm.fabs.f32(float)

; Function Attrs: convergent
define <4 x float> @f(float %a) #0 {
  %1 = call float @llvm.fabs.f32(float %a)
  %2 = bitcast float %1 to i32
  %3 = insertelement <4 x i32> <i32 -2147450880, i32 3, i32 -2147450880, i32 15360>, i32 %2, i64 0
  %4 = uitofp <4 x i32> %3 to <4 x float>
  ret <4 x float> %4
}

attributes #0 = { convergent }
