; llc 22.1.8 drops the fneg from the first two elements. It was found in libclc's sin for float3.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
define <3 x float> @f(<3 x i32> %a, <3 x i32> %b) {
  %large = icmp ugt <3 x i32> %a, splat (i32 7)
  %bits = select <3 x i1> %large, <3 x i32> splat (i32 1065353216), <3 x i32> %b
  %value = bitcast <3 x i32> %bits to <3 x float>
  %negated = fneg <3 x float> %value
  ret <3 x float> %negated
}
