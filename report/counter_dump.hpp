// Counter dumps: writing them, and comparing two. docs/counters.md has the format.
#pragma once

#include "base/error.hpp"
#include "base/file.hpp"
#include "sim/schedule/dispatch.hpp"

namespace lanewise::report {

/// As JSON or as CSV.
std::string counters_dump(const sim::Counters& counters, bool csv);

/// A total, or one of the last launch's counters. Throws status 2.
u64 counter_named(const sim::Counters& counters, std::string_view name);

/// A launch's counters are named as in "0:saxpy/unit.vector".
using FlatDump = std::map<std::string, u64>;

/// Throws status 2.
FlatDump read_dump(const Path& path);

struct Threshold {
  std::string pattern;
  double percent = 0;
};

struct DumpComparison {
  Status status = Status::Ok;
  std::string text;
  std::string json;
};

/// With no thresholds, any change fails.
DumpComparison compare_dumps(const FlatDump& before, const FlatDump& after, std::span<const Threshold> thresholds);

}  // namespace lanewise::report
