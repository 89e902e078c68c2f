// OpenCL's work-item functions on AMD. They take the place of libclc's, whose get_global_id in version 22 is wrong for
// the HSA ABI.
#pragma once

// With no lines of its own, this code counts as the line that calls it.
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))

#define LANEWISE_AXIS(what, axis, otherwise)              \
  ((size_t)((axis) == 0   ? __builtin_amdgcn_##what##_x() \
            : (axis) == 1 ? __builtin_amdgcn_##what##_y() \
            : (axis) == 2 ? __builtin_amdgcn_##what##_z() \
                          : otherwise))
static inline size_t lanewise_local_id(uint axis) { return LANEWISE_AXIS(workitem_id, axis, 0); }
static inline size_t lanewise_group_id(uint axis) { return LANEWISE_AXIS(workgroup_id, axis, 0); }
static inline size_t lanewise_local_size(uint axis) { return LANEWISE_AXIS(workgroup_size, axis, 1); }
static inline size_t lanewise_global_size(uint axis) { return LANEWISE_AXIS(grid_size, axis, 1); }
static inline size_t lanewise_groups(uint axis) {
  return (uint)lanewise_global_size(axis) / (uint)lanewise_local_size(axis);
}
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

#pragma clang attribute pop
