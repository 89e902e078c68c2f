#include "config/settings.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

namespace lanewise::config {
namespace {

using Words = std::vector<std::string>;

constexpr auto kOptions = std::to_array<Option>({
    {"quiet", nullptr, ""},
    {"name", "TEXT", ""},
    {.name = "flag", .value = "FLAG", .help = "", .repeats = true},
});

Arguments parsed(const Words& words) { return {"the test", kOptions, words}; }

template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Arguments, PartsOptionsFromOperands) {
  const Arguments arguments = parsed({"a", "--flag", "-O0", "--name=x=y", "-", "--flag", "--other", "--", "--quiet"});
  EXPECT_EQ(arguments.list("flag"), (Words{"-O0", "--other"}));
  EXPECT_EQ(arguments.text("name"), "x=y");
  EXPECT_EQ(arguments.operands(), (Words{"a", "-", "--quiet"}));
  EXPECT_FALSE(arguments.has("quiet"));
  EXPECT_THROW((void)arguments.has("queit"), std::logic_error);
}

TEST(Arguments, NamesEachMistake) {
  const std::vector<std::pair<Words, std::string>> mistakes{
      {{"--nam=1"}, "the test has no option --nam; did you mean '--name'?"},
      {{"-x"}, "the test has no option -x; it has --quiet, --name, --flag"},
      {{"--name=1", "--name=1"}, "--name is given twice"},
      {{"--quiet=1"}, "--quiet takes no value"},
      {{"--name"}, "--name needs a value"},
      {{"--name", "--quiet"}, "--name needs a value"},
      {{"--name", ""}, "--name: its value is empty"},
  };
  for (const auto& [words, message] : mistakes) EXPECT_EQ(error_of([&] { parsed(words); }), message);
}

// NOLINTBEGIN(concurrency-mt-unsafe)
class Environment : public testing::Test {
 public:
  static JobOptions options_under(const char* variable, const Words& words) {
    setenv("LANEWISE_OPTIONS", variable, 1);
    return options_from_words(words);
  }
  ~Environment() override { unsetenv("LANEWISE_OPTIONS"); }
};
// NOLINTEND(concurrency-mt-unsafe)

TEST_F(Environment, GivesWhatTheWordsLeaveOut) {
  const JobOptions options = options_under("--threads 3 --target=gfx900 '--flag=-DA=1 + 2'", {"--target=sm_80"});
  EXPECT_EQ(options.run.threads, 3);
  EXPECT_EQ(options.target, "sm_80");
  EXPECT_EQ(options.toolchain.flags, Words{"-DA=1 + 2"});
  EXPECT_EQ(options.given, (std::set<std::string, std::less<>>{"target"}));
}

TEST_F(Environment, IsNamedInItsErrors) {
  for (const char* variable : {"--threads=0", "--thread=1", "threads=1", "--json"})
    EXPECT_TRUE(error_of([&] { options_under(variable, {}); }).starts_with("LANEWISE_OPTIONS: ")) << variable;
}

}  // namespace
}  // namespace lanewise::config
