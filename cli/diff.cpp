// `lanewise diff`, of IR and its code or of two binaries.
#include "cli/command.hpp"
#include "report/json.hpp"
#include "report/text.hpp"
#include "report/verdicts.hpp"

namespace lanewise::cli {
namespace {

/// `reason` finishes the sentence "--option does nothing".
void refuse(const Arguments& arguments, std::initializer_list<const char*> options, std::string_view reason) {
  for (const char* option : options) {
    if (arguments.has(option)) throw bad_input("--{} does nothing {}", option, reason);
  }
}

void refuse_idle_options(const Arguments& arguments, const verify::DiffOptions& options) {
  if (arguments.has("before-code")) throw bad_input("--before-code compares two binaries, and goes with no file of IR");
  if (arguments.has("code") && (options.files.size() > 1 || arguments.has("passes")))
    throw bad_input("--code goes with one file, and not with --passes");
  if (arguments.has("launch") && arguments.has("input")) throw bad_input("give either --launch or --input");
  if (!arguments.has("passes")) refuse(arguments, {"opt"}, "without --passes");
  if (arguments.has("launch") || arguments.has("input"))
    refuse(arguments, {"effort", "seed"}, "with --input or --launch, since no input is generated");
  if (!arguments.has("code")) return;
  if (!options.has_ir_as_code()) refuse(arguments, {"llc"}, "with --code, which stands in for what llc emits");
  if (ending_of(options.code) != ".s" && !arguments.has("before"))
    refuse(arguments, {"llvm-mc"}, "unless --code is a .s file");
}

Reply compare_binaries(const Arguments& arguments) {
  if (!arguments.has("launch") || !arguments.has("before-code"))
    throw bad_input("give a file of LLVM IR, or --launch and --before-code to compare two binaries; --help says more");
  refuse(arguments, {"before", "effort", "function", "input", "llc-arg", "opt", "passes", "seed", "strict"},
         "when two binaries are compared");
  const config::JobOptions options{arguments.text("code"), arguments.text("target"), arguments.toolchain(),
                                   arguments.run_options()};
  const runtime::JobResult result =
      runtime::compare_jobs(arguments.text("launch"), arguments.text("before-code"), options);
  if (arguments.has("json")) return {.status = result.status, .output = report::job_json(result)};
  return {.status = result.status, .output = report::summary(result), .message = report::message(result)};
}

}  // namespace

Reply run_diff(const Arguments& arguments) {
  if (!arguments.has("operand")) return compare_binaries(arguments);
  verify::DiffOptions options{
      .files = arguments.list("operand"),
      .target = arguments.text("target"),
      .toolchain = arguments.toolchain(),
      .earlier_llc = arguments.text("before"),
      .opt = arguments.has("opt") ? arguments.text("opt") : "opt-22",
      .passes = arguments.text("passes"),
      .code = arguments.text("code"),
      .functions = arguments.list("function"),
      .check = {.seed = arguments.number("seed", 0, ~u64{0}).value_or(0),
                .effort = static_cast<double>(arguments.number("effort", 1, 100'000).value_or(1)),
                .inputs = arguments.list("input")},
      .threads = arguments.run_options().threads,
      .is_strict = arguments.has("strict")};
  options.toolchain.flags = arguments.list("llc-arg");
  refuse_idle_options(arguments, options);
  if (arguments.has("launch")) options.check.launch = config::read_launch_file(arguments.text("launch"));
  if (options.target.empty() && options.check.launch) options.target = options.check.launch->target;
  const verify::DiffResult result = verify::diff(options);
  if (arguments.has("json")) return {.status = result.status(), .output = report::diff_json(result, options)};
  return {
      .status = result.status(), .output = report::diff_text(result, options), .message = report::diff_message(result)};
}

}  // namespace lanewise::cli
