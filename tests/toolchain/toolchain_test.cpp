#include <gtest/gtest.h>

#include "toolchain/clang.hpp"
#include "toolchain/compilation.hpp"
#include "toolchain/llvm_tools.hpp"

namespace lanewise::toolchain {
namespace {

TEST(Toolchain, SourceNamesItsGpuUnlessTheUserDoes) {
  const std::vector<std::pair<std::string_view, std::string_view>> sources{
      {R"(.amdgcn_target "amdgcn-amd-amdhsa--gfx906:xnack-")", "gfx906"},
      {R"({ "target-cpu"="generic" } { "target-cpu"="sm_90a" })", "sm_90a"},
      {R"(target triple = "nvptx64-nvidia-cuda")", "sm_80"},
      {"", "gfx1100"},
  };
  for (const auto& [source, name] : sources) {
    EXPECT_EQ(gpu_for_source(source, "").name, name);
    EXPECT_EQ(gpu_for_source(source, "GFX900").name, "gfx900");
  }
}

TEST(Toolchain, ReadsARuleForMake) {
  EXPECT_EQ(prerequisites_in("code: a\\ b.cl \\\n  c\\#$$.h\n"), (std::vector<Path>{"a b.cl", "c#$.h"}));
}

TEST(Toolchain, TellsACrashFromARefusal) {
  using enum NoCode::Cause;
  const TemporaryFolder folder;
  const std::vector<std::pair<std::string, NoCode::Cause>> scripts{
      {"kill -SEGV $$", Crash},
      {"echo 'LLVM ERROR: Cannot select'; exit 1", Crash},
      {"echo 'error: unsupported call'; exit 1", Refusal},
      {"echo \"'gfx1' is not a recognized processor\"", Incompatible},
  };
  for (const auto& [script, cause] : scripts) {
    const Path llc = folder.add("llc", "#!/bin/sh\n" + script);
    permissions(llc, std::filesystem::perms::owner_all);
    try {
      run_llc({.program = llc, .input = folder.add("input", ""), .cpu_seconds = 60}, folder);
      ADD_FAILURE() << script;
    } catch (const NoCode& failure) {
      EXPECT_EQ(failure.cause, cause) << script;
    }
  }
}

}  // namespace
}  // namespace lanewise::toolchain
