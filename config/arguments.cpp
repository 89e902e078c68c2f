#include "config/arguments.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/element.hpp"

namespace lanewise::config {
namespace {

constexpr std::string_view kDashes = "--";

/// Without its value.
std::string_view spelling_in(std::string_view word) { return word.substr(0, word.find('=')); }

const Option* option_in(std::string_view word, std::span<const Option> options) {
  if (!word.starts_with(kDashes)) return nullptr;
  const std::string_view name = spelling_in(word).substr(kDashes.size());
  const auto found = std::ranges::find_if(options, [&](const Option& option) { return option.name == name; });
  return found != options.end() ? &*found : nullptr;
}

Error unknown_option(std::string_view owner, std::string_view word, std::span<const Option> options) {
  std::vector<std::string> spellings;
  for (const Option& option : options) spellings.push_back(fmt::format("--{}", option.name));
  const std::vector<std::string_view> views(spellings.begin(), spellings.end());
  const std::string near_miss = suggestion(spelling_in(word), views);
  return bad_input("{} has no option {}{}", owner, spelling_in(word),
                   near_miss.empty() ? "; it has " + join(spellings) : near_miss);
}

}  // namespace

Arguments::Arguments(std::string_view owner, std::span<const Option> options, std::span<const std::string> words) {
  for (const Option& option : options) values_.try_emplace(option.name);
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == kDashes) {
      operands_.insert(operands_.end(), word + 1, words.end());
      return;
    }
    if (!word->starts_with('-') || *word == "-") {
      operands_.push_back(*word);
      continue;
    }
    const Option* const option = option_in(*word, options);
    if (option == nullptr) throw unknown_option(owner, *word, options);
    std::vector<std::string>& texts = values_[option->name].texts;
    if (!texts.empty() && !option->repeats) throw bad_input("--{} is given twice", option->name);
    const size_t equals = word->find('=');
    if (option->value == nullptr) {
      if (equals != std::string::npos) throw bad_input("--{} takes no value", option->name);
      texts.emplace_back();
      continue;
    }
    if (equals == std::string::npos) {
      ++word;
      if (word == words.end() || option_in(*word, options) != nullptr)
        throw bad_input("--{} needs a value", option->name);
    }
    texts.push_back(equals == std::string::npos ? *word : word->substr(equals + 1));
    if (texts.back().empty() && !option->may_be_empty) throw bad_input("--{}: its value is empty", option->name);
  }
}

void Arguments::add_defaults(const Arguments& defaults) {
  for (auto& [name, values] : values_) {
    if (values.texts.empty() && defaults.takes(name)) values = {.texts = defaults.list(name), .is_default = true};
  }
}

const Arguments::Values& Arguments::values_of(std::string_view option) const {
  const auto found = values_.find(option);
  if (found == values_.end()) throw std::logic_error(fmt::format("--{} is not among the options", option));
  return found->second;
}

std::optional<u64> Arguments::number(std::string_view option, u64 lowest, u64 highest) const {
  if (!has(option)) return std::nullopt;
  return located(fmt::format("--{}", option), [&] { return number_between(text(option), lowest, highest); });
}

std::string Arguments::only_operand(std::string_view what) const {
  if (operands_.size() != 1) throw bad_input("give one {}, not {}; --help says more", what, operands_.size());
  return operands_[0];
}

u64 number_between(std::string_view text, u64 lowest, u64 highest) {
  const u64 value = element_type("u64").parse(text);
  if (value < lowest || value > highest) throw bad_input("it takes a number from {} to {}", lowest, highest);
  return value;
}

}  // namespace lanewise::config
