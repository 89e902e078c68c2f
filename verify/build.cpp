#include "verify/build.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/toolchain.hpp"

namespace lanewise::verify {
namespace {

/// A flag's name without its dashes, and its value.
std::pair<std::string_view, std::string_view> parts_of(std::string_view flag) {
  flag.remove_prefix(std::min(flag.find_first_not_of('-'), flag.size()));
  const size_t equals = std::min(flag.find('='), flag.size());
  return {flag.substr(0, equals), flag.substr(std::min(equals + 1, flag.size()))};
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// A file must not be able to make its compiler load or write others.
bool is_kept(std::string_view name, std::string_view value) {
  const auto is_in_name = [&](std::string_view word) { return name.find(word) != std::string_view::npos; };
  return !is_one_of(name, {"", "o", "load", "filetype", "asm-verbose", "show-mc-encoding", "stats", "I"}) &&
         std::ranges::none_of(
             std::initializer_list<std::string_view>{"plugin", "file", "output", "-dir", "path", "dump", "remarks",
                                                     "print", "debug", "view-", "trace"},
             is_in_name) &&
         value.find_first_of("/%@") == std::string_view::npos;
}

void add_flag(Build& build, const std::string& flag, bool keeps) {
  const auto [name, value] = parts_of(flag);
  if (name == "mtriple" && !value.empty()) {
    build.triple = value;
  } else if (name == "march" && !value.empty()) {
    build.triple = std::string(value) + build.triple.substr(std::min(build.triple.find('-'), build.triple.size()));
  } else if (name == "mcpu" && !value.empty()) {
    build.processor = value;
  } else if (keeps) {
    build.flags.push_back(flag);
  }
}

std::optional<Build> build_of(std::string_view command) {
  std::vector<std::string> words;
  boost::split(words, trimmed(command.substr(0, command.find('|'))), boost::is_space(), boost::token_compress_on);
  if (words[0] != "llc" ||
      std::ranges::none_of(words, [](const std::string& word) { return word == "%s" || word == "<%s"; }))
    return std::nullopt;
  Build build;
  for (size_t index = 1; index < words.size(); ++index) {
    std::string word = boost::erase_all_copy(boost::erase_all_copy(words[index], "\""), "'");
    if (!word.starts_with('-')) continue;
    const bool takes_next =
        index + 1 < words.size() && word.find('=') == std::string::npos &&
        (parts_of(word).first == "mattr" || std::isalnum(static_cast<u8>(words[index + 1][0])) != 0) &&
        !words[index + 1].starts_with("2>");
    if (takes_next) word += "=" + words[++index];
    const auto [name, value] = parts_of(word);
    if (name.starts_with("stop-") || name.starts_with("start-") || is_one_of(name, {"run-pass", "passes", "x"}))
      return std::nullopt;
    add_flag(build, word, is_kept(name, value));
  }
  return build;
}

/// But for commands that emit no code, or take anything but the file itself.
std::vector<Build> builds_in_run_lines(std::string_view text) {
  std::vector<Build> builds;
  std::string command;
  for (const std::string_view line : split(text, '\n')) {
    const size_t start = line.find("RUN:");
    if (start == std::string_view::npos || (start > 0 && std::isalnum(static_cast<u8>(line[start - 1])) != 0)) continue;
    command += trimmed(line.substr(start + 4));
    if (command.ends_with('\\')) {
      command.back() = ' ';
      continue;
    }
    const std::optional<Build> build = build_of(std::exchange(command, ""));
    if (build && std::ranges::find(builds, *build) == builds.end()) builds.push_back(*build);
  }
  return builds;
}

bool is_modelled(const Build& build) {
  if (build.triple.starts_with("amdgcn"))
    return std::ranges::find(amdgpu::all_targets(), build.processor, &amdgpu::Target::name) !=
           amdgpu::all_targets().end();
  if (!build.triple.starts_with("nvptx64") || build.enables("nvptx-short-ptr")) return false;
  try {
    return build.processor.empty() || ptx::find_target(build.processor).sm != 0;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::optional<std::string> Build::flag(std::string_view name) const {
  const auto found =
      std::find_if(flags.rbegin(), flags.rend(), [&](const std::string& each) { return parts_of(each).first == name; });
  return found == flags.rend() ? std::nullopt : std::optional(std::string(parts_of(*found).second));
}

bool Build::enables(std::string_view name) const { return !is_one_of(flag(name).value_or("0"), {"0", "false"}); }

std::string Build::features() const {
  return join(
      flags, [](const std::string& each) { return parts_of(each).first == "mattr" ? parts_of(each).second : ""; }, ",");
}

bool is_safe_flag(std::string_view flag) {
  return flag.starts_with('-') && is_kept(parts_of(flag).first, parts_of(flag).second);
}

std::string_view commented_value(std::string_view file, std::string_view key) {
  const std::string lead = fmt::format("; {}:", key);
  while (file.starts_with(';')) {
    const std::string_view line = file.substr(0, file.find('\n'));
    if (line.starts_with(lead)) return trimmed(line.substr(lead.size()));
    file.remove_prefix(std::min(line.size() + 1, file.size()));
  }
  return {};
}

std::string likely_triple(std::string_view file, const Request& request) {
  if (file.starts_with("BC") || file.find("\ntarget triple") != std::string_view::npos) return "";
  const bool is_ptx = request.target.empty() ? file.find("nvptx") != std::string_view::npos
                                             : ptx::is_target_name(lower_case(request.target));
  return std::string(is_ptx ? config::kPtxTriple : config::kAmdTriple);
}

std::vector<Build> choose_builds(std::string_view file, const std::string& its_triple, const std::string& its_processor,
                                 const Request& request) {
  Build asked{.processor = lower_case(request.target)};
  for (const std::string& flag : request.flags) add_flag(asked, flag, true);
  std::vector<Build> listed = builds_in_run_lines(file);
  for (Build& build : listed) {
    if (build.triple.empty()) build.triple = its_triple;
  }
  if (asked.processor.empty() && asked.triple.empty() && !listed.empty() && request.follows_run_lines) {
    const std::string named =
        join(listed, [](const Build& build) { return build.processor.empty() ? build.triple : build.processor; });
    std::erase_if(listed, std::not_fn(is_modelled));
    if (listed.empty())
      throw unsupported("no RUN line is for a GPU that is modelled ({}); name one with --target", named);
    for (Build& build : listed) build.flags.insert(build.flags.end(), asked.flags.begin(), asked.flags.end());
    return listed;
  }
  const bool is_ptx = asked.processor.empty() ? (asked.triple.empty() ? its_triple : asked.triple).starts_with("nvptx")
                                              : ptx::is_target_name(asked.processor);
  if (asked.processor.empty() && (asked.triple.empty() || !is_ptx))
    asked.processor = !its_processor.empty() ? its_processor
                      : is_ptx               ? config::kDefaultPtxTarget
                                             : config::kDefaultTarget;
  if (!asked.processor.empty() && is_ptx) ptx::find_target(asked.processor);
  if (!is_ptx) asked.processor = amdgpu::find_target(asked.processor).name;
  const bool has_shaders =
      std::ranges::any_of(std::array{"amdgpu_ps", "amdgpu_vs", "amdgpu_gs", "amdgpu_cs", "amdgpu_gfx"},
                          [&](const char* word) { return file.find(word) != std::string_view::npos; });
  // LLVM refuses shaders for amdhsa.
  const std::string usual(is_ptx ? config::kPtxTriple : has_shaders ? "amdgcn" : config::kAmdTriple);
  if (asked.triple.empty()) asked.triple = its_triple.empty() ? usual : its_triple;
  if (asked.is_ptx() != is_ptx && (asked.is_ptx() || asked.triple.starts_with("amdgcn")))
    throw bad_input("the triple is {}, but the target is {}", asked.triple, asked.processor);
  if (!is_modelled(asked)) throw unsupported("the triple {} with these flags is not modelled", asked.triple);
  return {asked};
}

}  // namespace lanewise::verify
