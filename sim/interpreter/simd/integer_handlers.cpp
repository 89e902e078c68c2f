#include "alu/operations/integer.hpp"
#include "sim/interpreter/simd/compute.hpp"

namespace lanewise::sim::LANEWISE_SIMD {

void add_integer_handlers(HandlerSet& set) {
  HandlerTable<true, true> table{&set};
  alu::define_integer_operations(table);
}

}  // namespace lanewise::sim::LANEWISE_SIMD
