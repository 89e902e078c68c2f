// Runs a few instructions on many inputs.
#pragma once

#include <array>
#include <vector>

#include "sim/amdgpu/single_wave.hpp"
#include "toolchain/toolchain.hpp"

namespace lanewise::test {

using Sources = std::array<u64, 3>;

/// A target's name, with "/64" after it for wave64 on RDNA.
amdgpu::Isa isa_of(std::string_view name);

class Snippet {
 public:
  /// `text` reads v[2:3], v[4:5] and v[6:7], and leaves its result in v[0:1], which starts as 0.
  explicit Snippet(std::string_view text, std::string_view target = "gfx1100");

  [[nodiscard]] const std::vector<u8>& code() const { return code_; }

  [[nodiscard]] std::vector<u64> apply(std::span<const Sources> inputs, u32 mode,
                                       sim::HostSimd simd = sim::available_simd().back()) const;

 private:
  amdgpu::Isa isa_;
  std::vector<u8> code_;
};

/// The buffer format of one unsigned word.
u32 word_format(const amdgpu::Isa& isa);

/// The last word of a descriptor for a raw buffer of such words.
u32 raw_descriptor_word(const amdgpu::Isa& isa);

}  // namespace lanewise::test
