// As much of HIP as small kernels need.
#pragma once

#include <lanewise_common.h>

// With no lines of its own, this code counts as the line that calls it.
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))

#define __launch_bounds__(most, ...) __attribute__((amdgpu_flat_work_group_size(1, most)))
#define LANEWISE_BUILTIN(name, what) \
  LANEWISE_INDEX(name, __builtin_amdgcn_##what##_x(), __builtin_amdgcn_##what##_y(), __builtin_amdgcn_##what##_z())
LANEWISE_BUILTIN(threadIdx, workitem_id)
LANEWISE_BUILTIN(blockIdx, workgroup_id)
LANEWISE_BUILTIN(blockDim, workgroup_size)
LANEWISE_INDEX(gridDim, __builtin_amdgcn_grid_size_x() / blockDim.x, __builtin_amdgcn_grid_size_y() / blockDim.y,
               __builtin_amdgcn_grid_size_z() / blockDim.z)
extern "C" __device__ int printf(const char*, ...);
extern "C" __device__ inline void __assert_fail(const char* test, const char* file, unsigned line,
                                                const char* function) {
  printf("%s:%u: %s: Device-side assertion `%s' failed.\n", file, line, function, test);
  __builtin_trap();
}
#ifdef LANEWISE_OWN_PRINTF
// The buffer's address is a hidden argument. It starts with the bytes used and the bytes available.
extern "C" __device__ __attribute__((address_space(1))) char* __printf_alloc(unsigned bytes) {
  unsigned* buffer = ((unsigned* const*)__builtin_amdgcn_implicitarg_ptr())[9];
  unsigned start = __scoped_atomic_fetch_add(buffer, bytes, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  if (start + bytes > buffer[1]) __builtin_trap();
  return (__attribute__((address_space(1))) char*)(buffer + 2) + start;
}
#endif
template <int = 0>
__device__ void __threadfence() {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
}
template <int = 0>
__device__ void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

#pragma clang attribute pop
