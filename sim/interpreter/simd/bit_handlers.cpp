#include "alu/operations/bits.hpp"
#include "sim/interpreter/simd/compute.hpp"

namespace lanewise::sim::LANEWISE_SIMD {

void add_bit_handlers(HandlerSet& set) {
  HandlerTable<false, true> table{&set};
  alu::define_bit_operations(table);
}

}  // namespace lanewise::sim::LANEWISE_SIMD
