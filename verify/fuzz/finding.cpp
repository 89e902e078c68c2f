#include "verify/fuzz/finding.hpp"

#include <llvm/Support/xxhash.h>

#include "base/text.hpp"

namespace lanewise::verify::fuzz {
namespace {

constexpr std::string_view kVersion = "1";

std::string comment(std::string_view key, std::string_view value) {
  std::string text;
  for (const std::string_view line : split(value, '\n')) {
    if (!line.empty()) text += text.empty() ? fmt::format("; {}: {}\n", key, line) : fmt::format(";   {}\n", line);
  }
  return text;
}

}  // namespace

std::string Finding::id() const { return fmt::format("{:012x}", llvm::xxh3_64bits(cause) >> 16); }

std::string back_end_of(const Build& build) {
  return build.is_ptx() ? "NVPTX" : build.enables("global-isel") ? "AMDGPU GlobalISel" : "AMDGPU";
}

void write_text(Finding& finding, const Verdict& verdict, const std::string& blamed_pass, const std::string& ir) {
  const Build& build = verdict.build;
  const std::string flags = join(build.flags, {}, " ");
  std::string text = fmt::format("; RUN: llc -mtriple={} -mcpu={} {}{}< %s\n", build.triple, build.processor, flags,
                                 flags.empty() ? "" : " ");
  text += comment("LANEWISE-FINDING", kVersion) + comment("cause", finding.cause) +
          comment("function", finding.function) + comment("operations", join(finding.operations, {}, " ")) +
          comment("instructions", std::to_string(finding.instructions)) +
          comment("compiler", fmt::format("LLVM {}", build.version)) + comment("LANEWISE-ARGS", flags);
  if (const std::optional<Counterexample>& found = verdict.counterexample) {
    const auto value_text = [](const InputValue& value) {
      return fmt::format("{} = {} ({})", value.name, value.bits, value.value);
    };
    text += comment("pass", blamed_pass) + comment("LANEWISE-INPUT", found->replay) +
            comment("witness", join(found->input, value_text)) + comment("output", found->output) +
            comment("allowed", found->allowed) + comment("got", found->got) +
            comment("rests on", join(verdict.rests_on));
  } else {
    text += comment("failure", verdict.reason);
  }
  finding.text = fmt::format("{}\n{}\n", text, trimmed(ir));
}

Finding read_finding(const Path& path) {
  Finding finding{.text = read_file(path, 1 << 26)};
  const auto field = [&](std::string_view key) { return commented_value(finding.text, key); };
  if (field("LANEWISE-FINDING") != kVersion || field("cause").empty())
    throw bad_input("{}: this is no finding of version {}", path.string(), kVersion);
  finding.cause = field("cause");
  finding.function = field("function");
  finding.is_miscompile = field("failure").empty();
  finding.instructions = parse_unsigned(field("instructions")).value_or(0);
  for (const std::string_view name : split(field("operations"), ' ')) finding.operations.emplace(name);
  return finding;
}

}  // namespace lanewise::verify::fuzz
