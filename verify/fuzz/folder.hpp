// A campaign's folder. Findings are replaced whole and the journal is only added to, so a kill loses nothing.
#pragma once

#include <map>
#include <mutex>

#include "verify/fuzz/finding.hpp"

namespace lanewise::verify::fuzz {

/// What came of some programs.
struct Tally {
  u64 programs = 0;
  u64 skipped = 0;
  u64 instructions = 0;
  u64 inputs = 0;
  std::map<std::string, u64> hits;  ///< by the findings' ids

  void add(const Tally& more);
};

struct Summary {
  struct Entry {
    Finding finding;
    Path file;
    u64 hits = 0;
  };

  Tally tally;
  std::vector<Entry> miscompiles;
  std::vector<Entry> failures;
  u64 muted = 0;
  /// Of this process alone, summed over its jobs.
  double judging_seconds = 0;
  double reducing_seconds = 0;
};

/// Any thread may use it. Only one process at a time can.
class Folder {
 public:
  explicit Folder(Path path);

  /// Keeps the smaller, if it has one of that cause.
  void add(Finding finding);
  /// `batch` names it among all campaigns. A later record replaces an earlier.
  void record(const std::string& batch, const Tally& tally);
  [[nodiscard]] u64 programs_in(const std::string& batch) const;

  /// A cause that has often been found, all of whose operations are among these.
  [[nodiscard]] std::optional<std::string> likely_id(std::string_view back_end,
                                                     const std::set<std::string>& operations) const;

  void merge(const Path& other);

  /// Leaves out each cause that has one of `muted` in it or as its id.
  [[nodiscard]] Summary summary(std::span<const std::string> muted) const;

 private:
  [[nodiscard]] Path file_of(const Finding& finding) const;

  Path path_;
  FileHandle journal_;
  mutable std::mutex mutex_;
  std::map<std::string, Finding> findings_;  ///< by id
  std::map<std::string, u64> reductions_;
  std::map<std::string, Tally> batches_;
};

}  // namespace lanewise::verify::fuzz
