// Reads what --input says. docs/ir.md gives the syntax.
#pragma once

#include <map>

#include "verify/subject.hpp"

namespace lanewise::verify {

/// All of these throw status 2.
class TypedInput {
 public:
  TypedInput(std::string_view text, const Subject& subject);

  Trial trial;
  /// `name` is spelt as in Field::name, or as name_of gives it.
  std::optional<APInt> value(const std::string& name, const ScalarType& type, u32 thread);
  /// That each item is for an argument or a buffer, and for a lane that runs.
  void check_names() const;
  /// That the run has asked for each item.
  void check_all_used() const;

 private:
  struct Key {
    std::optional<u64> lane;
    std::string name;

    [[nodiscard]] std::string text() const;
    friend auto operator<=>(const Key&, const Key&) = default;
  };
  struct Item {
    std::string value;
    bool is_used = false;
  };

  static Key key_of(std::string_view text);
  void read_setting(std::string_view name, std::string_view value);
  void choose_lanes();
  void check_name(const Key& key, const Item& item) const;

  const Subject& subject_;
  std::map<Key, Item> items_;
  std::set<std::string, std::less<>> settings_;
  std::optional<APInt> lanes_;
};

}  // namespace lanewise::verify
