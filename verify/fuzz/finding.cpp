#include "verify/fuzz/finding.hpp"

#include <llvm/Support/xxhash.h>

#include <boost/algorithm/string/replace.hpp>

#include "base/text.hpp"
#include "toolchain/toolchain.hpp"
#include "verify/backend.hpp"
#include "verify/directives.hpp"
#include "verify/ir/source.hpp"
#include "verify/shell_words.hpp"

namespace lanewise::verify::fuzz {
namespace {

constexpr std::string_view kVersion = "1";

/// The bar keeps a later line of the value from being read as a field.
std::string comment(std::string_view key, std::string value) {
  std::ranges::replace(value, '\r', '\n');
  std::string text;
  for (const std::string_view line : split(value, '\n')) {
    if (!line.empty()) text += text.empty() ? fmt::format("; {}: {}\n", key, line) : fmt::format("; | {}\n", line);
  }
  return text;
}

std::string run_line(const Build& build) {
  std::vector<std::string> words{"llc", "-mtriple=" + build.triple};
  if (!build.processor.empty()) words.push_back("-mcpu=" + build.processor);
  words.insert(words.end(), build.flags.begin(), build.flags.end());
  return fmt::format("; RUN: {} < %s\n", boost::replace_all_copy(join(words, shell_quoted, " "), "%", "%%"));
}

/// What `diff --target` must add to get the same build.
std::string own_flags(const Build& build) {
  std::vector<std::string> flags = build.flags;
  if (build.triple != toolchain::kAmdTriple && build.triple != toolchain::kPtxTriple)
    flags.push_back("-mtriple=" + build.triple);
  return join(flags, shell_quoted, " ");
}

}  // namespace

std::string Finding::id() const { return fmt::format("{:012x}", llvm::xxh3_64bits(cause) >> 16); }

bool Finding::is_refusal() const {
  return !is_miscompile && cause.find(": failed: ") != std::string::npos &&
         cause.find("LLVM ERROR") == std::string::npos;
}

std::string back_end_of(const Build& build) {
  const BackendFacts& facts = build.backend().facts;
  return fmt::format("{}{}", facts.name, facts.has_global_isel && build.enables("global-isel") ? " GlobalISel" : "");
}

void write_text(Finding& finding, const Verdict& verdict, const std::string& blamed_pass, const std::string& ir) {
  const Build& build = verdict.build;
  std::string text = comment("LANEWISE-FINDING", std::string(kVersion)) + comment("cause", finding.cause) +
                     comment("function", finding.function) + comment("operations", join(finding.operations, {}, " ")) +
                     comment("instructions", std::to_string(finding.instructions)) +
                     comment("compiler", fmt::format("LLVM {}", build.version)) +
                     comment("LANEWISE-ARGS", own_flags(build));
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
  text += fmt::format("\n{}\n", trimmed(ir));
  // lit would run what follows these letters, even in a name, unless it is told to stop reading.
  finding.text = run_line(build) + (text.find("RUN:") != std::string::npos ? "; END.\n" : "") + text;
}

Finding read_finding(const Path& path) {
  Finding finding{.text = *read_ir_file(path).bytes};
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
