// A YAML node that knows its place in its file, so that every error can name it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/file.hpp"

namespace lanewise::config {

class Yaml {
 public:
  struct Node;
  struct Document;

  /// Throws status 2 for text that is not one YAML document.
  static Yaml parse(std::string_view text, std::string file_name);

  /// "saxpy.yaml:9:21"
  [[nodiscard]] std::string place() const;

  template <class... Args>
  [[nodiscard]] Error error(fmt::format_string<Args...> format, Args&&... args) const {
    return bad_input(format, std::forward<Args>(args)...).at(place());
  }

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool is_map() const;

  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] u64 whole_number(u64 highest) const;

  /// A list's items, with nested lists flattened. A single value is a list of one, and null a list of none.
  [[nodiscard]] std::vector<Yaml> items() const;
  /// A map's keys and values. Null is an empty map.
  [[nodiscard]] std::vector<std::pair<Yaml, Yaml>> entries() const;

  /// Keys match in any letter case.
  void allow_only(const std::vector<std::string_view>& keys) const;
  [[nodiscard]] std::optional<Yaml> find(std::string_view key) const;
  [[nodiscard]] Yaml get(std::string_view key) const;

 private:
  Yaml(std::shared_ptr<const Document> document, const Node* node) : document_(std::move(document)), node_(node) {}

  std::shared_ptr<const Document> document_;
  const Node* node_;
};

}  // namespace lanewise::config
