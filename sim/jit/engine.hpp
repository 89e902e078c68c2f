#pragma once

#include "base/integers.hpp"

namespace lanewise::sim {

/// What runs the Ops. Auto compiles what is hot enough to repay it.
enum class Engine : u8 { Auto, Interpret, Jit };

}  // namespace lanewise::sim
