// What HIP and CUDA share. The functions are templates, so that a source file may define its own.
#pragma once

// With no lines of its own, this code counts as the line that calls it.
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define LANEWISE_INDEX(name, x_value, y_value, z_value)    \
  struct lanewise_##name {                                 \
    __declspec(property(get = get_x)) unsigned x;          \
    __declspec(property(get = get_y)) unsigned y;          \
    __declspec(property(get = get_z)) unsigned z;          \
    static __device__ unsigned get_x() { return x_value; } \
    static __device__ unsigned get_y() { return y_value; } \
    static __device__ unsigned get_z() { return z_value; } \
  };                                                       \
  static constexpr lanewise_##name name{};
#define LANEWISE_ATOMIC(name, builtin)                                        \
  template <class T, class U>                                                 \
  __device__ T name(T* place, U value) {                                      \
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
template <class T, class U, class V>
__device__ T atomicCAS(T* place, U expected, V value) {
  T old = expected;
  __scoped_atomic_compare_exchange_n(place, &old, (T)value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                     __MEMORY_SCOPE_DEVICE);
  return old;
}

#pragma clang attribute pop
