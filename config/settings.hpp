// The one table of the settings that the command line, the C interface, Python and the environment share.
#pragma once

#include <set>
#include <span>

#include "config/arguments.hpp"
#include "sim/schedule/dispatch.hpp"
#include "toolchain/toolchain.hpp"

namespace lanewise::config {

/// What the settings set.
struct JobOptions {
  Path code;           ///< overrides the launch file's
  std::string target;  ///< overrides the launch file's
  toolchain::Toolchain toolchain;
  sim::RunOptions run;
  /// The settings that the user gave for this job, by name. One from the environment need not have an effect.
  std::set<std::string, std::less<>> given;
};

struct Setting {
  /// When it takes effect. Counting is a kind of Launch that makes a counter dump.
  enum class Scope : u8 { Load, Launch, Counting };

  Option option;
  Scope scope;
  void (*apply)(JobOptions& options, const std::string& text);
};

std::span<const Setting> settings();

/// The options of all the settings, or of those of one scope.
std::vector<Option> setting_options(std::optional<Setting::Scope> scope = {});
Option setting_option(std::string_view name);

/// Fills in the settings that `arguments` takes and does not give, from the words in LANEWISE_OPTIONS.
void add_environment(Arguments& arguments);

/// The defaults, changed by the settings among `arguments`.
JobOptions job_options(const Arguments& arguments);

/// For the library: from words such as "--target=gfx900", and from the environment.
JobOptions options_from_words(std::span<const std::string> words);

}  // namespace lanewise::config
