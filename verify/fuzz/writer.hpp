// Writes random expressions whose behaviour is defined, at an IRBuilder's place.
#pragma once

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/NoFolder.h>

#include <random>
#include <span>

#include "base/integers.hpp"
#include "verify/backend.hpp"

namespace lanewise::verify::fuzz {

using llvm::Type;
using llvm::Value;
class Writer;

/// One way to compute a value. It gives null, having written nothing, if it has none of that type.
struct Recipe {
  unsigned weight;
  Value* (*write)(Writer& w, Type* type);
};

std::span<const Recipe> integer_recipes();
std::span<const Recipe> float_recipes();
std::span<const Recipe> vector_recipes();
std::span<const Recipe> flow_recipes();

class Writer : public llvm::IRBuilder<llvm::NoFolder> {
 public:
  /// Each seed uses only some of the recipes and types, so that they meet each other often.
  Writer(llvm::Module& its_module, const Build& its_build, u64 seed);

  u64 below(u64 count) { return random_() % count; }
  bool one_in(u64 count) { return below(count) == 0; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  /// One of the program's own types.
  Type* any_type() { return palette_[below(palette_.size())]; }
  /// These have as many elements as `shape`.
  Type* integer_like(Type* shape);
  Type* float_like(Type* shape);

  Value* value(Type* type);
  /// Often a constant.
  Value* operand(Type* type) { return one_in(3) ? constant(type) : value(type); }
  llvm::Constant* constant(Type* type);
  static llvm::Constant* number(Type* type, u64 bits);
  /// An integer of which the compiler can tell that it fits in `bits`.
  Value* narrow(Type* type, unsigned bits, bool is_signed);
  /// Any value as one of another type, by casts that are defined for all.
  Value* coerce(Value* from, Type* type);
  Value* call(llvm::Intrinsic::ID id, Type* result, llvm::ArrayRef<Value*> arguments) {
    return CreateIntrinsic(result, id, arguments);
  }

  /// LLVM would tell globals apart with a dot, which PTX does not allow.
  [[nodiscard]] std::string new_name(const std::string& stem) const {
    return stem + std::to_string(module.size() + module.global_size());
  }
  [[nodiscard]] bool has(unsigned version) const { return !build.is_before(version); }
  [[nodiscard]] size_t size() const { return GetInsertBlock()->getParent()->getInstructionCount(); }

  llvm::Module& module;
  const Build& build;
  const Backend& backend;
  /// What may be used at the place.
  std::vector<Value*> available;
  /// Memory that is this thread's own, and has been set; 64 bytes each.
  std::vector<Value*> own_memory;
  /// A kernel's thread number.
  Value* thread = nullptr;
  /// How deep the place is in branches, where threads may have parted.
  unsigned nesting = 0;
  bool may_branch = true;

 private:
  Type* fresh_type();
  Value* leaf(Type* type);
  llvm::APInt integer_bits(unsigned width);

  std::mt19937_64 random_;
  std::vector<Type*> palette_;
  std::vector<const Recipe*> recipes_;  ///< each as often as its weight
  unsigned depth_ = 0;
  unsigned deepest_;
};

inline unsigned width_of(const Type* type) { return type->getScalarSizeInBits(); }
inline unsigned elements_of(const Type* type) {
  return type->isVectorTy() ? llvm::cast<llvm::FixedVectorType>(type)->getNumElements() : 1;
}
inline bool is_integer(const Type* type) { return type->isIntOrIntVectorTy() && width_of(type) > 1; }
inline bool is_flag(const Type* type) { return type->isIntOrIntVectorTy(1); }
inline bool is_real(const Type* type) { return type->isFPOrFPVectorTy(); }
/// Whether a Writer can make and use one.
inline bool is_plain(const Type* type) {
  return (type->isIntOrIntVectorTy() || (is_real(type) && width_of(type) <= 64)) && !type->isScalableTy();
}

/// Adds a function or a kernel of about `size` instructions.
llvm::Function* generate(llvm::Module& module, const std::string& name, const Build& build, u64 seed, size_t size);

/// Adds a changed copy of `original`. Null if it came out invalid.
llvm::Function* mutate(llvm::Function& original, const std::string& name, const Build& build, u64 seed);

}  // namespace lanewise::verify::fuzz
