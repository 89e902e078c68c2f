#include "decoder/ptx/form.hpp"

#include <charconv>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "decoder/ptx/words.hpp"

namespace lanewise::ptx {
namespace {

using Words = std::vector<std::string_view>;

constexpr size_t kNowhere = std::string_view::npos;

/// Takes what comes before the next `separator` off `text`, and gives it without the spaces round it.
constexpr std::string_view take_until(std::string_view& text, char separator) {
  const char* const found = __builtin_char_memchr(text.data(), separator, text.size());
  std::string_view part(text.begin(), found != nullptr ? found : text.end());
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  while (part.starts_with(' ')) part.remove_prefix(1);
  while (part.ends_with(' ')) part.remove_suffix(1);
  return part;
}

/// The table is read as the program is compiled, so a throw here is an error of the build.
consteval Row parse_row(std::string_view heading, std::string_view line) {
  Row row{.heading = heading,
          .name = take_until(line, ' '),
          .qualifiers = take_until(line, ';'),
          .operands = take_until(line, ';')};
  std::string_view meaning = take_until(line, ';');
  if (meaning == "none") return row;
  row.lowering = take_until(meaning, ' ');
  if (!row.lowering.starts_with("lower_")) throw std::logic_error("a row names no lowering");
  const auto* const role = std::ranges::find(kRoleNames, meaning, [](const auto& entry) { return entry.first; });
  if (role == kRoleNames.end()) throw std::logic_error("a row names no role");
  row.role = role->second;
  const std::string_view grade = line.empty() ? name_of(Grade::Manual) : take_until(line, ';');
  for (const Grade known : {Grade::Measured, Grade::Manual, Grade::Approximate}) {
    if (grade == name_of(known)) row.grade = known;
  }
  if (row.grade == Grade::NotModelled) throw std::logic_error("a row has an unknown grade");
  return row;
}

constexpr bool is_row(std::string_view line) {
  return !line.empty() && line[0] != '#' && line[0] != '$' && line[0] != '=';
}

constexpr size_t kRowCount = [] {
  size_t count = 0;
  for (std::string_view text = kTableText; !text.empty();) count += is_row(take_until(text, '\n')) ? 1 : 0;
  return count;
}();

constexpr auto kRows = []() consteval {
  std::array<Row, kRowCount> parsed;
  Row* next = parsed.data();
  std::string_view heading;
  for (std::string_view text = kTableText; !text.empty();) {
    const std::string_view line = take_until(text, '\n');
    if (line.starts_with("== ")) heading = line.substr(3);
    if (is_row(line)) *next++ = parse_row(heading, line);
  }
  return parsed;
}();

/// What a name such as $int stands for.
std::string_view list_named(std::string_view name) {
  static const auto lists = [] {
    std::map<std::string_view, std::string_view> found;
    for (std::string_view line : split(kTableText, '\n')) {
      if (!line.starts_with('$')) continue;
      const std::string_view key = take_until(line, '=');
      found[key] = trimmed(line);
    }
    return found;
  }();
  return lists.at(name);
}

struct Alternative {
  std::string_view word;
  Gate gate;
  bool modelled = true;
};

struct Choice {
  std::vector<Alternative> alternatives;
  bool optional = false;
};

struct Pattern {
  std::vector<Choice> choices;
  Gate gate;
  bool open = false;
};

/// Takes the digits that `text` starts with, and one character after them.
unsigned take_number(std::string_view& text) {
  unsigned number = 0;
  const char* const end = std::from_chars(text.begin(), text.end(), number).ptr;
  text.remove_prefix(std::min<size_t>(end - text.begin() + 1, text.size()));
  return number;
}

Gate gate_in(std::string_view word) {
  if (word.find('@') == std::string_view::npos) return {};
  word.remove_prefix(word.find('@') + 1);
  return {.sm = take_number(word), .version = take_number(word)};
}

void add_alternatives(Choice& choice, std::string_view text) {
  choice.optional = choice.optional || text.ends_with('?');
  for (std::string_view word : split(text.substr(0, text.find('?')), '|')) {
    if (word[0] == '$') {
      add_alternatives(choice, list_named(word));
      continue;
    }
    const bool modelled = word[0] != '-';
    word.remove_prefix(modelled ? 0 : 1);
    choice.alternatives.push_back({word.substr(0, word.find('@')), gate_in(word), modelled});
  }
}

void add_qualifiers(Pattern& pattern, std::string_view text) {
  for (const std::string_view word : split(text, ' ')) {
    if (word.empty()) continue;
    if (word[0] == '$' && word.find_first_of("|?") == kNowhere) {
      add_qualifiers(pattern, list_named(word));
    } else if (word == "*") {
      pattern.open = true;
    } else if (word[0] == '@') {
      pattern.gate = gate_in(word);
    } else {
      add_alternatives(pattern.choices.emplace_back(), word);
    }
  }
}

Pattern pattern_of(const Row& row) {
  Pattern pattern;
  add_qualifiers(pattern, row.qualifiers);
  return pattern;
}

/// Types keep their order. Other qualifiers may come in any, as ptxas allows.
bool matches(const Row& row, Form& form) {
  const Pattern pattern = pattern_of(row);
  form.gate = pattern.gate;
  form.grade = row.grade;
  form.lowering = row.lowering;
  form.role = row.role;
  Words left = form.qualifiers;
  for (const Choice& choice : pattern.choices) {
    const auto alternative_for = [&](std::string_view word) {
      return std::ranges::find(choice.alternatives, word, &Alternative::word);
    };
    const std::string_view example = choice.alternatives[0].word;
    const bool is_type = find_type(example) != nullptr;
    const bool is_layout = example == "row" || example == "col";
    const auto word = std::ranges::find_if(left, [&](std::string_view each) {
      if (is_layout) return each == "row" || each == "col";
      return is_type ? find_type(each) != nullptr : alternative_for(each) != choice.alternatives.end();
    });
    if (word == left.end() || alternative_for(*word) == choice.alternatives.end()) {
      if (choice.optional) continue;
      return false;
    }
    form.gate.raise_to(alternative_for(*word)->gate);
    if (!alternative_for(*word)->modelled) {
      form.grade = Grade::NotModelled;
      form.role = Role::Stop;
    }
    left.erase(word);
  }
  return left.empty() || pattern.open;
}

/// How many registers hold a thread's part of matrix `which`.
unsigned fragment_size(const Form& form, char which, const DataType& element) {
  const auto [m, n, k] = form.shape();
  const bool factor = which == 'a' || which == 'b';
  if (factor && element.name == "f16" && form.is("wmma")) return 8;
  const unsigned elements = (which == 'b' ? k : m) * (which == 'a' ? k : n);
  // This shape does four products at once, each on eight threads.
  const unsigned threads = form.is("mma") && m == 8 && form.types[1]->name == "f16" ? 8 : 32;
  return elements / threads * element.bits / std::max(element.bits, 32U);
}

void set_count(OperandRule& rule, const Form& form, char letter) {
  if (letter == 'v' && form.is("wmma")) letter = meaning<char>(form, {{"a", 'a'}, {"b", 'b'}, {"c", 'c'}, {"d", 'd'}});
  if (letter == 'v') {
    rule.count = form.vector_size() > 1 || form.has("x1") ? form.vector_size() : 0;
    return;
  }
  rule.count = fragment_size(form, letter, *rule.type);
  if (rule.type->bits < 32 || rule.type->name == "tf32") rule.type = &type_named("b32");
}

OperandRule rule_of(const Form& form, std::string_view text) {
  const auto marked = [&](char mark) { return text.find(mark) != std::string_view::npos; };
  OperandRule rule{.is_result = marked('='),
                   .may_be_wider = marked('~'),
                   .must_be_constant = marked('#'),
                   .may_be_symbol = marked('&'),
                   .may_have_predicate = marked('|'),
                   .optional = marked('?')};
  std::string_view type = text.substr(text.find_first_not_of("=~#&"));
  type = type.substr(0, type.find_first_of("*|?"));
  if (type == "[]") rule.kind = OperandRule::Kind::Address;
  if (type == "label") rule.kind = OperandRule::Kind::Label;
  if (type == "call") rule.kind = OperandRule::Kind::Call;
  if (type == "w") {
    rule.type = &type_named(fmt::format("{}{}", form.types[0]->name[0], 2 * form.types[0]->bits));
  } else {
    rule.type = type.size() == 1 ? form.types.at(static_cast<size_t>(type[0] - '0')) : find_type(type);
  }
  if (marked('*')) set_count(rule, form, text[text.find('*') + 1]);
  return rule;
}

Error unknown_spelling(const Form& form) {
  Words names;
  std::string forms;
  for (const Row& row : rows()) {
    names.push_back(row.name);
    const auto is_there = [&](const DataType* type) { return syntax_of(row).find(type->name) != std::string::npos; };
    if (row.name == form.name && std::ranges::all_of(form.types, is_there) && forms.size() < 600)
      forms += "\n    " + syntax_of(row);
  }
  if (std::ranges::find(names, form.name) == names.end())
    return bad_input("'{}' is not an instruction{}", form.name, suggestion(lower_case(form.name), names));
  return bad_input("'{}' is not a form of {}{}{}", form.spelling, form.name,
                   forms.empty() ? "; `lanewise coverage` lists them" : "; near ones are:", forms);
}

}  // namespace

std::span<const Row> rows() { return kRows; }

std::string syntax_of(const Row& row) {
  const Pattern pattern = pattern_of(row);
  std::string text(row.name);
  for (const Choice& choice : pattern.choices) {
    const std::string words = "." + join(choice.alternatives, &Alternative::word, "|.");
    if (choice.optional) {
      text += "{" + words + "}";
    } else {
      text += choice.alternatives.size() > 1 ? "(" + words + ")" : words;
    }
  }
  return text;
}

bool Form::is(const Mnemonic& mnemonic) const { return name == mnemonic.text; }

bool Form::has(const Qualifier& qualifier) const {
  return std::ranges::find(qualifiers, qualifier.text) != qualifiers.end();
}

bool Form::has_any(std::initializer_list<Qualifier> any) const {
  return std::ranges::any_of(any, [&](const Qualifier& qualifier) { return has(qualifier); });
}

unsigned Form::vector_size() const {
  return find_meaning<unsigned>(*this, {{"v2", 2}, {"v4", 4}, {"v8", 8}, {"x2", 2}, {"x4", 4}}).value_or(1);
}

MatrixShape Form::shape() const {
  for (std::string_view word : qualifiers) {
    if (word.size() < 4 || word[0] != 'm' || word[1] > '9') continue;
    word.remove_prefix(1);
    return {.m = take_number(word), .n = take_number(word), .k = take_number(word)};
  }
  return {};
}

Form find_form(std::string_view spelling) {
  constexpr size_t kLongestSpelling = 256;
  if (spelling.size() > kLongestSpelling) throw bad_input("this is too long for an instruction");
  const Words words = split(spelling, '.');
  Form form{.spelling = spelling, .name = words[0], .qualifiers = {words.begin() + 1, words.end()}};
  for (const std::string_view word : form.qualifiers) {
    if (const DataType* type = find_type(word)) form.types.push_back(type);
  }
  for (const Row& row : rows()) {
    if (row.name != form.name || !matches(row, form)) continue;
    for (const std::string_view operand : split(row.operands, ' ')) {
      if (!operand.empty()) form.operands.push_back(rule_of(form, operand));
    }
    return form;
  }
  throw unknown_spelling(form);
}

}  // namespace lanewise::ptx
