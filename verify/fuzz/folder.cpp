#include "verify/fuzz/folder.hpp"

#include <sys/file.h>

#include <algorithm>

#include "base/text.hpp"

namespace lanewise::verify::fuzz {
namespace {

constexpr const char* kJournal = "journal.txt";
constexpr std::array kKinds{"findings", "failures"};
constexpr u64 kTrustedReductions = 2;

std::vector<Finding> findings_in(const Path& folder) {
  std::vector<Finding> findings;
  for (const char* kind : kKinds) {
    if (!is_directory(folder / kind)) continue;
    for (const auto& file : std::filesystem::directory_iterator(folder / kind)) {
      if (file.path().extension() == ".ll") findings.push_back(read_finding(file));
    }
  }
  return findings;
}

/// A line is "BATCH PROGRAMS SKIPPED INSTRUCTIONS INPUTS [ID HITS]... ;". One that a kill cut short has no end.
std::map<std::string, Tally> batches_in(const Path& folder) {
  std::map<std::string, Tally> batches;
  const std::string text = read_file(folder / kJournal, u64{1} << 32);
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> words = split(trimmed(line), ' ');
    if (words.size() < 6 || words.back() != ";") continue;
    const auto number = [&](size_t index) { return parse_unsigned(words[index]).value_or(0); };
    Tally& tally = batches[std::string(words[0])] = {number(1), number(2), number(3), number(4)};
    for (size_t index = 5; index + 2 < words.size(); index += 2)
      tally.hits[std::string(words[index])] = number(index + 1);
  }
  return batches;
}

}  // namespace

void Tally::add(const Tally& more) {
  for (u64 Tally::* field : {&Tally::programs, &Tally::skipped, &Tally::instructions, &Tally::inputs})
    this->*field += more.*field;
  for (const auto& [id, count] : more.hits) hits[id] += count;
}

Folder::Folder(Path path) : path_(std::move(path)) {
  std::error_code error;
  for (const char* kind : kKinds) create_directories(path_ / kind, error);
  journal_.reset(error ? nullptr : std::fopen((path_ / kJournal).c_str(), "ae"));
  if (!journal_)
    throw bad_input("cannot write in {}: {}", path_.string(),
                    error ? error.message() : std::generic_category().message(errno));
  if (flock(fileno(journal_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw bad_input("{} is in use by another campaign; give each its own folder, and merge them", path_.string());
  for (Finding& finding : findings_in(path_)) findings_[finding.id()] = std::move(finding);
  batches_ = batches_in(path_);
  // A cause's first hits are always reduced.
  for (const auto& [batch, tally] : batches_) {
    for (const auto& [id, count] : tally.hits) {
      if (findings_.contains(id)) reductions_[id] += count;
    }
  }
}

Path Folder::file_of(const Finding& finding) const {
  return path_ / kKinds[finding.is_miscompile ? 0 : 1] / (finding.id() + ".ll");
}

void Folder::add(Finding finding) {
  const std::scoped_lock lock(mutex_);
  const std::string id = finding.id();
  ++reductions_[id];
  const auto known = findings_.find(id);
  if (known != findings_.end() && known->second.instructions <= finding.instructions) return;
  Replacement file(file_of(finding));
  file.write(bytes_of(finding.text));
  file.commit();
  findings_[id] = std::move(finding);
}

void Folder::record(const std::string& batch, const Tally& tally) {
  const std::scoped_lock lock(mutex_);
  std::string line =
      fmt::format("\n{} {} {} {} {}", batch, tally.programs, tally.skipped, tally.instructions, tally.inputs);
  for (const auto& [id, count] : tally.hits) line += fmt::format(" {} {}", id, count);
  if (std::fputs((line + " ;").c_str(), journal_.get()) < 0 || std::fflush(journal_.get()) != 0)
    throw bad_input("cannot write {}: {}", (path_ / kJournal).string(), std::generic_category().message(errno));
  batches_[batch] = tally;
}

u64 Folder::programs_in(const std::string& batch) const {
  const std::scoped_lock lock(mutex_);
  const auto found = batches_.find(batch);
  return found != batches_.end() ? found->second.programs : 0;
}

std::optional<std::string> Folder::likely_id(std::string_view back_end, const std::set<std::string>& operations) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, count] : reductions_) {
    const Finding& finding = findings_.at(id);
    if (count >= kTrustedReductions && finding.is_miscompile && !finding.operations.empty() &&
        back_end.starts_with(finding.cause.substr(0, finding.cause.find(':'))) &&
        std::ranges::includes(operations, finding.operations))
      return id;
  }
  return std::nullopt;
}

void Folder::merge(const Path& other) {
  if (!exists(other / kJournal)) throw bad_input("{} is no campaign's folder: it has no {}", other.string(), kJournal);
  for (Finding& finding : findings_in(other)) add(std::move(finding));
  for (const auto& [batch, tally] : batches_in(other)) {
    if (tally.programs > programs_in(batch)) record(batch, tally);
  }
}

Summary Folder::summary(std::span<const std::string> muted) const {
  const std::scoped_lock lock(mutex_);
  Summary summary;
  for (const auto& [batch, tally] : batches_) summary.tally.add(tally);
  for (const auto& [id, finding] : findings_) {
    if (std::ranges::any_of(muted, [&](const std::string& words) {
          return words == id || finding.cause.find(words) != std::string::npos;
        })) {
      ++summary.muted;
      continue;
    }
    (finding.is_miscompile ? summary.miscompiles : summary.failures)
        .push_back({finding, file_of(finding), summary.tally.hits[id]});
  }
  for (auto* entries : {&summary.miscompiles, &summary.failures})
    std::ranges::sort(*entries, {}, [](const Summary::Entry& entry) { return entry.finding.cause; });
  return summary;
}

}  // namespace lanewise::verify::fuzz
