// PTX's data types and targets.
#pragma once

#include <string>
#include <string_view>

#include "base/operation.hpp"
#include "decoder/gpu.hpp"

namespace lanewise::ptx {

struct DataType {
  enum class Kind : u8 { Bits, Unsigned, Signed, Float, Predicate };

  std::string_view name;
  Kind kind;
  unsigned bits;
  /// What Ops call a value of this type. Narrower integers are held in 16 bits.
  Type type;

  [[nodiscard]] unsigned bytes() const { return (bits + 7) / 8; }
  /// Bits count, as they do for an address or an index.
  [[nodiscard]] bool is_integer() const { return kind == Kind::Bits || kind == Kind::Unsigned || kind == Kind::Signed; }
  [[nodiscard]] bool is_float() const { return kind == Kind::Float; }
  [[nodiscard]] bool is_signed() const { return kind == Kind::Signed; }
  [[nodiscard]] bool is_predicate() const { return kind == Kind::Predicate; }
};

/// By its name without the dot; null if there is none.
const DataType* find_type(std::string_view name);
const DataType& type_named(std::string_view name);

/// A least target and PTX version, such as 80 and 70 for sm_80 and PTX 7.0.
struct Gate {
  unsigned sm = 0;
  unsigned version = 0;

  void raise_to(const Gate& other);
};

bool is_target_name(std::string_view name);

/// The number of a target such as sm_80 or sm_90a, and the PTX version that it needs.
Gate find_target(std::string_view name);

const Gpu& find_nvidia_gpu(std::string_view name);

std::string version_text(unsigned version);

}  // namespace lanewise::ptx
