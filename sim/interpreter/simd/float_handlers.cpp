#include "alu/operations/floats.hpp"
#include "sim/interpreter/simd/compute.hpp"

namespace lanewise::sim::LANEWISE_SIMD {

void add_float_handlers(HandlerSet& set) {
  HandlerTable<true, true> table{&set};
  alu::define_float_operations(table);
  alu::define_conversions(table);
}

}  // namespace lanewise::sim::LANEWISE_SIMD
