#include "base/text.hpp"

#include <gtest/gtest.h>

#include <array>

namespace lanewise {
namespace {

TEST(Text, ANumberFillsItsTextAndFits64Bits) {
  EXPECT_EQ(parse_unsigned("0x10"), 16);
  EXPECT_EQ(parse_unsigned("0b101"), 5);
  EXPECT_EQ(parse_unsigned("18446744073709551615"), ~u64{0});
  for (const char* text : {"", "0x", "-1", "1 ", "1.0", "18446744073709551616"})
    EXPECT_EQ(parse_unsigned(text), std::nullopt) << text;
}

TEST(Text, SplitKeepsEmptyParts) { EXPECT_EQ(split(",a,", ','), (std::vector<std::string_view>{"", "a", ""})); }

TEST(Text, OnlyANearMissIsSuggested) {
  constexpr std::array<std::string_view, 2> kKnown{"threads", "target"};
  EXPECT_EQ(suggestion("thread", kKnown), "; did you mean 'threads'?");
  EXPECT_EQ(suggestion("engine", kKnown), "");
}

}  // namespace
}  // namespace lanewise
