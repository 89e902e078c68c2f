// Trials from the generator, from a launch file or as the user types them, and back to text.
#pragma once

#include "config/launch_file.hpp"
#include "verify/inputs.hpp"
#include "verify/verdict.hpp"

namespace lanewise::verify {

/// Gives a value for an argument or a place in memory, by its name; nothing leaves that as it is.
using Chooser =
    std::function<std::optional<APInt>(const std::string& name, const ScalarType& type, u32 thread, const Fit& fit)>;

/// It has one value for all threads.
inline bool is_uniform(const Subject& subject, const FormalParameter& formal) {
  return subject.is_kernel() || formal.in_register;
}

/// Makes the threads of its grid and block. Throws status 2 if there are too many.
void set_shape(Trial& trial);
/// The workgroup in which so many lanes call a function.
sim::Dim3 function_block(const Subject& subject, u32 lanes);
/// Whether the subject's attributes allow the launch.
bool is_within_limits(const Trial& trial, const Subject& subject);

/// Sets the arguments of the active threads.
void choose_arguments(Trial& trial, const Subject& subject, const Chooser& choose);
/// Adds what it draws to the trial.
Draw draw_into(Trial& trial, const Subject& subject, const Chooser& choose);

std::string name_of(const Subject& subject, const Address& address);
std::vector<InputValue> values_of(const Trial& trial, const Subject& subject);
std::string input_text(const Trial& trial, const Subject& subject);

/// The launch of the subject in a file. Gives the subject's buffers the file's contents. Throws status 2 or 4.
Trial trial_from(const config::LaunchFile& file, Subject& subject);

}  // namespace lanewise::verify
