// The address spaces that the reference models.
#pragma once

#include <optional>

#include "base/integers.hpp"

namespace lanewise::verify {

/// AMDGPU and NVPTX give them the same numbers.
enum class AddressSpace : u8 {
  Generic = 0,  ///< AMD's flat
  Global = 1,
  Shared = 3,  ///< AMD's LDS
  Constant = 4,
  Private = 5,  ///< AMD's scratch, and PTX's local memory
};

constexpr unsigned number_of(AddressSpace space) { return static_cast<unsigned>(space); }

constexpr std::optional<AddressSpace> address_space(unsigned number) {
  using enum AddressSpace;
  for (const AddressSpace space : {Generic, Global, Shared, Constant, Private}) {
    if (number_of(space) == number) return space;
  }
  return std::nullopt;
}

/// Whether constant memory is part of global memory, or has addresses of its own.
enum class ConstantMemory : u8 { Global, Apart };

}  // namespace lanewise::verify
