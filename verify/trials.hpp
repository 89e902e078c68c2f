// Trials from the generator, from a launch file or as the user types them, and back to text.
#pragma once

#include "config/launch_file.hpp"
#include "verify/inputs.hpp"
#include "verify/verdict.hpp"

namespace lanewise::verify {

/// Gives a value for an argument or a place in memory, by its name; nothing leaves that as it is.
using Chooser = std::function<std::optional<APInt>(const std::string& name, const Leaf& type, u32 thread)>;

/// Sets the arguments of the active threads.
void choose_arguments(Trial& trial, const Subject& subject, const Chooser& choose);
/// Adds what it draws to the trial.
Draw draw_into(Trial& trial, const Subject& subject, const Chooser& choose);

std::string name_of(const Subject& subject, const Address& address);
std::vector<InputValue> values_of(const Trial& trial, const Subject& subject);
std::string input_text(const Trial& trial, const Subject& subject);

/// What --input says. Throws status 2.
class TypedInput {
 public:
  TypedInput(std::string_view text, const Subject& subject);

  Trial trial;
  std::optional<APInt> value(const std::string& name, const Leaf& type, u32 thread);
  /// Throws status 2 if a name was never asked for.
  void check_all_used() const;

 private:
  void read_setting(std::string_view name, std::string_view value, const Subject& subject);

  std::map<std::string, std::string> values_;
  std::set<std::string> used_;
  std::optional<APInt> lanes_;
};

/// The launch of the subject in a file. Gives the subject's buffers the file's contents. Throws status 2 or 4.
Trial trial_from(const config::LaunchFile& file, Subject& subject);

}  // namespace lanewise::verify
