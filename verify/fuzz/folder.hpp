// A campaign's folder. Findings are replaced whole and the journal is only added to, so a kill loses nothing.
#pragma once

#include <map>
#include <mutex>

#include "verify/fuzz/finding.hpp"

namespace lanewise::verify::fuzz {

/// What came of some programs.
struct BatchCounts {
  u64 programs = 0;
  u64 skipped = 0;
  u64 instructions = 0;
  u64 inputs = 0;
  std::map<std::string, u64> hits;  ///< by the findings' ids

  void add(const BatchCounts& more);
};

struct Batch {
  /// The fingerprint of the compiler that it was judged with; empty in a journal from 0.2.0.
  std::string compiler;
  BatchCounts counts;
};

struct Stored {
  Finding finding;
  Path file;
};

struct Contents {
  std::vector<Stored> findings;
  std::map<std::string, Batch> batches;  ///< by their names, which are unique among all campaigns
};

/// Throws status 2 if it is no campaign's folder.
Contents read_campaign(const Path& folder);

struct Summary {
  struct Entry {
    Finding finding;
    Path file;
    u64 hits = 0;
  };

  BatchCounts counts;
  std::vector<Entry> miscompiles;
  std::vector<Entry> failures;
  u64 muted = 0;
  /// The texts to mute that no cause has.
  std::vector<std::string> idle_mutes;
  /// Some input was judged. For a campaign, that is with its own settings and compiler.
  bool has_checked = false;
  bool was_interrupted = false;
  /// Of this process alone, summed over its jobs.
  double judging_seconds = 0;
  double reducing_seconds = 0;
};

/// Any thread may use it. Only one process at a time can.
class Folder {
 public:
  /// `inputs` are files that the command reads, which are never replaced.
  Folder(Path path, const std::vector<Path>& inputs);

  /// Keeps the smaller, if it has one of that cause.
  void add(Finding finding);
  /// A later record replaces an earlier.
  void record(const std::string& name, const Batch& batch);
  /// Nothing unless that compiler finished the batch, and all that it found is still here.
  [[nodiscard]] std::optional<BatchCounts> finished(const std::string& name, const std::string& compiler) const;

  /// A cause that has often been found, all of whose operations are among these.
  [[nodiscard]] std::optional<std::string> likely_id(std::string_view back_end,
                                                     const std::set<std::string>& operations) const;

  void merge(Contents other);

  /// Leaves out each cause that has one of `muted` in it or as its id.
  [[nodiscard]] Summary summary(std::span<const std::string> muted) const;

 private:
  Path path_;
  std::set<Path> inputs_;  ///< with links followed
  FileHandle journal_;
  mutable std::mutex mutex_;
  std::map<std::string, Stored> findings_;  ///< by id
  std::map<std::string, u64> reductions_;
  std::map<std::string, Batch> batches_;
};

}  // namespace lanewise::verify::fuzz
