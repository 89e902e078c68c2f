#include "alu/operations/special.hpp"
#include "sim/interpreter/simd/compute.hpp"

namespace lanewise::sim::LANEWISE_SIMD {

void add_special_handlers(HandlerSet& set) {
  HandlerTable<false, false> table{&set};
  alu::define_special_operations(table);
}

}  // namespace lanewise::sim::LANEWISE_SIMD
