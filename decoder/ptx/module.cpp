#include "decoder/ptx/module.hpp"

namespace lanewise::ptx {

StateSpace space_named(std::string_view word) {
  word = word.substr(0, word.find(':'));
  if (word == "global") return StateSpace::Global;
  if (word == "shared") return StateSpace::Shared;
  if (word == "param") return StateSpace::Parameter;
  if (word == "local") return StateSpace::Local;
  return word == "const" ? StateSpace::Constant : StateSpace::Generic;
}

std::span<const Operand> Instruction::at(unsigned position) const {
  const auto found = std::ranges::equal_range(operands, position, {}, &Operand::position);
  return {found.begin(), found.end()};
}

}  // namespace lanewise::ptx
