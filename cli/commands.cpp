// The table of commands, and the ones that only read code.
#include "cli/command.hpp"
#include "decoder/amdgpu/listing.hpp"
#include "report/coverage.hpp"
#include "report/json.hpp"
#include "report/text.hpp"
#include "runtime/typed_code.hpp"

namespace lanewise::cli {
namespace {

constexpr u64 kLargestHexFile = u64{1} << 30;

Reply text_reply(const Arguments& arguments, std::string text) {
  return {.output = arguments.has("json") ? report::text_json(text) : std::move(text)};
}

Reply info(const Arguments& arguments) {
  const std::string file = arguments.only_operand("code file");
  const std::vector<runtime::ImageInfo> code =
      runtime::describe(runtime::load_typed_code(file, arguments.text("target"), arguments.toolchain()));
  if (arguments.has("launch") || arguments.has("kernel")) {
    return text_reply(arguments,
                      located(file, [&] { return report::launch_template(code, arguments.text("kernel"), file); }));
  }
  return {.output = arguments.has("json") ? report::info_json(code) : report::info_text(code)};
}

Reply disassemble(const Arguments& arguments) {
  if (arguments.has("hex-lines")) {
    if (arguments.toolchain().given != std::set<std::string>{"target"} || arguments.has("operand"))
      throw bad_input("--hex-lines goes with --target, and with no other file or compiler");
    const std::string file = arguments.text("hex-lines");
    return text_reply(
        arguments,
        amdgpu::hex_lines_text(arguments.isa(), read_file(file == "-" ? "/dev/stdin" : file, kLargestHexFile), file));
  }
  std::string text;
  const Code code =
      runtime::load_typed_code(arguments.only_operand("code file"), arguments.text("target"), arguments.toolchain())
          .code;
  if (arguments.has("wave64") && code.objects.empty())
    throw bad_input("--wave64 would have no effect, since this is PTX");
  for (const ptx::Module& module : code.modules) text += *module.text;
  for (const amdgpu::CodeObject& object : code.objects) {
    text += amdgpu::listing(object, arguments.has("wave64") ? 64 : object.target->limits.default_wave_size);
  }
  return text_reply(arguments, std::move(text));
}

Reply evaluate(const Arguments& arguments) {
  const std::vector<std::string> operands = arguments.list("operand");
  if (operands.empty())
    throw bad_input("give some instructions, as in: lanewise eval 'v_add_f32 v0, v1, v2' v1=1.5 v2=2");
  const runtime::Evaluation evaluation = runtime::evaluate({.isa = arguments.isa(),
                                                            .instructions = operands[0],
                                                            .assignments = {operands.begin() + 1, operands.end()},
                                                            .mode = arguments.text("mode"),
                                                            .toolchain = arguments.toolchain(),
                                                            .run = arguments.run_options()});
  return {.output = arguments.has("json") ? report::evaluation_json(evaluation) : report::evaluation_text(evaluation)};
}

Reply coverage(const Arguments& arguments) {
  if (arguments.has("operand")) throw bad_input("coverage takes no file");
  return {.output = arguments.has("json") ? report::coverage_json() : report::coverage_page()};
}

Option option_for(const config::Setting& setting) {
  return {setting.name, setting.value, setting.help, setting.repeats};
}

Option setting(std::string_view name) { return option_for(config::setting_named(name)); }

/// Adds all the settings, or those of one scope.
std::vector<Option> with_settings(std::vector<Option> options, std::optional<config::Setting::Scope> scope = {}) {
  for (const config::Setting& each : config::settings()) {
    if (!scope || each.scope == scope) options.push_back(option_for(each));
  }
  return options;
}

}  // namespace

std::vector<Command> commands() {
  const Option wave64{"wave64", nullptr, "take GFX11 code to be for waves of 64"};
  const Option llc{"llc", "PROGRAM", "the compiler to check"};
  const Option llc_argument{"llc-arg", "ARG", "pass this to it, as in --llc-arg=-O0; may be repeated", true};
  const Option mute{"mute", "CAUSE", "leave out a cause with this id, or with these words in it; may be repeated",
                    true};
  constexpr auto kLoad = config::Setting::Scope::Load;
  return {
      {"run", "LAUNCH.yaml [options]", "Runs the kernels of a launch file, and checks their results.",
       with_settings(
           {{"code", "FILE", "use this code in place of the launch file's"},
            {"counters", "FILE", "write the counts to this .json or .csv file"},
            {"annotate", "FILE", "write each instruction and source line with its counts"},
            {"html", "FILE", "write a report with the counts and the estimate"},
            {"timeline", "FILE", "write the model's waves for Perfetto"},
            {"trace", "FILE", "write each instruction with its values; JSON Lines if the name ends in .jsonl"},
            {"stop-at", "POSITION", "stop before this offset or line of PTX, and print the registers"},
            {"workgroup", "X,Y,Z", "trace or stop only this workgroup"},
            {"wave", "N", "only this wave of a workgroup"},
            {"lane", "N", "only this lane"},
            {"range", "FIRST-LAST", "trace only these offsets or lines of PTX"}}),
       run_launch_file},
      {"diff",
       "FILE.ll... [options]",
       "Checks that compiled code computes what its LLVM IR allows.",
       {{"target", "GPU", "such as gfx1100, gfx900 or sm_80; the default is each one in the RUN lines"},
        llc,
        llc_argument,
        {"function", "NAME", "check only this one; may be repeated", true},
        {"strict", nullptr, "also fail, with status 4, if anything is skipped or does not compile"},
        {"code", "FILE", "check this assembly, PTX or object in place of llc's"},
        {"before", "PROGRAM", "an earlier llc; says what is fixed and what is broken"},
        {"before-code", "FILE", "with --launch and no IR: compare this binary's outputs with those of --code"},
        {"passes", "PIPELINE", "run opt with these passes first"},
        {"opt", "PROGRAM", "the opt for that"},
        {"launch", "LAUNCH.yaml", "take a kernel's inputs from this file"},
        {"input", "VALUES", "take these inputs, as in x=1.5,y=0x10; may be repeated", true},
        {"effort", "N", "try about N times as many inputs"},
        {"seed", "SEED", "pick other inputs"},
        {"threads", "N", "host threads; the default is all cores, and the verdicts are the same"},
        setting("llvm-mc")},
       run_diff},
      {"fuzz",
       "--target GPU --seconds S --out FOLDER [FILE.ll]... [options]",
       "Looks for miscompiles in new programs, or in changed copies of yours.",
       {{"target", "GPU", "such as gfx1100, gfx900 or sm_80; may be a list, or repeated", true},
        {"out", "FOLDER", "for the findings; a campaign goes on from what is there"},
        {"seconds", "S", "stop after this long"},
        {"count", "N", "stop after this many programs, in all shards together"},
        {"seed", "SEED", "pick other programs"},
        llc,
        llc_argument,
        {"fixed-flags", nullptr, "do not vary the optimisation level, the instruction selector or the wave size"},
        {"jobs", "N", "host threads; the default is all cores"},
        {"shard", "K/N", "take only the Kth of N shares of the programs"},
        mute},
       run_fuzz},
      {"reduce",
       "FILE.ll [options]",
       "Makes a miscompiled function small.",
       {{"target", "GPU", "the default is each one in the RUN lines"},
        llc,
        llc_argument,
        {"function", "NAME", "the default is the first that is miscompiled"},
        {"out", "FILE", "write it here, and not to standard output"}},
       run_reduce},
      {"merge",
       "FOLDER... --out FOLDER [options]",
       "Joins the folders of fuzzing campaigns, with one finding for each cause.",
       {{"out", "FOLDER", "what is there already is kept"}, mute},
       run_merge},
      {"compare",
       "BEFORE AFTER [options]",
       "Compares two counter dumps.",
       {{"threshold", "NAME=PERCENT", "fail only if such a counter grows by more; * matches anything; may be repeated",
         true}},
       run_compare},
      {"info", "FILE [options]", "Lists the kernels in a code file, with their arguments and resources.",
       with_settings(
           {{"launch", nullptr, "print a launch file to start from"}, {"kernel", "NAME", "the same, for this kernel"}},
           kLoad),
       info},
      {"disasm", "FILE [options]", "Prints machine code in LLVM's assembly syntax, or a file's PTX.",
       with_settings(
           {{"hex-lines", "FILE", "decode one instruction's bytes from each line; - is standard input"}, wave64},
           kLoad),
       disassemble},
      {"eval",
       "'INSTRUCTIONS' [REGISTER=VALUE]... [options]",
       "Runs a few instructions, as text or hex, and prints the registers that changed.",
       {setting("target"),
        wave64,
        {"mode", "MODE", "a number, or settings such as round=zero,denorm32=flush,ieee=0"},
        setting("perturb"),
        setting("max-instructions"),
        setting("simd"),
        setting("llvm-mc")},
       evaluate},
      {"coverage", "", "Prints every instruction with its grade.", {}, coverage},
  };
}

}  // namespace lanewise::cli
