#include "report/verdicts.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>

#include "base/text.hpp"

namespace lanewise::report {
namespace {

using verify::Verdict;
using Kind = Verdict::Kind;

std::string quoted(const std::string& word) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<u8>(letter)) != 0 ||
           std::string_view("_-+=,./:%@").find(letter) != std::string_view::npos;
  };
  return !word.empty() && std::ranges::all_of(word, is_plain) ? word
                                                              : "'" + boost::replace_all_copy(word, "'", "'\\''") + "'";
}

std::string row(std::string_view label, const std::string& text) {
  return fmt::format("    {:<9}{}\n", label, boost::replace_all_copy(text, "\n", "\n             "));
}

std::string input_rows(const std::vector<verify::InputValue>& values) {
  constexpr size_t kShown = 24;
  const bool several_lanes = std::ranges::any_of(
      values, [&](const verify::InputValue& value) { return value.lane && value.lane != values.back().lane; });
  std::vector<std::string> lines;
  for (const verify::InputValue& value : std::span(values).first(std::min(values.size(), kShown)))
    lines.push_back(fmt::format("{} = {} ({}){}", value.name, value.bits, value.value,
                                several_lanes && value.lane ? fmt::format(" in lane {}", *value.lane) : ""));
  if (values.size() > kShown) lines.push_back(fmt::format("... and {} more", values.size() - kShown));
  return lines.empty() ? "" : row("input", join(lines, {}, "\n"));
}

std::string counterexample_rows(const Verdict& verdict, const verify::DiffOptions& options) {
  const verify::Counterexample& found = *verdict.counterexample;
  std::string text = input_rows(found.input);
  if (!found.output.empty())
    text += row("output", found.output + (found.lane ? fmt::format(" in lane {}", *found.lane) : ""));
  text += row("allowed", found.allowed) + row("got", found.got);
  if (!found.instructions.empty()) text += row("from", join(found.instructions, {}, "\n"));
  if (!verdict.rests_on.empty()) text += row("rests on", join(verdict.rests_on));
  return text + row("replay", replay_command(verdict, options));
}

std::string agreement(const Verdict& verdict) {
  std::string text =
      fmt::format(" on {}{}", verdict.is_exhaustive ? "every value, " : "", counted(verdict.judged, "input"));
  if (verdict.discarded != 0) text += fmt::format(", {} discarded", verdict.discarded);
  if (verdict.undecided != 0) text += fmt::format(", {} undecided ({})", verdict.undecided, verdict.reason);
  text += fmt::format("; {} of {} ran", verdict.instructions_run, counted(verdict.instructions, "instruction"));
  return verdict.rests_on.empty() ? text : text + "; rests on " + join(verdict.rests_on);
}

std::string verdict_text(const Verdict& verdict, const verify::DiffOptions& options) {
  const std::string change =
      verdict.before ? fmt::format("{} (before: {}): ", change_of(verdict), name_of(*verdict.before)) : "";
  const std::string head = fmt::format("  @{}: {}{}", verdict.name, change, name_of(verdict.kind));
  if (verdict.kind == Kind::Agrees) return head + agreement(verdict) + "\n";
  if (verdict.kind == Kind::Miscompiled) return head + "\n" + counterexample_rows(verdict, options);
  return fmt::format("{}: {}\n", head, boost::replace_all_copy(verdict.reason, "\n", "\n      "));
}

}  // namespace

std::string_view name_of(Kind kind) {
  return std::array{"agrees", "miscompiled", "skipped", "compiler-failed"}[static_cast<size_t>(kind)];
}

std::string_view change_of(const Verdict& verdict) {
  if (verdict.kind == Kind::Agrees && verdict.before != Kind::Skipped)
    return verdict.before == Kind::Agrees ? "right in both" : "fixed";
  if (verdict.kind == Kind::Skipped || verdict.before == Kind::Skipped) return "unknown";
  return verdict.before == Kind::Agrees ? "broken" : "still wrong";
}

std::string replay_command(const Verdict& verdict, const verify::DiffOptions& options) {
  std::vector<std::string> words{
      "lanewise", "diff", verdict.file.starts_with('-') && verdict.file != "-" ? "./" + verdict.file : verdict.file,
      "--function=" + verdict.name};
  if (!verdict.build.processor.empty()) words.push_back("--target=" + verdict.build.processor);
  words.push_back(options.code.empty() ? "--llc=" + options.toolchain.llc : "--code=" + options.code.string());
  words.push_back("--llc-arg=-mtriple=" + verdict.build.triple);
  for (const std::string& flag : verdict.build.flags) words.push_back("--llc-arg=" + flag);
  if (!options.passes.empty()) words.insert(words.end(), {"--opt=" + options.opt, "--passes=" + options.passes});
  words.push_back(options.check.launch ? "--launch=" + options.check.launch->name
                                       : "--input=" + verdict.counterexample->replay);
  return join(words, quoted, " ");
}

std::string diff_text(const verify::DiffResult& result, const verify::DiffOptions& options) {
  std::string text;
  const Verdict* last = nullptr;
  std::map<Kind, u64> counts;
  for (const Verdict& verdict : result.verdicts) {
    if (last == nullptr || last->file != verdict.file || last->build != verdict.build)
      text += fmt::format("{}, {}\n", verdict.file,
                          trimmed(fmt::format("{} {} {}", verdict.build.triple, verdict.build.processor,
                                              join(verdict.build.flags, {}, " "))));
    text += verdict_text(verdict, options);
    ++counts[verdict.kind];
    last = &verdict;
  }
  if (result.verdicts.size() > 1)
    text += join(counts, [](const auto& entry) { return fmt::format("{}: {}", name_of(entry.first), entry.second); }) +
            "\n";
  return text;
}

std::string diff_message(const verify::DiffResult& result) {
  std::vector<std::string> lines;
  for (const Error& error : result.errors) lines.emplace_back(error.what());
  if (result.status() == Status::Unsupported && result.errors.empty())
    lines.push_back(result.verdicts.empty() ? "there is no function to check"
                                            : fmt::format("nothing could be checked; @{}: {}", result.verdicts[0].name,
                                                          result.verdicts[0].reason));
  return join(lines, {}, "\n");
}

}  // namespace lanewise::report
