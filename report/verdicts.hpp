// What `lanewise diff` found, as text and as JSON.
#pragma once

#include "verify/diff.hpp"

namespace lanewise::report {

std::string_view name_of(verify::Verdict::Kind kind);
/// "fixed", "broken", "still wrong", "right in both" or "unknown".
std::string_view change_of(const verify::Verdict& verdict);
/// A shell command that shows the counterexample again.
std::string replay_command(const verify::Verdict& verdict, const verify::DiffOptions& options);

std::string diff_text(const verify::DiffResult& result, const verify::DiffOptions& options);
/// The errors, and why the status is 4 if it is.
std::string diff_message(const verify::DiffResult& result);

}  // namespace lanewise::report
