// Compares an instruction with an oracle on crossed edge values and seeded random ones, in every mode and on every host
// instruction set. NaNs, zeros and flushing follow the rules in docs/fidelity.md.
#pragma once

#include <functional>
#include <optional>

#include "support/exact.hpp"
#include "support/snippet.hpp"

namespace lanewise::test {

/// Gives nothing where the sources leave the result open.
using Oracle = std::function<std::optional<u64>(u32 mode, const Sources&)>;
constexpr std::array kFormats{kHalf, kSingle, kDouble};

/// For `count` sources. One 16-bit source is swept in full.
std::vector<Sources> inputs(Format f, int count);

void check(const std::string& text, int result_width, const std::vector<Sources>& sources, const Oracle& oracle,
           std::string_view target = "gfx1100");

/// Assembly text for Snippet's registers.
std::string operand(int width, int index);
std::string instruction(std::string_view name, Format f, int count);

std::optional<u64> first_nan(const Rules& rules, std::initializer_list<u64> sources);
u64 binary(decltype(&mpfr_add) function, const Rules& rules, u64 a, u64 b);
u64 fused(const Rules& rules, u64 a, u64 b, u64 c);

}  // namespace lanewise::test
