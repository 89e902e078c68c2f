#include "decoder/ptx/form.hpp"

#include <charconv>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace lanewise::ptx {
namespace {

using Words = std::vector<std::string_view>;

#pragma clang diagnostic ignored "-Wc23-extensions"
// NOLINTNEXTLINE(modernize-avoid-c-arrays): its size is the file's
constexpr char kTableText[] = {
#embed "instructions.txt"
};

struct Table {
  std::vector<Row> rows;
  std::map<std::string_view, std::string_view> lists;
};

const Table& table() {
  static const Table parsed = [] {
    Table result;
    std::string_view heading;
    int section = -1;
    for (const std::string_view line : split({kTableText, sizeof kTableText}, '\n')) {
      if (line.empty() || line[0] == '#') continue;
      const std::string_view first = line.substr(0, line.find(' '));
      const std::string_view rest = line.substr(first.size() + 1);
      if (first == "==") {
        heading = rest;
        ++section;
      } else if (first[0] == '$') {
        result.lists[first] = rest.substr(2);
      } else {
        const Words columns = split(rest, ';');
        result.rows.push_back({static_cast<Section>(section), heading, first, trimmed(columns[0]), trimmed(columns[1]),
                               columns.size() > 2 ? trimmed(columns[2]) : "manual"});
      }
    }
    return result;
  }();
  return parsed;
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
      add_alternatives(choice, table().lists.at(word));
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
    if (const auto list = table().lists.find(word); list != table().lists.end()) {
      add_qualifiers(pattern, list->second);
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
  form.section = row.section;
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
    if (!alternative_for(*word)->modelled) form.grade = "none";
    left.erase(word);
  }
  return left.empty() || pattern.open;
}

/// How many registers hold a thread's part of matrix `which`.
unsigned fragment_size(const Form& form, char which, const DataType& element) {
  const auto [m, n, k] = form.shape();
  const bool factor = which == 'a' || which == 'b';
  if (factor && element.name == "f16" && form.name == "wmma") return 8;
  const unsigned elements = (which == 'b' ? k : m) * (which == 'a' ? k : n);
  // This shape does four products at once, each on eight threads.
  const unsigned threads = form.name == "mma" && m == 8 && form.types[1]->name == "f16" ? 8 : 32;
  return elements / threads * element.bits / std::max(element.bits, 32U);
}

void set_count(OperandRule& rule, const Form& form, char letter) {
  if (letter == 'v' && form.name == "wmma") letter = static_cast<char>('a' + form.pick({"a", "b", "c"}));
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

const std::vector<Row>& rows() { return table().rows; }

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

unsigned Form::vector_size() const {
  constexpr std::array<unsigned, 6> kSizes{2, 4, 8, 2, 4, 1};
  return kSizes[pick({"v2", "v4", "v8", "x2", "x4"})];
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
