// Results for programs to read. docs/command-line.md lists the fields.
#pragma once

#include "runtime/device.hpp"
#include "runtime/evaluation.hpp"
#include "runtime/job.hpp"
#include "runtime/typed_code.hpp"
#include "verify/diff.hpp"

namespace lanewise::report {

std::string json_string(std::string_view text);

/// Each of these is one object on one line.
std::string error_json(Status status, std::string_view message);
std::string text_json(std::string_view text);
std::string job_json(const config::JobResult& result);
std::string evaluation_json(const config::Evaluation& evaluation);
std::string diff_json(const verify::DiffResult& result, const verify::DiffOptions& options);
std::string info_json(const config::TypedCode& loaded);
std::string info_json(const sim::Device::Unit& unit, const config::Signatures& signatures);
std::string settings_json();

}  // namespace lanewise::report
