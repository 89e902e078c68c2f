// Words such as --threads=4, read against a list of options. The command line and the library share this.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/integers.hpp"

namespace lanewise::config {

struct Option {
  const char* name;
  const char* value;  ///< what the help calls it; null for a switch
  const char* help;
  bool repeats = false;
  /// An empty value is usually an unset shell variable, which must not pass for the default.
  bool may_be_empty = false;
};

class Arguments {
 public:
  /// `owner` names whatever takes the options, for errors. Throws status 2.
  Arguments(std::string_view owner, std::span<const Option> options, std::span<const std::string> words);

  /// Takes each option that is not given here from `defaults`, if it is there.
  void add_defaults(const Arguments& defaults);

  [[nodiscard]] bool takes(std::string_view option) const { return values_.contains(option); }

  // To ask these about an option that it does not take is a bug, and throws.
  [[nodiscard]] bool has(std::string_view option) const { return !list(option).empty(); }
  [[nodiscard]] bool is_default(std::string_view option) const { return values_of(option).is_default; }
  /// Empty if it is not given.
  [[nodiscard]] std::string text(std::string_view option) const { return has(option) ? list(option).back() : ""; }
  [[nodiscard]] const std::vector<std::string>& list(std::string_view option) const { return values_of(option).texts; }
  [[nodiscard]] std::optional<u64> number(std::string_view option, u64 lowest, u64 highest) const;

  /// The words that are no options.
  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }
  /// `what` names it in the error.
  [[nodiscard]] std::string only_operand(std::string_view what) const;

 private:
  struct Values {
    std::vector<std::string> texts;  ///< a switch that is on has one, which is empty
    bool is_default = false;
  };

  [[nodiscard]] const Values& values_of(std::string_view option) const;

  std::map<std::string_view, Values> values_;
  std::vector<std::string> operands_;
};

/// Throws status 2.
u64 number_between(std::string_view text, u64 lowest, u64 highest);

}  // namespace lanewise::config
