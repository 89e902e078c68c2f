// Results for programs to read. docs/command-line.md lists the fields.
#pragma once

#include "runtime/code_info.hpp"
#include "runtime/evaluation.hpp"
#include "runtime/job.hpp"
#include "verify/diff.hpp"

namespace lanewise::report {

std::string json_string(std::string_view text);

/// Each of these is one object on one line.
std::string error_json(Status status, std::string_view message);
std::string text_json(std::string_view text);
std::string job_json(const runtime::JobResult& result);
std::string evaluation_json(const runtime::Evaluation& evaluation);
std::string diff_json(const verify::DiffResult& result, const verify::DiffOptions& options);
std::string info_json(std::span<const runtime::ImageInfo> images);
std::string settings_json();
std::string gpu_json(const Gpu& gpu);

}  // namespace lanewise::report
