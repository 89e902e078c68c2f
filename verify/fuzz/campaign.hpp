// `lanewise fuzz` and `lanewise reduce`.
#pragma once

#include <functional>

#include "toolchain/toolchain.hpp"
#include "verify/fuzz/folder.hpp"

namespace lanewise::verify::fuzz {

struct CampaignOptions {
  std::vector<std::string> targets;
  toolchain::Toolchain toolchain;  ///< its flags go to llc
  /// Whether batches also differ in optimisation level, instruction selector and wave size.
  bool varies = true;
  u64 seed = 0;
  std::optional<u64> seconds;
  std::optional<u64> count;
  u64 shard = 0;
  u64 shards = 1;
  unsigned jobs = 1;
  std::vector<std::string> corpus;
  std::vector<std::string> muted;
  Path folder;
  /// Called now and then, by one thread at a time.
  std::function<void(const Summary&)> progress;
};

/// The summary is of the whole folder, earlier runs included.
Summary run_campaign(const CampaignOptions& options);

/// Nothing is written unless all the `folders` can be read.
Summary merge(const std::vector<std::string>& folders, const Path& into, std::span<const std::string> muted);

struct ReduceOptions {
  std::string file;
  std::string function;  ///< by default the first that is miscompiled
  std::string target;
  toolchain::Toolchain toolchain;  ///< its flags go to llc
};

/// Throws status 2 if nothing is miscompiled.
Finding reduce(const ReduceOptions& options);

}  // namespace lanewise::verify::fuzz
