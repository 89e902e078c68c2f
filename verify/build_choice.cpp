#include "verify/build_choice.hpp"

#include <llvm/ADT/STLExtras.h>

#include "base/text.hpp"
#include "config/toolchain.hpp"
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
  if (build.triple.starts_with("amdgcn"))
    return vendor_of(build.processor) == Vendor::Amd && lookup_gpu(build.processor) != nullptr;
  if (!build.triple.starts_with("nvptx64") || build.enables("nvptx-short-ptr")) return false;
  try {
    return build.processor.empty() || ptx::find_target(build.processor).sm != 0;
  } catch (const Error&) {
    return false;
  }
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

bool looks_like_ptx(std::string_view text) {
  return llvm::any_of(std::array{"@llvm.nvvm.", "ptx_kernel", "!nvvm.annotations"},
                      [&](const char* word) { return text.find(word) != std::string_view::npos; });
}

}  // namespace

BuildRequest::BuildRequest(const std::string& target, const std::vector<std::string>& words)
    : processor(lower_case(target)) {
  for (const std::string& flag : joined_flags(words)) {
    const auto [name, value] = parts_of_flag(flag);
    if (!flag.starts_with('-') || name.empty()) throw bad_input("'{}' is no flag for llc", flag);
    if (flag.find_first_of("\r\n") != std::string::npos) throw bad_input("the flag -{} has a line break in it", name);
    if (emits_no_code(flag) || name == "o" || (name == "filetype" && value != "obj"))
      throw bad_input("with {}, llc would give no code to check", flag);
    if (name == "mcpu" && !target.empty() && lower_case(value) != processor)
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
  const bool is_ptx = request.processor.empty() ? text.find("nvptx") != std::string_view::npos || looks_like_ptx(text)
                                                : ptx::is_target_name(request.processor);
  return std::string(is_ptx ? config::kPtxTriple : config::kAmdTriple);
}

Build requested_build(const Source& source, const BuildRequest& request) {
  const BuildRequest finding = finding_request(source, request);
  Build build{triple_of(request, triple_of(finding, source.triple())),
              request.processor.empty() ? finding.processor : request.processor,
              combined(finding.flags, request.flags)};
  const bool names_triple = !request.triple.empty() || request.architecture;
  if (build.processor.empty() && !(names_triple && build.is_ptx())) build.processor = source.processor();
  const bool is_ptx = !build.processor.empty() ? ptx::is_target_name(build.processor)
                      : build.triple.empty()   ? looks_like_ptx(source.text())
                                               : build.is_ptx();
  if (build.processor.empty() && !(names_triple && is_ptx))
    build.processor = is_ptx ? config::kDefaultPtxTarget : config::kDefaultTarget;
  if (!build.processor.empty() && is_ptx) ptx::find_target(build.processor);
  if (!is_ptx) build.processor = amdgpu::find_target(build.processor).name;
  // LLVM refuses shaders for amdhsa.
  if (build.triple.empty())
    build.triple = is_ptx ? config::kPtxTriple : source.has_shaders() ? "amdgcn" : config::kAmdTriple;
  if (build.is_ptx() != is_ptx && (build.is_ptx() || build.triple.starts_with("amdgcn")))
    throw bad_input("the triple is {}, but the target is {}", build.triple, build.processor);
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
