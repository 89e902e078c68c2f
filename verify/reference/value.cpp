#include "verify/reference/value.hpp"

#include <llvm/ADT/StringExtras.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/element.hpp"

namespace lanewise::verify {
namespace {

const config::ElementType& element_type_of(const ScalarType& type) {
  return config::element_type(type.kind == ScalarType::Kind::BFloat ? "bf16" : fmt::format("f{}", type.bits));
}

std::string scalar_text(const ScalarType& type, const Scalar& scalar) {
  if (scalar.spread != 0)
    return fmt::format("{} to {}", value_text(type, scalar.bits), value_text(type, scalar.bits + scalar.spread));
  if (scalar.loose.isZero()) return value_text(type, scalar.bits);
  if (type.is_float() && scalar.bits == Scalar::quiet_nan(type).bits && scalar.loose == Scalar::quiet_nan(type).loose)
    return "a quiet NaN";
  if (type.is_float() && scalar.loose.isSignMask()) return value_text(type, scalar.bits) + " with either sign";
  return fmt::format("{} with any bits in {}", hex_text(scalar.bits), hex_text(scalar.loose));
}

}  // namespace

const llvm::fltSemantics& ScalarType::format() const {
  switch (kind) {
    case Kind::Half: return APFloat::IEEEhalf();
    case Kind::BFloat: return APFloat::BFloat();
    case Kind::Float: return APFloat::IEEEsingle();
    default: return APFloat::IEEEdouble();
  }
}

APFloat ScalarType::number(double value) const {
  APFloat result(value);
  bool lost = false;
  result.convert(format(), APFloat::rmNearestTiesToEven, &lost);
  return result;
}

Scalar Scalar::quiet_nan(const ScalarType& type) {
  const u64 quiet = u64{1} << (type.mantissa_bits() - 1);
  return {APInt(type.bits, type.infinity() | quiet), APInt(type.bits, type.sign() | (quiet - 1))};
}

bool Scalar::allows(const APInt& got) const {
  if (spread != 0) return (got - bits).ule(spread);
  return loose.isZero() ? got == bits : (got & ~loose) == bits;
}

void Scalar::widen_to(const Scalar& other) {
  for (const Scalar* each : {static_cast<const Scalar*>(this), &other}) {
    if (each->spread != 0) loose.setLowBits((each->bits ^ (each->bits + each->spread)).getActiveBits());
  }
  loose |= other.loose | (bits ^ other.bits);
  bits &= ~loose;
  spread = expression = 0;
  poison = poison || other.poison;
  undef = undef || other.undef;
}

std::string hex_text(const APInt& bits) {
  return fmt::format("0x{:0>{}}", lower_case(llvm::toString(bits, 16, false)), (bits.getBitWidth() + 3) / 4);
}

std::string decimal_text(const ScalarType& type, const APInt& bits) {
  return type.is_float() ? element_type_of(type).text(bits.getZExtValue())
                         : llvm::toString(bits, 10, type.bits > 1 && !type.is_pointer());
}

std::string value_text(const ScalarType& type, const APInt& bits) {
  return fmt::format("{} ({})", hex_text(bits), decimal_text(type, bits));
}

std::string allowed_text(const ScalarType& type, const Alternatives& allowed) {
  constexpr size_t kShown = 6;
  std::vector<std::string> texts;
  for (const Scalar& scalar : allowed) {
    const auto covers = [&](const Scalar& other) { return other.spread != 0 && other.allows(scalar.bits); };
    const std::string text = scalar_text(type, scalar);
    if (!llvm::is_contained(texts, text) && (!scalar.is_known() || llvm::none_of(allowed, covers)))
      texts.push_back(text);
  }
  if (texts.size() > kShown) {
    texts[kShown - 1] = fmt::format("{} more", texts.size() - kShown + 1);
    texts.resize(kShown);
  }
  return join(texts, {}, " or ");
}

APInt parse_value(const ScalarType& type, std::string_view text) {
  if (type.is_float()) return {type.bits, element_type_of(type).parse(text)};
  const std::string lower = lower_case(text);
  llvm::StringRef digits(lower);
  const bool negative = digits.consume_front("-");
  APInt value;
  if (digits.consume_front("0x") ? digits.getAsInteger(16, value) : digits.getAsInteger(10, value))
    throw bad_input("'{}' is not an integer", text);
  const APInt bits = value.zextOrTrunc(type.bits);
  if (value.getActiveBits() > type.bits || (negative && bits.ugt(APInt::getSignMask(type.bits))))
    throw bad_input("{} does not fit in {}", text, counted(type.bits, "bit"));
  return negative ? -bits : bits;
}

}  // namespace lanewise::verify
