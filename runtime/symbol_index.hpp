// Finds a kernel or a variable by the name that a user gives it.
#pragma once

#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace lanewise::runtime {

/// A name is a symbol, or a C++ name with or without its parameters, or that of a template with one instance. Symbols
/// are numbered as they are added, and must outlive this. Where one is added twice, the first counts.
class SymbolIndex {
 public:
  /// A hidden one, such as a constructor, answers only to its exact symbol.
  void add(std::string_view symbol, bool is_hidden = false);

  /// These throw status 2. An empty name finds the only kernel.
  [[nodiscard]] size_t find_kernel(std::string_view name) const;
  [[nodiscard]] size_t find_variable(std::string_view name) const;

 private:
  using Names = std::unordered_multimap<std::string, size_t>;

  void demangle() const;
  [[nodiscard]] size_t find(std::string_view name, std::string_view noun) const;
  [[nodiscard]] std::string choices(std::string_view name, std::string_view noun) const;

  size_t count_ = 0;
  std::unordered_map<std::string_view, size_t> by_symbol_;
  std::vector<std::string_view> visible_;
  /// Demangling waits for the first name that is no symbol. Nothing is added after that.
  mutable std::once_flag demangling_;
  mutable Names by_source_name_;
  mutable Names by_template_name_;
};

}  // namespace lanewise::runtime
