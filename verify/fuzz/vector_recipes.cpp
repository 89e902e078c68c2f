// Building vectors and taking them apart.
#include "verify/fuzz/writer.hpp"

namespace lanewise::verify::fuzz {
namespace {

namespace named = llvm::Intrinsic;

Type* vector_of(Writer& w, Type* element) {
  return llvm::FixedVectorType::get(element, width_of(element) > 32 ? 2 : w.pick({2, 2, 3, 4, 4, 8}));
}

Value* index_into(Writer& w, Type* vector) {
  const unsigned count = elements_of(vector);
  return w.one_in(3) ? w.CreateAnd(w.value(w.getInt32Ty()), std::bit_floor(count) - 1) : w.getInt32(w.below(count));
}

bool packs(const Type* type) { return width_of(type) <= 64 && std::has_single_bit(width_of(type)); }

Value* element(Writer& w, Type* type) {
  if (type->isVectorTy() || !packs(type)) return nullptr;
  Type* const vector = vector_of(w, type);
  return w.CreateExtractElement(w.value(vector), index_into(w, vector));
}

Value* insertion(Writer& w, Type* type) {
  return type->isVectorTy()
             ? w.CreateInsertElement(w.operand(type), w.operand(type->getScalarType()), index_into(w, type))
             : nullptr;
}

Value* assembled(Writer& w, Type* type) {
  if (!type->isVectorTy() || elements_of(type) > 4) return nullptr;
  Value* vector = llvm::PoisonValue::get(type);
  for (unsigned index = 0; index < elements_of(type); ++index)
    vector = w.CreateInsertElement(vector, w.operand(type->getScalarType()), index);
  return vector;
}

Value* shuffle(Writer& w, Type* type) {
  if (!type->isVectorTy()) return nullptr;
  Type* const from = w.one_in(2) ? type : vector_of(w, type->getScalarType());
  llvm::SmallVector<int> picks(elements_of(type));
  for (int& pick : picks) pick = static_cast<int>(w.below(u64{2} * elements_of(from)));
  return w.CreateShuffleVector(w.value(from), w.operand(from), picks);
}

Value* reduction(Writer& w, Type* type) {
  if (!type->isIntegerTy() || !packs(type)) return nullptr;
  return w.call(w.pick({named::vector_reduce_add, named::vector_reduce_mul, named::vector_reduce_and,
                        named::vector_reduce_or, named::vector_reduce_xor, named::vector_reduce_smax,
                        named::vector_reduce_smin, named::vector_reduce_umax, named::vector_reduce_umin}),
                type, {w.value(vector_of(w, type))});
}

Value* flags_as_bits(Writer& w, Type* type) {
  if (!type->isIntegerTy()) return nullptr;
  Type* const flags = vector_of(w, w.getInt1Ty());
  return w.CreateIntCast(w.CreateBitCast(w.value(flags), w.getIntNTy(elements_of(flags))), type, w.one_in(3));
}

}  // namespace

std::span<const Recipe> vector_recipes() {
  static constexpr auto kRecipes = std::to_array<Recipe>(
      {{2, element}, {2, insertion}, {3, assembled}, {3, shuffle}, {1, reduction}, {1, flags_as_bits}});
  return kRecipes;
}

}  // namespace lanewise::verify::fuzz
