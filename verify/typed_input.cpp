#include "verify/typed_input.hpp"

#include <llvm/ADT/StringExtras.h>

#include "base/text.hpp"
#include "verify/machine/harness.hpp"
#include "verify/names.hpp"
#include "verify/trials.hpp"

namespace lanewise::verify {
namespace {

/// Commas and white space part them, except within quotes.
std::vector<std::string_view> items_in(std::string_view text) {
  std::vector<std::string_view> items;
  bool is_quoted = false;
  size_t start = 0;
  for (size_t end = 0; end <= text.size(); ++end) {
    if (end < text.size() && text[end] == '"') is_quoted = !is_quoted;
    if (end < text.size() && (is_quoted || (text[end] != ',' && !llvm::isSpace(text[end])))) continue;
    if (end > start) items.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  if (is_quoted) throw bad_input("a quote in '{}' is not closed", items.back());
  return items;
}

/// Takes `open`, a number and `close` off the end of the text, if they are there.
std::optional<u64> take_suffix(std::string_view& text, char open, std::string_view close) {
  const size_t start = text.rfind(open);
  if (start == std::string_view::npos || !text.ends_with(close)) return std::nullopt;
  const std::optional<u64> number = parse_unsigned(text.substr(start + 1, text.size() - start - 1 - close.size()));
  if (number) text = text.substr(0, start);
  return number;
}

sim::Dim3 sizes_in(std::string_view text) {
  sim::Dim3 sizes{1, 1, 1};
  const std::string lower = lower_case(text);
  const std::vector<std::string_view> parts = split(lower, 'x');
  if (parts.size() > sizes.size()) throw bad_input("'{}' has more than three sizes", text);
  for (const auto [size, part] : llvm::zip(sizes, parts)) {
    if (llvm::StringRef(part).getAsInteger(10, size) || size == 0)
      throw bad_input("'{}' is not one to three sizes from 1 up, such as 8x4", text);
  }
  return sizes;
}

}  // namespace

std::string TypedInput::Key::text() const { return lane ? fmt::format("{}:{}", *lane, name) : name; }

/// [LANE:]NAME[[ELEMENT]][+OFFSET]. The numbers and the name are then spelt in one way.
TypedInput::Key TypedInput::key_of(std::string_view text) {
  Key key;
  std::string_view rest = text;
  if (const size_t colon = rest.find(':'); colon != std::string_view::npos) {
    key.lane = parse_unsigned(rest.substr(0, colon));
    if (key.lane) rest.remove_prefix(colon + 1);
  }
  const std::optional<u64> offset = take_suffix(rest, '+', "");
  const std::optional<u64> element = take_suffix(rest, '[', "]");
  const std::optional<std::string> name = unquoted_name(rest);
  if (!name) throw bad_input(R"('{}' is not a name; in quotes, write \22 for a quote and \\ for a backslash)", text);
  key.name =
      quoted_name(*name) + (element ? fmt::format("[{}]", *element) : "") + (offset ? fmt::format("+{}", *offset) : "");
  return key;
}

TypedInput::TypedInput(std::string_view text, const Subject& subject) : subject_(subject) {
  trial.block = subject.limits.least_block();
  located("--input", [&] {
    for (const std::string_view item : items_in(text)) {
      const size_t equals = item.rfind('=');
      if (equals == std::string_view::npos || item.find('"', equals) != std::string_view::npos)
        throw bad_input("'{}' is not NAME=VALUE", item);
      const std::string_view name = item.substr(0, equals);
      const std::string_view value = item.substr(equals + 1);
      const bool is_setting = name.starts_with('%');
      if (!(is_setting ? settings_.emplace(name).second
                       : items_.emplace(key_of(name), Item{std::string(value)}).second))
        throw bad_input("{} is given twice", name);
      if (is_setting) read_setting(name, value);
    }
    if (!subject.is_kernel()) choose_lanes();
    set_shape(trial);
  });
  for (const auto [thread, input] : llvm::enumerate(trial.threads))
    input.active = subject.is_kernel() || (*lanes_)[static_cast<unsigned>(thread)];
}

void TypedInput::read_setting(std::string_view name, std::string_view value) {
  if (name == "%lanes" && !subject_.is_kernel()) {
    lanes_ = parse_value(ScalarType::integer(kMostFunctionThreads), value);
    if (lanes_->isZero()) throw bad_input("%lanes names no lane");
  } else if ((name == "%block" || name == "%grid") && subject_.is_kernel()) {
    (name == "%block" ? trial.block : trial.grid) = sizes_in(value);
  } else {
    throw bad_input(
        "{} is not a setting; a kernel has %block and %grid, a function has %lanes, and an argument's name takes no %",
        name);
  }
}

void TypedInput::choose_lanes() {
  u64 count = subject_.threads_interact ? std::min(subject_.script.wave_size, subject_.limits.most_lanes()) : 1;
  for (const auto& [key, item] : items_)
    count = std::max(count, std::min<u64>(key.lane.value_or(0), kMostFunctionThreads - 1) + 1);
  if (!lanes_) lanes_ = APInt::getLowBitsSet(kMostFunctionThreads, static_cast<unsigned>(count));
  if (round_up(lanes_->getActiveBits(), subject_.script.wave_size) > subject_.most_threads)
    throw bad_input("this function runs on up to {} lanes", subject_.most_threads);
  trial.block = function_block(subject_, lanes_->getActiveBits());
}

std::optional<APInt> TypedInput::value(const std::string& name, const ScalarType& type, u32 thread) {
  const auto for_all = items_.find({.name = name});
  const auto own = items_.find({thread, name});
  const auto found = own != items_.end() ? own : for_all;
  if (found == items_.end()) return std::nullopt;
  found->second.is_used = true;
  if (for_all != items_.end()) for_all->second.is_used = true;
  return located("--input: " + found->first.text(), [&] { return parse_value(type, found->second.value); });
}

void TypedInput::check_name(const Key& key, const Item& item) const {
  if (key.lane && (*key.lane >= trial.threads.size() || !trial.threads[*key.lane].active))
    throw bad_input("--input: {} is for a lane that does not run", key.text());
  std::string_view base = key.name;
  const std::optional<u64> offset = take_suffix(base, '+', "");
  std::vector<std::string_view> known;
  for (const FormalParameter& formal : subject_.parameters) {
    for (const Field& field : formal.fields) {
      known.push_back(field.name);
      if (field.name != base) continue;
      const Object& object = subject_.script.objects[field.object];
      if (field.object != 0 && !offset)
        throw bad_input("--input: {0} is a pointer; set what it points to, as in {0}+0", base);
      if (offset && (!object.is_input || *offset >= object.size))
        throw bad_input("--input: {} is not in a buffer that takes inputs", key.text());
      if (offset) return;
      if (key.lane && is_uniform(subject_, formal))
        throw bad_input("--input: {} is the same in all lanes, so it takes no lane", base);
      located("--input: " + key.text(), [&] { (void)parse_value(field.type, item.value); });
      return;
    }
  }
  throw bad_input("--input: {} is no argument{}", base, suggestion(base, known));
}

void TypedInput::check_names() const {
  for (const auto& [key, item] : items_) check_name(key, item);
}

void TypedInput::check_all_used() const {
  for (const auto& [key, item] : items_) {
    if (!item.is_used) throw bad_input("--input: {} is no place that the function loads from", key.text());
  }
}

}  // namespace lanewise::verify
