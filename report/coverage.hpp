// The opcode tables for programs to read.
#pragma once

#include <string>

namespace lanewise::report {

/// One object on one line: the coverage page as `text`, and under `amdgpu` each target's instructions.
std::string coverage_json();

}  // namespace lanewise::report
