// Results for people to read.
#pragma once

#include "runtime/evaluation.hpp"
#include "runtime/job.hpp"
#include "runtime/typed_code.hpp"

namespace lanewise::report {

std::string finding_text(const sim::Finding& finding);
/// Errors first, and only the first few.
std::string findings_text(std::span<const sim::Finding> findings);

/// The error, what the checks found and the mismatches; empty if all went well.
std::string message(const config::JobResult& result);

/// What a run did: the buffers that changed or matched, the files saved, the counts and the fidelity.
std::string summary(const config::JobResult& result);

std::string evaluation_text(const config::Evaluation& evaluation);

/// One lane's value of a register, as numbers.
std::string register_value_text(const config::ChangedRegister& changed, u64 bits);

/// A code object's kernels, their arguments and resources, and its variables.
std::string info_text(const config::TypedCode& loaded);

/// A launch file to start from, for the kernel `name` in `file`.
std::string launch_template(const config::TypedCode& loaded, std::string_view name, std::string_view file);

/// The Markdown page that lists every opcode with its grade.
std::string coverage_page();

}  // namespace lanewise::report
