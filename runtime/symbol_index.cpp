#include "runtime/symbol_index.hpp"

#include <boost/core/demangle.hpp>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"

namespace lanewise::runtime {
namespace {

/// Without the brackets that it ends in, and all that they hold.
std::string_view without_last_group(std::string_view text, char open, char close) {
  if (!text.ends_with(close)) return text;
  int depth = 0;
  for (size_t end = text.size(); end-- > 0;) {
    if (text[end] == close) ++depth;
    if (text[end] == open && --depth == 0) return text.substr(0, end);
  }
  return text;
}

}  // namespace

void SymbolIndex::add(std::string_view symbol, bool is_hidden) {
  if (by_symbol_.try_emplace(symbol, count_++).second && !is_hidden) visible_.push_back(symbol);
}

size_t SymbolIndex::find_kernel(std::string_view name) const {
  if (visible_.empty() && !by_symbol_.contains(name))
    throw bad_input(
        "the code has no kernel; one needs a descriptor, as the amdgcn-amd-amdhsa triple gives it, or is a PTX .entry");
  if (!name.empty()) return find(name, "kernel");
  if (visible_.size() > 1) throw bad_input("say which kernel to run{}", choices(name, "kernel"));
  return by_symbol_.at(visible_[0]);
}

size_t SymbolIndex::find_variable(std::string_view name) const { return find(name, "variable"); }

void SymbolIndex::demangle() const {
  for (const std::string_view symbol : visible_) {
    if (!symbol.starts_with("_Z")) continue;
    const size_t number = by_symbol_.at(symbol);
    std::string full = boost::core::demangle(std::string(symbol).c_str());
    if (full.starts_with("void ")) full.erase(0, full.find(' ') + 1);
    const std::string_view name = without_last_group(full, '(', ')');
    const std::string_view template_name = without_last_group(name, '<', '>');
    if (name != full) by_source_name_.emplace(name, number);
    if (template_name != name) by_template_name_.emplace(template_name, number);
    by_source_name_.emplace(full, number);
  }
}

size_t SymbolIndex::find(std::string_view name, std::string_view noun) const {
  if (const auto exact = by_symbol_.find(name); exact != by_symbol_.end()) return exact->second;
  std::call_once(demangling_, [this] { demangle(); });
  const std::string key(name);
  const auto [first, end] = (by_source_name_.contains(key) ? by_source_name_ : by_template_name_).equal_range(key);
  if (first != end && std::next(first) == end) return first->second;
  throw bad_input("{} {} is named '{}'{}", first == end ? "no" : "more than one", noun, name, choices(name, noun));
}

std::string SymbolIndex::choices(std::string_view name, std::string_view noun) const {
  if (visible_.empty()) return fmt::format("; the code has no {}s", noun);
  if (std::string near_miss = suggestion(name, visible_); !near_miss.empty()) return near_miss;
  constexpr size_t kShown = 12;
  return fmt::format("; the {}s are {}{}", noun, join(std::span(visible_).first(std::min(visible_.size(), kShown))),
                     visible_.size() > kShown ? ", ..." : "");
}

}  // namespace lanewise::runtime
