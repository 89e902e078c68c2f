; Functions that llc 22 compiles correctly for every target.
@table = internal addrspace(1) constant [4 x i16] [i16 3, i16 -1, i16 400, i16 77]

define i32 @arithmetic(i32 %a, i32 %b, i32 %c) {
  %product = mul i32 %a, %b
  %shifted = ashr i32 %c, 5
  %mixed = xor i32 %product, %shifted
  %least = call i32 @llvm.smin.i32(i32 %mixed, i32 %b)
  %result = sub i32 %least, %a
  ret i32 %result
}

define i32 @division(i32 %a, i32 %b) {
  %quotient = sdiv i32 %a, %b
  ret i32 %quotient
}

define i64 @long(i64 %a, i64 %b, i8 signext %by) {
  %amount = sext i8 %by to i64
  %rotated = call i64 @llvm.fshr.i64(i64 %a, i64 %b, i64 %amount)
  %product = mul i64 %rotated, %b
  %zeros = call i64 @llvm.cttz.i64(i64 %a, i1 false)
  %result = add i64 %product, %zeros
  ret i64 %result
}

define i128 @wide(i128 %a, i128 %b) {
  %sum = call i128 @llvm.usub.sat.i128(i128 %a, i128 %b)
  ret i128 %sum
}

define { i16, i16 } @narrow(i16 %a, i16 %b) {
  %checked = call { i16, i1 } @llvm.sadd.with.overflow.i16(i16 %a, i16 %b)
  %sum = extractvalue { i16, i1 } %checked, 0
  %overflows = extractvalue { i16, i1 } %checked, 1
  %swapped = call i16 @llvm.bswap.i16(i16 %a)
  %chosen = select i1 %overflows, i16 %swapped, i16 %b
  %first = insertvalue { i16, i16 } poison, i16 %sum, 0
  %both = insertvalue { i16, i16 } %first, i16 %chosen, 1
  ret { i16, i16 } %both
}

define <4 x i16> @vectors(<4 x i16> %a, <4 x i16> %b, i32 %index) {
  %most = call <4 x i16> @llvm.umax.v4i16(<4 x i16> %a, <4 x i16> %b)
  %shuffled = shufflevector <4 x i16> %most, <4 x i16> %b, <4 x i32> <i32 1, i32 6, i32 0, i32 3>
  %total = call i16 @llvm.vector.reduce.add.v4i16(<4 x i16> %a)
  %result = insertelement <4 x i16> %shuffled, i16 %total, i32 %index
  ret <4 x i16> %result
}

define float @floats(float %a, float %b, float %c) {
  %sum = call float @llvm.fmuladd.f32(float %a, float %b, float %c)
  %whole = call float @llvm.floor.f32(float %sum)
  %is_less = fcmp olt float %a, %c
  %difference = fsub float %whole, %b
  %result = select i1 %is_less, float %difference, float %sum
  ret float %result
}

define float @quotient(float %a, float %b) {
  %result = fdiv float %a, %b
  ret float %result
}

define <2 x half> @halves(<2 x half> %a, <2 x half> %b, <2 x half> %c) {
  %product = fmul <2 x half> %a, %b
  %result = call <2 x half> @llvm.fma.v2f16(<2 x half> %product, <2 x half> %c, <2 x half> %a)
  ret <2 x half> %result
}

define i32 @conversions(double %a, i32 %b) {
  %real = sitofp i32 %b to double
  %sum = fadd double %a, %real
  %single = fptrunc double %sum to float
  %result = fptosi float %single to i32
  ret i32 %result
}

define i32 @loop(i32 %a, i32 %count) {
entry:
  %limit = and i32 %count, 7
  br label %again
again:
  %index = phi i32 [ 0, %entry ], [ %next, %step ]
  %value = phi i32 [ %a, %entry ], [ %changed, %step ]
  %done = icmp uge i32 %index, %limit
  br i1 %done, label %end, label %step
step:
  %tripled = mul i32 %value, 3
  %changed = xor i32 %tripled, %index
  %next = add i32 %index, 1
  br label %again
end:
  ret i32 %value
}

define void @memory(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %index) {
  %masked = and i32 %index, 3
  %entry = getelementptr [4 x i16], ptr addrspace(1) @table, i32 0, i32 %masked
  %narrow = load i16, ptr addrspace(1) %entry
  %term = sext i16 %narrow to i32
  %source = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %masked
  %loaded = load i32, ptr addrspace(1) %source
  %sum = add i32 %loaded, %term
  store i32 %sum, ptr addrspace(1) %out
  %old = atomicrmw umax ptr addrspace(1) %in, i32 %index monotonic
  ret void
}
