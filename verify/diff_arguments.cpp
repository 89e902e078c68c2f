#include "verify/diff_arguments.hpp"

namespace lanewise::verify {
namespace {

using config::Arguments;

/// `reason` finishes the sentence "--option does nothing".
void refuse(const Arguments& arguments, std::initializer_list<const char*> options, std::string_view reason) {
  for (const char* option : options) {
    if (arguments.has(option)) throw bad_input("--{} does nothing {}", option, reason);
  }
}

void refuse_idle_options(const Arguments& arguments, const DiffOptions& options) {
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

}  // namespace

std::vector<config::Option> diff_command_options() {
  return {{"target", "GPU", "such as gfx1100, gfx900 or sm_80; the default is each one in the RUN lines"},
          kLlcOption,
          kLlcArgumentOption,
          {"function", "NAME", "check only this one; may be repeated", true},
          {"strict", nullptr, "also fail, with status 4, if anything is skipped or does not compile"},
          {"code", "FILE", "check this assembly, PTX or object in place of llc's"},
          {"before", "PROGRAM", "an earlier llc; says what is fixed and what is broken"},
          {"before-code", "FILE", "with --launch and no IR: compare this binary's outputs with those of --code"},
          {"passes", "PIPELINE", "run opt with these passes first"},
          {"opt", "PROGRAM", "the opt for that"},
          {"launch", "LAUNCH.yaml", "take a kernel's inputs from this file"},
          // A function may have no inputs.
          {.name = "input",
           .value = "VALUES",
           .help = "take these inputs, as in x=1.5,y=0x10; may be repeated",
           .repeats = true,
           .may_be_empty = true},
          {"effort", "N", "try about N times as many inputs"},
          {"seed", "SEED", "pick other inputs"},
          {"threads", "N", "host threads; the default is all cores, and the verdicts are the same"},
          config::setting_option("llvm-mc")};
}

runtime::JobResult compare_binaries(const Arguments& arguments) {
  if (!arguments.has("launch") || !arguments.has("before-code"))
    throw bad_input("give a file of LLVM IR, or --launch and --before-code to compare two binaries; --help says more");
  refuse(arguments, {"before", "effort", "function", "input", "llc-arg", "opt", "passes", "seed", "strict"},
         "when two binaries are compared");
  config::JobOptions options = config::job_options(arguments);
  options.code = arguments.text("code");
  return runtime::compare_jobs(arguments.text("launch"), arguments.text("before-code"), options);
}

DiffOptions diff_options(const Arguments& arguments) {
  const config::JobOptions settings = config::job_options(arguments);
  DiffOptions options{.files = arguments.operands(),
                      .target = arguments.text("target"),
                      .toolchain = settings.toolchain,
                      .earlier_llc = arguments.text("before"),
                      .opt = arguments.has("opt") ? arguments.text("opt") : "opt-22",
                      .passes = arguments.text("passes"),
                      .code = arguments.text("code"),
                      .functions = arguments.list("function"),
                      .check = {.seed = arguments.number("seed", 0, ~u64{0}).value_or(0),
                                .effort = static_cast<double>(arguments.number("effort", 1, 100'000).value_or(1)),
                                .inputs = arguments.list("input")},
                      .threads = settings.run.threads,
                      .is_strict = arguments.has("strict")};
  options.toolchain.flags = arguments.list("llc-arg");
  refuse_idle_options(arguments, options);
  if (arguments.has("launch")) options.check.launch = config::read_launch_file(arguments.text("launch"));
  if (options.target.empty() && options.check.launch) options.target = options.check.launch->target;
  return options;
}

}  // namespace lanewise::verify
