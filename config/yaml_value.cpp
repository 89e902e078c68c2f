// yaml-cpp's parser feeds a small tree of our own, which bounds what aliases can expand to.
#include "config/yaml_value.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <sstream>

#include "base/text.hpp"
#include "config/element.hpp"

namespace lanewise::config {

struct Yaml::Node {
  enum class Kind : u8 { Null, Scalar, List, Map };

  Kind kind;
  int line;
  int column;
  u64 weight = 1;  ///< the nodes in it, with aliases expanded
  std::string text;
  std::vector<const Node*> children;  ///< for a map, keys and values in turn
};

struct Yaml::Document {
  std::string name;
  std::deque<Node> nodes;
};

namespace {

using Kind = Yaml::Node::Kind;

constexpr u64 kMostNodes = 1 << 24;
constexpr size_t kDeepestNesting = 64;

Error too_many_values(std::string_view place) {
  return bad_input("{}: this has over {} values; put them in a .npy file", place, kMostNodes);
}

/// `<<: *other` adds the entries of that map, or of a list of maps, whose keys this one lacks.
void apply_merge_keys(Yaml::Node& map) {
  std::vector<const Yaml::Node*> own;
  std::vector<const Yaml::Node*> others;
  for (size_t i = 0; i < map.children.size(); i += 2) {
    const Yaml::Node* const value = map.children[i + 1];
    if (map.children[i]->text != "<<") {
      own.insert(own.end(), {map.children[i], value});
    } else if (value->kind == Kind::List) {
      others.insert(others.end(), value->children.begin(), value->children.end());
    } else {
      others.push_back(value);
    }
  }
  if (others.empty()) return;
  std::set<std::string> keys;
  for (size_t i = 0; i < own.size(); i += 2) keys.insert(lower_case(own[i]->text));
  for (const Yaml::Node* other : others) {
    if (other->kind != Kind::Map) {
      YAML::Mark mark;
      std::tie(mark.line, mark.column) = std::pair{map.line - 1, map.column - 1};
      throw YAML::ParserException(mark, "`<<` takes a map or a list of maps");
    }
    for (size_t i = 0; i < other->children.size(); i += 2) {
      if (keys.insert(lower_case(other->children[i]->text)).second)
        own.insert(own.end(), {other->children[i], other->children[i + 1]});
    }
  }
  map.children = std::move(own);
}

class Builder final : public YAML::EventHandler {
 public:
  explicit Builder(Yaml::Document& document) : document_(document) {}

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { finish(make(Kind::Null, mark), anchor); }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    Yaml::Node& node = make(Kind::Scalar, mark);
    node.text = value;
    finish(node, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw YAML::ParserException(mark, "an alias is inside the thing that it names");
    finish(*found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::List, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::Map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override {
    apply_merge_keys(*open_.back().first);
    close();
  }

  const Yaml::Node* root = nullptr;

 private:
  Yaml::Node& make(Kind kind, const YAML::Mark& mark) {
    return document_.nodes.emplace_back(Yaml::Node{kind, mark.line + 1, mark.column + 1});
  }

  void open(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() == kDeepestNesting) throw YAML::ParserException(mark, "this is nested too deeply");
    open_.emplace_back(&make(kind, mark), anchor);
  }

  void close() {
    const auto [node, anchor] = open_.back();
    open_.pop_back();
    finish(*node, anchor);
  }

  void finish(const Yaml::Node& node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = &node;
    if (open_.empty()) {
      root = &node;
      return;
    }
    Yaml::Node& parent = *open_.back().first;
    parent.children.push_back(&node);
    parent.weight += node.weight;
    if (parent.weight > kMostNodes) throw too_many_values(fmt::format("{}:{}", document_.name, parent.line));
  }

  Yaml::Document& document_;
  std::vector<std::pair<Yaml::Node*, YAML::anchor_t>> open_;
  std::map<YAML::anchor_t, const Yaml::Node*> anchors_;
};

}  // namespace

Yaml Yaml::parse(std::string_view text, std::string file_name) {
  const auto document = std::make_shared<Document>(Document{.name = std::move(file_name)});
  // yaml-cpp scans a whole line of values before it gives the first, at some 200 bytes each.
  if (static_cast<u64>(std::ranges::count(text, ',')) > kMostNodes) throw too_many_values(document->name);
  std::string lines(text);
  // YAML allows a CR alone as a line break, but yaml-cpp does not.
  if (lines.find('\n') == std::string::npos) std::ranges::replace(lines, '\r', '\n');
  std::istringstream stream(std::move(lines));
  Builder builder(*document);
  const Node* root = nullptr;
  try {
    YAML::Parser parser(stream);
    parser.HandleNextDocument(builder);
    root = builder.root;
    if (parser.HandleNextDocument(builder) && builder.root->kind != Kind::Null) {
      throw Yaml(document, builder.root)
          .error("a second YAML document starts here; list several launches under `launches:`");
    }
  } catch (const YAML::Exception& error) {
    throw bad_input("{}:{}:{}: this is not valid YAML: {}", document->name, error.mark.line + 1, error.mark.column + 1,
                    error.msg);
  }
  if (root == nullptr) throw bad_input("{}: the file is empty", document->name);
  return {document, root};
}

std::string Yaml::place() const { return fmt::format("{}:{}:{}", document_->name, node_->line, node_->column); }

bool Yaml::is_null() const { return node_->kind == Kind::Null; }
bool Yaml::is_list() const { return node_->kind == Kind::List; }
bool Yaml::is_map() const { return node_->kind == Kind::Map; }

const std::string& Yaml::text() const {
  if (is_null()) throw error("a value is missing here");
  if (node_->kind != Kind::Scalar) throw error("this must be a single value, not a {}", is_list() ? "list" : "map");
  return node_->text;
}

u64 Yaml::whole_number(u64 highest) const {
  const std::string& written = text();
  if (written.starts_with('-')) throw error("this is {}, and cannot be negative", written);
  const u64 number = located(place(), [&] { return element_type("u64").parse(written); });
  if (number > highest) throw error("{} is more than the limit of {}", written, highest);
  return number;
}

std::vector<Yaml> Yaml::items() const {
  std::vector<Yaml> items;
  std::vector<const Node*> pending;
  if (!is_null()) pending.push_back(node_);
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    if (node->kind == Kind::List) {
      pending.insert(pending.end(), node->children.rbegin(), node->children.rend());
    } else {
      items.push_back({document_, node});
    }
  }
  return items;
}

std::vector<std::pair<Yaml, Yaml>> Yaml::entries() const {
  if (!is_map() && !is_null()) throw error("this must be a map of `key: value` pairs");
  std::vector<std::pair<Yaml, Yaml>> entries;
  std::set<std::string_view> seen;
  for (size_t i = 0; i < node_->children.size(); i += 2) {
    const Yaml key(document_, node_->children[i]);
    if (key.is_null()) throw key.error("a key cannot be null; write a null pointer as `buffer: null`");
    if (!seen.insert(key.text()).second) throw key.error("'{}' is given twice", key.text());
    entries.emplace_back(key, Yaml(document_, node_->children[i + 1]));
  }
  return entries;
}

void Yaml::allow_only(const std::vector<std::string_view>& keys) const {
  std::set<std::string> seen;
  for (const auto& [key, value] : entries()) {
    const std::string name = lower_case(key.text());
    if (!seen.insert(name).second) throw key.error("'{}' is given twice", name);
    if (std::ranges::find(keys, name) != keys.end()) continue;
    const std::string near_miss = suggestion(name, keys);
    throw key.error("unknown key '{}'{}", key.text(),
                    near_miss.empty() ? "; the keys here are " + join(keys) : near_miss);
  }
}

std::optional<Yaml> Yaml::find(std::string_view key) const {
  for (size_t i = 0; is_map() && i < node_->children.size(); i += 2) {
    if (lower_case(node_->children[i]->text) == key) return Yaml(document_, node_->children[i + 1]);
  }
  return std::nullopt;
}

Yaml Yaml::get(std::string_view key) const {
  if (const std::optional<Yaml> value = find(key)) return *value;
  throw error("`{}:` is missing", key);
}

}  // namespace lanewise::config
