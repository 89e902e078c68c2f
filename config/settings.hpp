// The one table of the settings that the command line, the C interface and Python share.
#pragma once

#include <span>

#include "sim/schedule/dispatch.hpp"
#include "toolchain/toolchain.hpp"

namespace lanewise::config {

/// What the settings set.
struct JobOptions {
  Path code;           ///< overrides the launch file's
  std::string target;  ///< overrides the launch file's
  Toolchain toolchain;
  sim::RunOptions run;
};

struct Setting {
  /// When it takes effect. Counting is a kind of Launch that makes a counter dump.
  enum class Scope : u8 { Load, Launch, Counting };

  const char* name;
  const char* value;  ///< what the help calls it; null for a switch
  const char* help;
  Scope scope;
  void (*apply)(JobOptions& options, const std::string& text);
  bool repeats = false;
};

std::span<const Setting> settings();

/// Throws status 2 for an unknown name.
const Setting& setting_named(std::string_view name);

/// The defaults, changed by the values that `given` has for each setting. A switch that is on has one value.
JobOptions options_from(const std::function<std::vector<std::string>(const Setting&)>& given);

/// From words such as "--target=gfx900".
JobOptions options_from_words(std::span<const std::string> words);

/// Throws status 2.
u64 number_between(std::string_view text, u64 lowest, u64 highest);

}  // namespace lanewise::config
