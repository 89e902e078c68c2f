// `lanewise fuzz`, `reduce` and `merge`.
#include <unistd.h>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "report/campaigns.hpp"
#include "report/json.hpp"
#include "verify/fuzz/campaign.hpp"

namespace lanewise::cli {
namespace {

namespace fuzz = verify::fuzz;

Reply reply_for(const fuzz::Summary& summary, const Arguments& arguments) {
  return {report::status_of(summary),
          arguments.has("json") ? report::campaign_json(summary) : report::campaign_text(summary)};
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
      .llc = arguments.toolchain().llc,
      .flags = arguments.list("llc-arg"),
      .varies = !arguments.has("fixed-flags"),
      .seed = arguments.number("seed", 0, ~u64{0}).value_or(0),
      .seconds = arguments.number("seconds", 1, 1'000'000'000),
      .count = arguments.number("count", 1, u64{1} << 48),
      .jobs = static_cast<unsigned>(arguments.number("jobs", 1, 1024).value_or(arguments.run_options().threads)),
      .corpus = arguments.list("operand"),
      .muted = arguments.list("mute"),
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
  std::optional<Replacement> file;
  if (arguments.has("out")) file.emplace(arguments.text("out"));
  const fuzz::Finding finding =
      fuzz::reduce({arguments.only_operand("file of IR"), arguments.text("function"), arguments.text("target"),
                    arguments.toolchain().llc, arguments.list("llc-arg")});
  if (file) {
    file->write(bytes_of(finding.text));
    file->commit();
  }
  const std::string text = file ? fmt::format("{}: {}, {}\n", arguments.text("out"), finding.cause,
                                              counted(finding.instructions, "instruction"))
                                : finding.text;
  return {.output = arguments.has("json") ? report::text_json(finding.text) : text};
}

Reply run_merge(const Arguments& arguments) {
  if (!arguments.has("operand")) throw bad_input("give the folders to merge");
  fuzz::Folder folder(folder_from(arguments));
  for (const std::string& other : arguments.list("operand")) folder.merge(other);
  return reply_for(folder.summary(arguments.list("mute")), arguments);
}

}  // namespace lanewise::cli
