// Which registers an Op reads and writes. Every analysis asks here.
#pragma once

#include "sim/ir/op.hpp"

namespace lanewise::sim {

/// How many registers an Op touches through each of its slots, if the slot is in registers.
struct OperandSizes {
  OperandSizes(const Op& op, unsigned wave_size);

  unsigned result = 0;
  unsigned flag = 0;
  std::array<unsigned, 4> sources{};
  unsigned mask = 0;
};

/// A routine may reach past its slots: to an indexed register, or to the arguments of a system call.
inline bool touches_only_its_slots(const Op& op) { return op.routine == nullptr || op.kind == Op::Kind::TrapIf; }

/// Calls `visit(slot, registers)` for each source that is in registers, and for the mask.
template <class Visit>
void for_each_read(const Op& op, unsigned wave_size, Visit visit) {
  const OperandSizes sizes(op, wave_size);
  for (size_t index = 0; index < op.sources.size(); ++index) {
    if (op.sources[index].is_register()) visit(op.sources[index], sizes.sources[index]);
  }
  if (op.mask.is_register()) visit(op.mask, sizes.mask);
}

/// The same for the result and the flag. A write may keep some lanes, or half of each, as they were.
template <class Visit>
void for_each_write(const Op& op, unsigned wave_size, Visit visit) {
  const OperandSizes sizes(op, wave_size);
  if (op.result.is_register()) visit(op.result, sizes.result);
  if (op.flag.is_register()) visit(op.flag, sizes.flag);
}

}  // namespace lanewise::sim
