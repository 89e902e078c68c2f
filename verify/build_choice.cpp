#include "verify/build_choice.hpp"

#include <llvm/ADT/STLExtras.h>

#include "base/text.hpp"
#include "verify/backend.hpp"
#include "verify/directives.hpp"
#include "verify/ir/source.hpp"

namespace lanewise::verify {
namespace {

using Flags = std::vector<std::string>;

/// Two flags with the same setting cannot both hold.
std::string_view setting_of(std::string_view flag) {
  const std::string_view name = parts_of_flag(flag).first;
  if (name == "mattr") return flag;
  return name.size() == 2 && name[0] == 'O' ? "O" : name;
}

/// `stronger` wins where both have a setting.
Flags combined(Flags weaker, const Flags& stronger) {
  std::erase_if(weaker, [&](const std::string& flag) {
    return std::ranges::find(stronger, setting_of(flag), setting_of) != stronger.end();
  });
  llvm::append_range(weaker, stronger);
  return weaker;
}

/// As in llc, -march replaces the first part of the triple, wherever that came from.
std::string triple_of(const BuildRequest& request, const std::string& otherwise) {
  const std::string triple = request.triple.empty() ? otherwise : request.triple;
  return request.architecture ? *request.architecture + triple.substr(std::min(triple.find('-'), triple.size()))
                              : triple;
}

bool is_modelled(const Build& build) {
  const Backend* const backend = backend_of_triple(build.triple);
  if (backend == nullptr || !build.triple.starts_with(backend->facts.architecture) || build.enables("nvptx-short-ptr"))
    return false;
  if (build.processor.empty()) return !backend->facts.needs_gpu;
  const Gpu* const gpu = lookup_gpu(build.processor);
  return gpu != nullptr && gpu->vendor == backend->facts.vendor;
}

/// Reads flags of the file's own. Throws status 4 for one that only the user may pass.
BuildRequest request_in_file(const Flags& flags, const BuildRequest& user) {
  for (const std::string& flag : flags) {
    if (!is_safe_flag(flag) && !llvm::is_contained(user.flags, flag))
      throw unsupported("a file may not pass {} to llc; to allow it, give --llc-arg={}", flag, flag);
  }
  return {"", flags};
}

BuildRequest finding_request(const Source& source, const BuildRequest& user) {
  return located("LANEWISE-ARGS", [&] { return request_in_file(finding_flags(source.text()), user); });
}

/// Throws if the line cannot be followed.
Build build_of(const RunLine& line, const Source& source, const Flags& finding, const BuildRequest& user) {
  if (!line.obstacle.empty()) throw unsupported("{}", line.obstacle);
  const BuildRequest own = request_in_file(line.flags, user);
  Build build{triple_of(own, source.triple()), own.processor, combined(combined(finding, own.flags), user.flags)};
  if (is_modelled(build)) return build;
  if (build.enables("nvptx-short-ptr")) throw unsupported("-nvptx-short-ptr is not modelled");
  if (build.triple.empty()) throw unsupported("it names no triple");
  throw unsupported("{} {} is not modelled", build.triple, build.processor.empty() ? "with no -mcpu" : build.processor);
}

/// Lines that differ only in whether they ask for an object give the same code.
void add_once(Build build, std::vector<Build>& builds) {
  const auto plain = [](Build each) {
    std::erase_if(each.flags, [](const std::string& flag) { return parts_of_flag(flag).first == "filetype"; });
    return each;
  };
  const auto same = std::ranges::find(builds, plain(build), plain);
  if (same == builds.end()) {
    builds.push_back(std::move(build));
  } else if (build.flag("filetype")) {
    *same = std::move(build);
  }
}

/// For a file that names no GPU and no triple.
Vendor likely_vendor(std::string_view text) {
  const bool has_sign = llvm::any_of(std::array{"@llvm.nvvm.", "ptx_kernel", "!nvvm.annotations"},
                                     [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
  return has_sign ? Vendor::Nvidia : Vendor::Amd;
}

const Gpu& default_gpu(Vendor vendor) { return find_gpu(backend_of(vendor).facts.default_gpu); }

}  // namespace

BuildRequest::BuildRequest(const std::string& target, const std::vector<std::string>& words)
    : processor(lower_case(target)) {
  for (const std::string& flag : joined_flags(words)) {
    const auto [name, value] = parts_of_flag(flag);
    if (!flag.starts_with('-') || name.empty()) throw bad_input("'{}' is no flag for llc", flag);
    if (flag.find_first_of("\r\n") != std::string::npos) throw bad_input("the flag -{} has a line break in it", name);
    if (emits_no_code(flag) || name == "o" || (name == "filetype" && value != "obj"))
      throw bad_input("with {}, llc would give no code to check", flag);
    if (name == "mcpu" && !target.empty() && lower_case(value) != processor &&
        (lookup_gpu(value) == nullptr || lookup_gpu(value) != lookup_gpu(processor)))
      throw bad_input("the target is {}, but llc is to get {}", target, flag);
    if (name == "mtriple") {
      triple = value;
    } else if (name == "march") {
      architecture = value;
    } else if (name == "mcpu") {
      processor = lower_case(value);
    } else {
      flags.push_back(flag);
    }
  }
}

std::string likely_triple(std::string_view text, const BuildRequest& request) {
  if (text.empty() || text.starts_with("target triple") || text.find("\ntarget triple") != std::string_view::npos)
    return "";
  const Vendor own = text.find("nvptx") != std::string_view::npos ? Vendor::Nvidia : likely_vendor(text);
  return std::string(default_gpu(vendor_of(request.processor).value_or(own)).triple());
}

Build requested_build(const Source& source, const BuildRequest& request) {
  const BuildRequest finding = finding_request(source, request);
  Build build{triple_of(request, triple_of(finding, source.triple())),
              request.processor.empty() ? finding.processor : request.processor,
              combined(finding.flags, request.flags)};
  const Backend* const backend = backend_of_triple(build.triple);
  const bool names_triple = !request.triple.empty() || request.architecture;
  // A user who names only a triple gets llc's own default GPU, if that is modelled.
  const bool leaves_gpu_to_llc =
      build.processor.empty() && names_triple && backend != nullptr && !backend->facts.needs_gpu;
  if (!leaves_gpu_to_llc) {
    if (build.processor.empty()) build.processor = source.processor();
    const Gpu& gpu = !build.processor.empty()
                         ? find_gpu(build.processor)
                         : default_gpu(backend != nullptr ? backend->facts.vendor : likely_vendor(source.text()));
    build.processor = gpu.name;
    // LLVM refuses shaders for amdhsa.
    if (build.triple.empty()) build.triple = !gpu.is_nvidia() && source.has_shaders() ? "amdgcn" : gpu.triple();
    if (backend != nullptr && backend->facts.vendor != gpu.vendor)
      throw bad_input("the triple is {}, but the target is {}", build.triple, build.processor);
  }
  if (!is_modelled(build)) throw unsupported("the triple {} with these flags is not modelled", build.triple);
  return build;
}

BuildChoice choose_builds(const Source& source, const BuildRequest& request) {
  BuildChoice choice;
  const bool follows_lines = request.processor.empty() && request.triple.empty() && !request.architecture;
  const std::vector<RunLine> lines = follows_lines ? run_lines_in(source.text()) : std::vector<RunLine>{};
  const Flags finding = located(source.name(), [&] { return finding_request(source, request).flags; });
  for (const RunLine& line : lines) {
    try {
      add_once(build_of(line, source, finding, request), choice.builds);
    } catch (const Error& error) {
      choice.passed_over.push_back(
          unsupported("{}:{}: this RUN line is not checked: {}", source.name(), line.number, error.what()));
    }
  }
  if (lines.empty()) choice.builds.push_back(located(source.name(), [&] { return requested_build(source, request); }));
  if (choice.builds.empty())
    throw unsupported("{}\n{}: no RUN line can be checked; name a GPU with --target",
                      join(choice.passed_over, &Error::what, "\n"), source.name());
  return choice;
}

bool describes_code(std::string_view flag) {
  const std::string_view name = parts_of_flag(flag).first;
  return name.find("fp-") != std::string_view::npos || name.starts_with("nvptx-prec-") ||
         llvm::is_contained<std::string_view>({"mattr", "amdgpu-enable-flat-scratch", "nvptx-fma-level"}, name);
}

}  // namespace lanewise::verify
