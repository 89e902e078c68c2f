// Headers that let small kernels compile with nothing but Clang.
#pragma once

#include <string_view>

namespace lanewise::config {

/// These take the place of libclc's, whose get_global_id in version 22 is wrong for the HSA ABI.
constexpr std::string_view kOpenClPrelude = R"(
#define LANEWISE_AXIS(what, axis, otherwise) \
  ((size_t)((axis) == 0 ? __builtin_amdgcn_##what##_x() : (axis) == 1 ? __builtin_amdgcn_##what##_y() : \
            (axis) == 2 ? __builtin_amdgcn_##what##_z() : otherwise))
static inline size_t lanewise_local_id(uint axis) { return LANEWISE_AXIS(workitem_id, axis, 0); }
static inline size_t lanewise_group_id(uint axis) { return LANEWISE_AXIS(workgroup_id, axis, 0); }
static inline size_t lanewise_local_size(uint axis) { return LANEWISE_AXIS(workgroup_size, axis, 1); }
static inline size_t lanewise_global_size(uint axis) { return LANEWISE_AXIS(grid_size, axis, 1); }
static inline size_t lanewise_groups(uint axis) { return (uint)lanewise_global_size(axis) / (uint)lanewise_local_size(axis); }
static inline size_t lanewise_global_id(uint axis) {
  return (uint)(lanewise_group_id(axis) * lanewise_local_size(axis) + lanewise_local_id(axis));
}
static inline __attribute__((convergent)) void lanewise_barrier(uint flags) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
#define get_local_id(axis) lanewise_local_id(axis)
#define get_group_id(axis) lanewise_group_id(axis)
#define get_local_size(axis) lanewise_local_size(axis)
#define get_global_size(axis) lanewise_global_size(axis)
#define get_num_groups(axis) lanewise_groups(axis)
#define get_global_id(axis) lanewise_global_id(axis)
#define get_global_offset(axis) ((size_t)0)
#define get_work_dim() ((uint)((__constant ushort*)__builtin_amdgcn_dispatch_ptr())[1])
#define barrier(flags) lanewise_barrier(flags)
)";

/// What HIP and CUDA share. The functions are templates, so that a source file may define its own.
constexpr std::string_view kLanguagePrelude = R"(
#pragma once
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define LANEWISE_INDEX(name, x_value, y_value, z_value) \
  struct lanewise_##name { \
    __declspec(property(get = get_x)) unsigned x; \
    __declspec(property(get = get_y)) unsigned y; \
    __declspec(property(get = get_z)) unsigned z; \
    static __device__ unsigned get_x() { return x_value; } \
    static __device__ unsigned get_y() { return y_value; } \
    static __device__ unsigned get_z() { return z_value; } \
  }; \
  static constexpr lanewise_##name name{};
#define LANEWISE_ATOMIC(name, builtin) \
  template <class T, class U> __device__ T name(T* place, U value) { \
    return builtin(place, (T)value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE); \
  }
LANEWISE_ATOMIC(atomicAdd, __scoped_atomic_fetch_add)
LANEWISE_ATOMIC(atomicSub, __scoped_atomic_fetch_sub)
LANEWISE_ATOMIC(atomicMin, __scoped_atomic_fetch_min)
LANEWISE_ATOMIC(atomicMax, __scoped_atomic_fetch_max)
LANEWISE_ATOMIC(atomicAnd, __scoped_atomic_fetch_and)
LANEWISE_ATOMIC(atomicOr, __scoped_atomic_fetch_or)
LANEWISE_ATOMIC(atomicXor, __scoped_atomic_fetch_xor)
LANEWISE_ATOMIC(atomicExch, __scoped_atomic_exchange_n)
template <class T, class U, class V> __device__ T atomicCAS(T* place, U expected, V value) {
  T old = expected;
  __scoped_atomic_compare_exchange_n(place, &old, (T)value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  return old;
}
)";

constexpr std::string_view kHipPrelude = R"(
#define __launch_bounds__(most, ...) __attribute__((amdgpu_flat_work_group_size(1, most)))
#define LANEWISE_BUILTIN(name, what) \
  LANEWISE_INDEX(name, __builtin_amdgcn_##what##_x(), __builtin_amdgcn_##what##_y(), __builtin_amdgcn_##what##_z())
LANEWISE_BUILTIN(threadIdx, workitem_id)
LANEWISE_BUILTIN(blockIdx, workgroup_id)
LANEWISE_BUILTIN(blockDim, workgroup_size)
LANEWISE_INDEX(gridDim, __builtin_amdgcn_grid_size_x() / blockDim.x, __builtin_amdgcn_grid_size_y() / blockDim.y,
               __builtin_amdgcn_grid_size_z() / blockDim.z)
extern "C" __device__ int printf(const char*, ...);
extern "C" __device__ inline void __assert_fail(const char* test, const char* file, unsigned line, const char* function) {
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
template <int = 0> __device__ void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
template <int = 0> __device__ void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
)";

constexpr std::string_view kCudaPrelude = R"(
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define LANEWISE_BUILTIN(name, what) \
  LANEWISE_INDEX(name, __nvvm_read_ptx_sreg_##what##_x(), __nvvm_read_ptx_sreg_##what##_y(), __nvvm_read_ptx_sreg_##what##_z())
LANEWISE_BUILTIN(threadIdx, tid)
LANEWISE_BUILTIN(blockIdx, ctaid)
LANEWISE_BUILTIN(blockDim, ntid)
LANEWISE_BUILTIN(gridDim, nctaid)
extern "C" __device__ int printf(const char*, ...);
extern "C" __device__ void __assertfail(const char*, const char*, unsigned, const char*, __SIZE_TYPE__);
extern "C" __device__ inline void __assert_fail(const char* test, const char* file, unsigned line, const char* function) {
  __assertfail(test, file, line, function, 1);
}
template <int = 0> __device__ void __threadfence() { __nvvm_membar_gl(); }
template <int = 0> __device__ void __syncwarp(unsigned mask = ~0u) { __nvvm_bar_warp_sync(mask); }
)";

}  // namespace lanewise::config
