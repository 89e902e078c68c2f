; Functions and kernels for AMD that lean on what their callers pass. The syntax is that of LLVM 13, which later ones read.
@tile = internal addrspace(3) global [64 x i32] undef
@counts = addrspace(1) global [4 x i32] [i32 5, i32 6, i32 7, i32 8]

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workitem.id.y()
declare i32 @llvm.amdgcn.workitem.id.z()
declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workgroup.id.y()
declare i32 @llvm.amdgcn.workgroup.id.z()

define amdgpu_kernel void @plain(i32 addrspace(1)* %out, i32 %v) {
  store i32 %v, i32 addrspace(1)* %out
  ret void
}

define amdgpu_kernel void @no_arguments() {
  store i32 9, i32 addrspace(1)* getelementptr ([4 x i32], [4 x i32] addrspace(1)* @counts, i32 0, i32 2)
  ret void
}

define amdgpu_kernel void @layout(i8 %a, <3 x i32> %b, i16 %c, { i8, i64 } %d, i64 addrspace(1)* %out) {
  %a64 = zext i8 %a to i64
  %b32 = extractelement <3 x i32> %b, i32 2
  %b64 = zext i32 %b32 to i64
  %c64 = sext i16 %c to i64
  %d64 = extractvalue { i8, i64 } %d, 1
  %ab = add i64 %a64, %b64
  %cd = xor i64 %c64, %d64
  %r = sub i64 %ab, %cd
  store i64 %r, i64 addrspace(1)* %out
  ret void
}

define amdgpu_kernel void @ids(i32 addrspace(1)* %out) {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %gx = call i32 @llvm.amdgcn.workgroup.id.x()
  %gy = call i32 @llvm.amdgcn.workgroup.id.y()
  %gz = call i32 @llvm.amdgcn.workgroup.id.z()
  %rows = bitcast i32 addrspace(1)* %out to [2 x [2 x [2 x [4 x [128 x i32]]]]] addrspace(1)*
  %own = getelementptr [2 x [2 x [2 x [4 x [128 x i32]]]]], [2 x [2 x [2 x [4 x [128 x i32]]]]] addrspace(1)* %rows, i32 %gz, i32 %gy, i32 %gx, i32 %z, i32 %y, i32 %x
  store i32 %x, i32 addrspace(1)* %own
  ret void
}

define amdgpu_kernel void @only_z(i32 addrspace(1)* %out) {
  %gz = call i32 @llvm.amdgcn.workgroup.id.z()
  %own = getelementptr i32, i32 addrspace(1)* %out, i32 %gz
  store i32 %gz, i32 addrspace(1)* %own
  ret void
}

define amdgpu_kernel void @scratch(i32 addrspace(1)* %out, i32 %v, i32 %i) {
  %array = alloca [64 x i32], addrspace(5)
  %index = and i32 %i, 63
  %slot = getelementptr [64 x i32], [64 x i32] addrspace(5)* %array, i32 0, i32 %index
  store volatile i32 %v, i32 addrspace(5)* %slot
  %r = load volatile i32, i32 addrspace(5)* %slot
  store i32 %r, i32 addrspace(1)* %out
  ret void
}

define amdgpu_kernel void @flat_lds(i32 addrspace(1)* %out, i32 %v) {
  %slot = getelementptr [64 x i32], [64 x i32] addrspace(3)* @tile, i32 0, i32 3
  %flat = addrspacecast i32 addrspace(3)* %slot to i32*
  store volatile i32 %v, i32* %flat
  %r = load volatile i32, i32 addrspace(3)* %slot
  store i32 %r, i32 addrspace(1)* %out
  ret void
}

define amdgpu_kernel void @lds_argument(i32 addrspace(1)* %out, i32 addrspace(3)* %given, i32 %v) {
  %slot = getelementptr [64 x i32], [64 x i32] addrspace(3)* @tile, i32 0, i32 0
  store volatile i32 %v, i32 addrspace(3)* %slot
  store volatile i32 1, i32 addrspace(3)* %given
  %r = load volatile i32, i32 addrspace(3)* %slot
  store i32 %r, i32 addrspace(1)* %out
  ret void
}

define i32 @own_id(i32 %v) noinline {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %g = call i32 @llvm.amdgcn.workgroup.id.x()
  %s = add i32 %x, %g
  %r = mul i32 %s, %v
  ret i32 %r
}

define amdgpu_kernel void @calls(i32 addrspace(1)* %out, i32 %v) {
  %r = call i32 @own_id(i32 %v)
  store i32 %r, i32 addrspace(1)* %out
  ret void
}

define i32 @calls_on(i32 %v, i32 %w) {
  %r = call i32 @own_id(i32 %v)
  %s = add i32 %r, %w
  ret i32 %s
}

define i32 @many(<30 x i32> %a, i32 %b, i32 %c, i16 %d, i64 %e) {
  %last = extractelement <30 x i32> %a, i32 29
  %wide = zext i16 %d to i32
  %high = lshr i64 %e, 20
  %low = trunc i64 %high to i32
  %s = add i32 %last, %b
  %t = xor i32 %s, %c
  %u = sub i32 %t, %wide
  %r = mul i32 %u, %low
  ret i32 %r
}

define i32 @by_value(i32 %x, [2 x i32] addrspace(5)* byval([2 x i32]) %pair) {
  %second = getelementptr [2 x i32], [2 x i32] addrspace(5)* %pair, i32 0, i32 1
  %v = load i32, i32 addrspace(5)* %second
  %r = sub i32 %v, %x
  ret i32 %r
}

define <3 x i16> @narrow(<3 x i16> %a, <3 x i8> %b, i1 %c, i16 signext %d) {
  %wide = zext <3 x i8> %b to <3 x i16>
  %sum = add <3 x i16> %a, %wide
  %with = insertelement <3 x i16> %sum, i16 %d, i32 0
  %r = select i1 %c, <3 x i16> %with, <3 x i16> %a
  ret <3 x i16> %r
}

define i32 @uniform(i32 inreg %a, i32 %b) {
  %r = sub i32 %a, %b
  ret i32 %r
}

define float @flat_scratch(float %v) {
  %slot = alloca float, addrspace(5)
  %flat = addrspacecast float addrspace(5)* %slot to float*
  store volatile float %v, float* %flat
  %r = load volatile float, float addrspace(5)* %slot
  ret float %r
}
