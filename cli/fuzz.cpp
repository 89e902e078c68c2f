// `lanewise fuzz`, `reduce` and `merge`.
#include <unistd.h>

#include "base/file_roster.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "report/campaigns.hpp"
#include "report/json.hpp"
#include "verify/fuzz/campaign.hpp"

namespace lanewise::cli {
namespace {

namespace fuzz = verify::fuzz;

Reply reply_for(const fuzz::Summary& summary, const Arguments& arguments) {
  if (arguments.has("json")) return {report::status_of(summary), report::campaign_json(summary)};
  return {report::status_of(summary), report::campaign_text(summary), report::campaign_message(summary)};
}

toolchain::Toolchain toolchain_from(const Arguments& arguments) {
  toolchain::Toolchain toolchain = config::job_options(arguments).toolchain;
  toolchain.flags = arguments.list("llc-arg");
  return toolchain;
}

/// Every cause has a space and a colon, so a text of those alone would mute them all.
std::vector<std::string> muted_from(const Arguments& arguments) {
  std::vector<std::string> muted = arguments.list("mute");
  for (const std::string& words : muted) {
    if (std::ranges::none_of(words, [](char letter) { return std::isalnum(static_cast<u8>(letter)) != 0; }))
      throw bad_input("--mute takes a cause's id or some of its words, not '{}'", words);
  }
  return muted;
}

Path folder_from(const Arguments& arguments) {
  if (arguments.text("out").empty()) throw bad_input("give a folder for the findings, with --out");
  return arguments.text("out");
}

void set_shard(const std::string& text, fuzz::CampaignOptions& options) {
  const std::vector<std::string_view> parts = split(text, '/');
  const std::optional<u64> own = parts.size() == 2 ? parse_unsigned(trimmed(parts[0])) : std::nullopt;
  options.shards = own ? parse_unsigned(trimmed(parts[1])).value_or(0) : 0;
  if (options.shards == 0 || options.shards > 1'000'000 || *own > options.shards)
    throw bad_input("--shard: '{}' is not of the form K/N, with K from 1 to N", text);
  options.shard = *own % options.shards;
}

}  // namespace

Reply run_fuzz(const Arguments& arguments) {
  fuzz::CampaignOptions options{
      .toolchain = toolchain_from(arguments),
      .varies = !arguments.has("fixed-flags"),
      .seed = arguments.number("seed", 0, ~u64{0}).value_or(0),
      .seconds = arguments.number("seconds", 1, 1'000'000'000),
      .count = arguments.number("count", 1, u64{1} << 48),
      .jobs =
          static_cast<unsigned>(arguments.number("jobs", 1, 1024).value_or(config::job_options(arguments).run.threads)),
      .corpus = arguments.operands(),
      .muted = muted_from(arguments),
      .folder = folder_from(arguments)};
  for (const std::string& list : arguments.list("target")) {
    for (const std::string_view target : split(list, ',')) options.targets.push_back(lower_case(trimmed(target)));
  }
  if (options.targets.empty() || std::ranges::count(options.targets, "") != 0)
    throw bad_input("give a GPU, as in --target gfx1100");
  if (!options.seconds && !options.count) throw bad_input("say how long to go on, with --seconds or --count");
  if (arguments.has("shard")) set_shard(arguments.text("shard"), options);
  const bool shows_progress = isatty(STDERR_FILENO) != 0;
  if (shows_progress)
    options.progress = [](const fuzz::Summary& summary) {
      tell(fmt::format("\r{}\033[K", report::campaign_line(summary)));
    };
  const fuzz::Summary summary = fuzz::run_campaign(options);
  if (shows_progress) tell("\r\033[K");
  return reply_for(summary, arguments);
}

Reply run_reduce(const Arguments& arguments) {
  const std::string input = arguments.only_operand("file of IR");
  FileRoster roster;
  roster.add_input(input == "-" ? "/dev/stdin" : input, "the file to reduce");
  roster.add_input(config::job_options(arguments).toolchain.llc, "the compiler");
  if (arguments.has("json")) roster.reserve_standard_output("--json");
  if (arguments.has("out")) roster.add_output(arguments.text("out"), "--out");
  const fuzz::Finding finding =
      fuzz::reduce({input, arguments.text("function"), arguments.text("target"), toolchain_from(arguments)});
  std::string text = finding.text;
  if (arguments.has("out")) {
    Replacement file(arguments.text("out"));
    file.write(bytes_of(finding.text));
    file.commit();
    text =
        fmt::format("{}: {}, {}\n", arguments.text("out"), finding.cause, counted(finding.instructions, "instruction"));
  }
  return {.output = arguments.has("json") ? report::text_json(finding.text) : text};
}

Reply run_merge(const Arguments& arguments) {
  if (arguments.operands().empty()) throw bad_input("give the folders to merge");
  return reply_for(fuzz::merge(arguments.operands(), folder_from(arguments), muted_from(arguments)), arguments);
}

}  // namespace lanewise::cli
