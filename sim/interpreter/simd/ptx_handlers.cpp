#include "alu/operations/ptx_float.hpp"
#include "alu/operations/ptx_integer.hpp"
#include "sim/interpreter/simd/compute.hpp"

namespace lanewise::sim::LANEWISE_SIMD {

void add_ptx_handlers(HandlerSet& set) {
  HandlerTable<false, false> plain{&set};
  alu::define_ptx_integer_operations(plain);
  alu::define_ptx_conversions(plain);
  HandlerTable<false, true> with_pairs{&set};
  alu::define_ptx_float_operations(with_pairs);
  alu::define_ptx_special_operations(with_pairs);
}

}  // namespace lanewise::sim::LANEWISE_SIMD
