#include "sim/interpreter/handlers.hpp"

#include <stdexcept>

namespace lanewise::sim {

void HandlerSet::add(const ComputeHandlers& handlers) {
  by_operation_[static_cast<size_t>(handlers.operation)].push_back(handlers);
}

const ComputeHandlers& HandlerSet::find(const Op& op) const {
  for (const ComputeHandlers& handlers : by_operation_[static_cast<size_t>(op.operation)]) {
    if (handlers.result == op.result.type && handlers.source == op.sources[0].type) return handlers;
  }
  throw std::logic_error(fmt::format("operation {} is not defined from type {} to type {}",
                                     static_cast<int>(op.operation), static_cast<int>(op.sources[0].type),
                                     static_cast<int>(op.result.type)));
}

std::vector<HostSimd> available_simd() {
  std::vector<HostSimd> available{HostSimd::Portable};
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v3")) available.push_back(HostSimd::Avx2);
  if (__builtin_cpu_supports("x86-64-v4")) available.push_back(HostSimd::Avx512);
#endif
  return available;
}

std::string_view name_of(HostSimd simd) {
  constexpr std::array<std::string_view, 3> kNames{"portable", "avx2", "avx512"};
  return kNames[static_cast<size_t>(simd)];
}

#define LANEWISE_RETURN_HANDLERS(simd)                                                                              \
  static const HandlerSet simd##_set = [] {                                                                         \
    HandlerSet set;                                                                                                 \
    for (const auto add :                                                                                           \
         {simd::add_bit_handlers, simd::add_integer_handlers, simd::add_float_handlers, simd::add_special_handlers, \
          simd::add_ptx_handlers, simd::add_matrix_handlers, simd::add_memory_handlers, simd::add_flow_handlers})   \
      add(set);                                                                                                     \
    return set;                                                                                                     \
  }();                                                                                                              \
  return simd##_set

const HandlerSet& handlers_for([[maybe_unused]] HostSimd simd) {
#ifdef __x86_64__
  if (simd == HostSimd::Avx512) {
    LANEWISE_RETURN_HANDLERS(avx512);
  }
  if (simd == HostSimd::Avx2) {
    LANEWISE_RETURN_HANDLERS(avx2);
  }
#endif
  LANEWISE_RETURN_HANDLERS(portable);
}

}  // namespace lanewise::sim
