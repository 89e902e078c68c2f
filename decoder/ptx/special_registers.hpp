// The predefined registers, such as %tid.
#pragma once

#include "decoder/ptx/module.hpp"

namespace lanewise::ptx {

struct SpecialRegister {
  std::string_view name;
  Special special = Special::NotModelled;
  unsigned bits = 32;
  Gate gate;
  unsigned elements = 1;
  /// It was narrower in early versions of PTX, so mov may still take its low bits.
  bool was_narrower = false;
};

/// Null if there is none of that name.
const SpecialRegister* find_special(std::string_view name);

}  // namespace lanewise::ptx
