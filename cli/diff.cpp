// `lanewise diff`, of IR and its code or of two binaries.
#include "cli/command.hpp"
#include "report/json.hpp"
#include "report/text.hpp"
#include "report/verdicts.hpp"
#include "verify/diff_arguments.hpp"

namespace lanewise::cli {

Reply run_diff(const Arguments& arguments) {
  if (arguments.operands().empty()) {
    const runtime::JobResult result = verify::compare_binaries(arguments);
    if (arguments.has("json")) return {.status = result.status, .output = report::job_json(result)};
    return {.status = result.status, .output = report::summary(result), .message = report::message(result)};
  }
  const verify::DiffOptions options = verify::diff_options(arguments);
  const verify::DiffResult result = verify::diff(options);
  if (arguments.has("json")) return {.status = result.status(), .output = report::diff_json(result, options)};
  return {
      .status = result.status(), .output = report::diff_text(result, options), .message = report::diff_message(result)};
}

}  // namespace lanewise::cli
