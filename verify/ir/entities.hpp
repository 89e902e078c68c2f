// Takes some functions out of a text of IR. The text stays as it was written, so any llc that reads the whole reads the
// part.
#pragma once

#include <llvm/ADT/StringMap.h>

#include <span>
#include <string>
#include <vector>

#include "base/integers.hpp"

namespace lanewise::verify {

/// A text's top-level entities (functions, variables, types, metadata and so on), and the names that each uses.
class Entities {
 public:
  /// The text must be valid IR, and must outlive this.
  explicit Entities(const std::string& text);

  /// These functions and all that they need, in time linear in the result. A function that only metadata or a list
  /// like llvm.used names loses its body.
  [[nodiscard]] std::string extract(std::span<const std::string> functions) const;

 private:
  struct Entity {
    std::string_view text;
    /// For a function with a name and a body, the text before the body; otherwise all of it.
    std::string_view head;
    /// Indices of `definers_`. Those in the head come first.
    std::vector<u32> uses;
    size_t uses_in_head = 0;
    bool is_global = false;
  };
  class Reader;

  u32 number_of(const std::string& name);

  std::vector<Entity> entities_;
  /// A name starts with its sigil. A comdat has the name of its global, so one name may have two entities.
  llvm::StringMap<u32> numbers_;
  std::vector<std::vector<size_t>> definers_;
  /// Those that no name leads to, or whose numbers may have no gaps.
  std::vector<size_t> always_kept_;
};

}  // namespace lanewise::verify
