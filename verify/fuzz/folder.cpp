#include "verify/fuzz/folder.hpp"

#include <sys/file.h>

#include <algorithm>

#include "base/interrupt.hpp"
#include "base/text.hpp"

namespace lanewise::verify::fuzz {
namespace {

constexpr const char* kJournal = "journal.txt";
constexpr std::array kKinds{"findings", "failures"};
constexpr u64 kTrustedReductions = 2;

/// Hidden files are an editor's or a killed run's.
std::vector<Stored> findings_in(const Path& folder) {
  std::set<Path> files;
  for (const char* kind : kKinds) {
    if (!is_directory(folder / kind)) continue;
    for (const Path& file : std::filesystem::directory_iterator(folder / kind)) {
      if (ending_of(file) == ".ll" && !file.filename().string().starts_with('.')) files.insert(file);
    }
  }
  std::vector<Stored> findings;
  for (const Path& file : files) {
    throw_if_interrupted();
    findings.push_back({read_finding(file), file});
  }
  return findings;
}

/// A line is "NAME[@COMPILER] PROGRAMS SKIPPED INSTRUCTIONS INPUTS [ID HITS]... ;". One that a kill cut short has no
/// end.
std::map<std::string, Batch> batches_in(const Path& journal) {
  const std::string bytes = read_file(journal, u64{1} << 32);
  const std::string_view text = without_byte_order_mark(bytes);
  if (!trimmed(text).empty() && !text.starts_with('\n') && text.find(" ;") == std::string::npos)
    throw bad_input("{} is no campaign's journal", journal.string());
  std::map<std::string, Batch> batches;
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> words = split(trimmed(line), ' ');
    if (words.size() < 6 || words.back() != ";") continue;
    const auto number = [&](size_t index) { return parse_unsigned(words[index]).value_or(0); };
    const std::vector<std::string_view> name = split(words[0], '@');
    Batch& batch = batches[std::string(name[0])] = {std::string(name.size() > 1 ? name[1] : ""),
                                                    {number(1), number(2), number(3), number(4)}};
    for (size_t index = 5; index + 2 < words.size(); index += 2)
      batch.counts.hits[std::string(words[index])] = number(index + 1);
  }
  return batches;
}

bool is_muted_by(const Finding& finding, const std::string& words) {
  return words == finding.id() || finding.cause.find(words) != std::string::npos;
}

}  // namespace

Contents read_campaign(const Path& folder) {
  if (!exists(folder / kJournal))
    throw bad_input("{} is no campaign's folder: it has no {}", folder.string(), kJournal);
  // A campaign that is still running writes a finding before the journal counts it.
  std::map<std::string, Batch> batches = batches_in(folder / kJournal);
  return {findings_in(folder), std::move(batches)};
}

void BatchCounts::add(const BatchCounts& more) {
  for (u64 BatchCounts::* field :
       {&BatchCounts::programs, &BatchCounts::skipped, &BatchCounts::instructions, &BatchCounts::inputs})
    this->*field += more.*field;
  for (const auto& [id, count] : more.hits) hits[id] += count;
}

Folder::Folder(Path path, const std::vector<Path>& inputs) : path_(std::move(path)) {
  for (const Path& input : inputs) {
    std::error_code is_pipe;
    inputs_.insert(canonical(input, is_pipe));
  }
  // A folder that holds something else is refused before anything is made in it.
  (void)(exists(path_ / kJournal) ? read_campaign(path_).findings : findings_in(path_));
  std::error_code error;
  for (const char* kind : kKinds) create_directories(path_ / kind, error);
  journal_.reset(error ? nullptr : std::fopen((path_ / kJournal).c_str(), "ae"));
  if (!journal_)
    throw bad_input("cannot write in {}: {}", path_.string(), error ? error.message() : last_system_error());
  if (flock(fileno(journal_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw bad_input("{} is in use by another campaign; give each its own folder, and merge them", path_.string());
  Contents contents = read_campaign(path_);
  for (Stored& stored : contents.findings) findings_.try_emplace(stored.finding.id(), std::move(stored));
  batches_ = std::move(contents.batches);
  // A cause's first hits are always reduced.
  for (const auto& [name, batch] : batches_) {
    for (const auto& [id, count] : batch.counts.hits) {
      if (findings_.contains(id)) reductions_[id] += count;
    }
  }
}

void Folder::add(Finding finding) {
  const std::scoped_lock lock(mutex_);
  const std::string id = finding.id();
  const auto known = findings_.find(id);
  const bool is_new = known == findings_.end();
  Path path = is_new ? path_ / kKinds[finding.is_miscompile ? 0 : 1] / (id + ".ll") : known->second.file;
  // A finding whose cause has been edited is still in the file of the old one.
  while (is_new && exists(path)) path.replace_filename(path.stem().string() + "-again.ll");
  if (is_new ||
      (finding.instructions < known->second.finding.instructions && !inputs_.contains(weakly_canonical(path)))) {
    Replacement file(path);
    file.write(bytes_of(finding.text));
    file.commit();
    findings_[id] = {std::move(finding), path};
  }
  ++reductions_[id];
}

void Folder::record(const std::string& name, const Batch& batch) {
  const std::scoped_lock lock(mutex_);
  const BatchCounts& counts = batch.counts;
  std::string line = fmt::format("\n{}{}{} {} {} {} {}", name, batch.compiler.empty() ? "" : "@", batch.compiler,
                                 counts.programs, counts.skipped, counts.instructions, counts.inputs);
  for (const auto& [id, count] : counts.hits) line += fmt::format(" {} {}", id, count);
  if (std::fputs((line + " ;").c_str(), journal_.get()) < 0 || std::fflush(journal_.get()) != 0)
    throw bad_input("cannot write {}: {}", (path_ / kJournal).string(), last_system_error());
  batches_[name] = batch;
}

std::optional<BatchCounts> Folder::finished(const std::string& name, const std::string& compiler) const {
  const std::scoped_lock lock(mutex_);
  const auto found = batches_.find(name);
  if (found == batches_.end() || found->second.compiler != compiler) return std::nullopt;
  const BatchCounts& counts = found->second.counts;
  const auto is_here = [&](const auto& hit) { return findings_.contains(hit.first); };
  return std::ranges::all_of(counts.hits, is_here) ? std::optional(counts) : std::nullopt;
}

std::optional<std::string> Folder::likely_id(std::string_view back_end, const std::set<std::string>& operations) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, count] : reductions_) {
    const Finding& finding = findings_.at(id).finding;
    if (count >= kTrustedReductions && finding.is_miscompile && !finding.operations.empty() &&
        back_end.starts_with(finding.cause.substr(0, finding.cause.find(':'))) &&
        std::ranges::includes(operations, finding.operations))
      return id;
  }
  return std::nullopt;
}

void Folder::merge(Contents other) {
  for (Stored& stored : other.findings) {
    throw_if_interrupted();
    add(std::move(stored.finding));
  }
  for (const auto& [name, batch] : other.batches) {
    throw_if_interrupted();
    const auto own = batches_.find(name);
    if (own == batches_.end() || batch.counts.programs > own->second.counts.programs) record(name, batch);
  }
}

Summary Folder::summary(std::span<const std::string> muted) const {
  const std::scoped_lock lock(mutex_);
  Summary summary{.idle_mutes = {muted.begin(), muted.end()}};
  for (const auto& [name, batch] : batches_) summary.counts.add(batch.counts);
  summary.has_checked = summary.counts.inputs != 0;
  for (const auto& [id, stored] : findings_) {
    const auto mutes = [&](const std::string& words) { return is_muted_by(stored.finding, words); };
    std::erase_if(summary.idle_mutes, mutes);
    if (std::ranges::any_of(muted, mutes)) {
      ++summary.muted;
      continue;
    }
    (stored.finding.is_miscompile ? summary.miscompiles : summary.failures)
        .push_back({stored.finding, stored.file, summary.counts.hits[id]});
  }
  for (auto* entries : {&summary.miscompiles, &summary.failures})
    std::ranges::sort(*entries, {}, [](const Summary::Entry& entry) { return entry.finding.cause; });
  return summary;
}

}  // namespace lanewise::verify::fuzz
