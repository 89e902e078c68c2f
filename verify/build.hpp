// How a file is compiled.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "decoder/gpu.hpp"

#include "toolchain/llvm_tools.hpp"

namespace lanewise::verify {

class Backend;

struct Build {
  std::string triple;
  std::string processor;  ///< may be empty for PTX
  std::vector<std::string> flags;
  /// The compiler's major version; 0 for code that came ready-made.
  unsigned version = 0;
  /// opt runs first.
  bool is_optimised = false;

  /// Only for a build that is modelled.
  [[nodiscard]] const Backend& backend() const;
  /// Only for one that names its processor.
  [[nodiscard]] const Gpu& gpu() const { return find_gpu(processor); }
  [[nodiscard]] bool is_hsa() const { return triple.find("amdhsa") != std::string::npos; }
  [[nodiscard]] bool is_mesa() const { return triple.find("mesa3d") != std::string::npos; }
  [[nodiscard]] bool is_before(unsigned major) const { return version != 0 && version < major; }
  /// The value of the last flag of that name, which is empty if it has none.
  [[nodiscard]] std::optional<std::string> flag(std::string_view name) const;
  /// Whether a flag is there, and not set to 0 or false.
  [[nodiscard]] bool enables(std::string_view name) const;
  /// All that -mattr names, with commas between.
  [[nodiscard]] std::string features() const;

  friend bool operator==(const Build&, const Build&) = default;
};

using toolchain::parts_of_flag;

}  // namespace lanewise::verify
