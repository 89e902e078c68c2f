// The operations of alu/ on one lane. They are all that the reference shares with the simulator.
#pragma once

#include <array>
#include <functional>

#include "alu/lanes.hpp"

namespace lanewise::verify {

/// The result, and then the sources. Those that are spare are Type::None.
using AluSignature = std::array<Type, 4>;
/// On the values' bits. Those above the result's type mean nothing.
using AluFunction = std::function<u64(alu::Control, const std::array<u64, 3>& sources)>;

/// Null if the operation is not defined for those types.
const AluFunction* find_alu_function(Operation operation, const AluSignature& signature);

}  // namespace lanewise::verify
