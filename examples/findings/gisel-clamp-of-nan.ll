; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel < %s
; minnum and maxnum become a clamp, which gives 0 for a NaN where they give 1.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU GlobalISel: minmaxnum
; function: f
; operations: maxnum minnum
; instructions: 3
; compiler: LLVM 22
; LANEWISE-ARGS: -global-isel
; LANEWISE-INPUT: x=0x7e00
; witness: x = 0x7e00 (nan)
; output: result
; allowed: 0x3c00 (1)
; got: 0x0000 (0)

declare half @llvm.minnum.f16(half, half)

declare half @llvm.maxnum.f16(half, half)

; Function Attrs: convergent
define half @f(half %x) #0 {
  %1 = call half @llvm.minnum.f16(half %x, half 0xH3C00)
  %2 = call nnan nsz half @llvm.maxnum.f16(half %1, half 0xH0000)
  ret half %2
}

attributes #0 = { convergent }
