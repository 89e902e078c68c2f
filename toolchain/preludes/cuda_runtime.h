// As much of CUDA as small kernels need.
#pragma once

#include <lanewise_common.h>

// With no lines of its own, this code counts as the line that calls it.
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))

#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define LANEWISE_BUILTIN(name, what)                                                         \
  LANEWISE_INDEX(name, __nvvm_read_ptx_sreg_##what##_x(), __nvvm_read_ptx_sreg_##what##_y(), \
                 __nvvm_read_ptx_sreg_##what##_z())
LANEWISE_BUILTIN(threadIdx, tid)
LANEWISE_BUILTIN(blockIdx, ctaid)
LANEWISE_BUILTIN(blockDim, ntid)
LANEWISE_BUILTIN(gridDim, nctaid)
extern "C" __device__ int printf(const char*, ...);
extern "C" __device__ void __assertfail(const char*, const char*, unsigned, const char*, __SIZE_TYPE__);
extern "C" __device__ inline void __assert_fail(const char* test, const char* file, unsigned line,
                                                const char* function) {
  __assertfail(test, file, line, function, 1);
}
template <int = 0>
__device__ void __threadfence() {
  __nvvm_membar_gl();
}
template <int = 0>
__device__ void __syncwarp(unsigned mask = ~0u) {
  __nvvm_bar_warp_sync(mask);
}

#pragma clang attribute pop
