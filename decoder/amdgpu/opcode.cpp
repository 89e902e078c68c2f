#include "decoder/amdgpu/opcode.hpp"

namespace lanewise::amdgpu {

std::string_view name_of(Grade grade) {
  switch (grade) {
    case Grade::Measured: return "measured";
    case Grade::Manual: return "manual";
    case Grade::Approximate: return "approximate";
    case Grade::Disputed: return "disputed";
    case Grade::NotModelled: return "not modelled";
  }
  return "";
}

}  // namespace lanewise::amdgpu
