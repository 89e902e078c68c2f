// Turns IR into a script. This header has what the files of this folder share.
#pragma once

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "base/error.hpp"
#include "base/file.hpp"
#include "decoder/amdgpu/target.hpp"
#include "verify/build.hpp"
#include "verify/reference/floats.hpp"
#include "verify/reference/integers.hpp"
#include "verify/reference/memory.hpp"
#include "verify/subject.hpp"

namespace lanewise::verify {

std::unique_ptr<Subject> make_subject(const llvm::Function& function, const Build& build);

/// What all the functions of a script share: types, constants and global variables.
class Globals {
 public:
  Globals(const llvm::Function& its_entry, const Build& its_build, Subject& its_subject)
      : entry(its_entry),
        build(its_build),
        subject(its_subject),
        script(subject.script),
        layout(entry.getDataLayout()) {}

  const llvm::Function& entry;
  const Build& build;
  Subject& subject;
  Script& script;
  const llvm::DataLayout& layout;
  /// In the order of their routines; those at the end may have yet to be translated.
  std::vector<const llvm::Function*> functions;

  /// Of a scalar, or of a vector's elements.
  [[nodiscard]] Leaf leaf_of(const llvm::Type* type) const;
  [[nodiscard]] std::vector<Field> fields_of(llvm::Type* type) const;

  Place constant(Scalar value);
  Places constants(const llvm::Constant& value);
  u32 object_of(const llvm::GlobalValue& global);
  u32 add_object(Object object);

  [[nodiscard]] llvm::DenormalMode denormal_mode(const llvm::Function& function, bool single) const;

 private:
  void add_fields(llvm::Type* type, u64 offset, std::vector<Field>& fields) const;
  void add_scalars(const llvm::Constant& value, std::vector<Scalar>& scalars);
  Scalar scalar_of(const llvm::Constant& value);
  void initialise(u32 object, const llvm::Constant& value, u64 offset);
  u32 add_variable(const llvm::GlobalVariable& variable);

  llvm::DenseMap<const llvm::GlobalValue*, u32> objects_;
};

class Translator {
 public:
  Translator(Globals& its_globals, const llvm::Function& function, Routine& routine)
      : globals(its_globals), function_(function), routine_(routine) {}

  void translate();

  Globals& globals;

  Places places(const llvm::Value* value);
  Place number(unsigned width, u64 value) { return globals.constant(Scalar::known(width, value)); }
  /// Gives the node a register for its result.
  Place add(Node node);
  /// Applies a rule element by element. An operand with one element serves for all.
  Places each(Rule rule, std::span<const Places> operands);
  Places each(Rule rule, std::initializer_list<Places> operands) { return each(std::move(rule), std::span(operands)); }
  Place one(Rule rule, Places operands);
  /// The same bits as `count` scalars of another width.
  Places regroup(const Places& from, unsigned from_bits, unsigned count, unsigned bits);
  Places load(Place pointer, llvm::Type* type, u64 alignment, bool is_atomic = false);

  /// For an instruction whose first operand has the source type.
  [[nodiscard]] FloatSetting setting_of(const llvm::Instruction& instruction, const llvm::Type* result = nullptr) const;

 private:
  Places translate(const llvm::Instruction& instruction);
  Places cast(const llvm::CastInst& cast);
  Places offset(const llvm::GetElementPtrInst& instruction);
  Places element(const llvm::Instruction& instruction);
  void store(const llvm::StoreInst& store);
  Places update(const llvm::AtomicRMWInst& atomic);
  Places exchange(const llvm::AtomicCmpXchgInst& atomic);
  Places call(const llvm::CallInst& call);
  void branch(const llvm::Instruction& terminator);
  void take_arguments();
  /// Makes poison of what breaks the attributes' promises.
  Places promised(Places value, llvm::Type* type, llvm::AttributeSet attributes);
  Places promised_by_metadata(Places value, const llvm::Instruction& instruction);
  Places with_flags(Places value, const llvm::Instruction& instruction);

  const llvm::Function& function_;
  Routine& routine_;
  llvm::DenseMap<const llvm::Value*, Places> places_;
  llvm::DenseMap<const llvm::PHINode*, Places> phis_;
  std::vector<std::pair<size_t, const llvm::Instruction*>> branches_;
};

/// A call of an intrinsic. `name` has no "llvm." and no types.
struct Intrinsic {
  Translator& translator;
  const llvm::CallInst& call;
  std::string_view name;
  std::vector<Places> operands;  ///< without the metadata

  [[nodiscard]] Subject& subject() const { return translator.globals.subject; }
  [[nodiscard]] Leaf result() const {
    return translator.globals.leaf_of(call.getType()->isStructTy() ? call.getType()->getStructElementType(0)
                                                                   : call.getType());
  }
  [[nodiscard]] Leaf type_of(unsigned operand) const {
    return translator.globals.leaf_of(call.getArgOperand(operand)->getType());
  }
  [[nodiscard]] u64 immediate(unsigned operand) const;
  [[nodiscard]] Places each(Rule rule) const { return translator.each(std::move(rule), operands); }
  /// A number that depends on where the thread is.
  [[nodiscard]] Places position(std::function<u32(const Position&)> read) const;
  /// One of the sizes or indices of a thread, on the axis that ends the name.
  [[nodiscard]] Places axis(sim::Dim3 Position::* which) const;
  [[nodiscard]] Places across_lanes(WaveRule rule, Places inputs) const;
  [[nodiscard]] Places barrier(bool fences) const;
};

/// These give nothing for an intrinsic that they do not model.
std::optional<Places> translate_generic(Intrinsic& intrinsic);
std::optional<Places> translate_amdgcn(Intrinsic& intrinsic);
std::optional<Places> translate_amdgcn_lanes(Intrinsic& intrinsic);
std::optional<Places> translate_nvvm(Intrinsic& intrinsic);

/// The bits of the lanes whose first operand is true.
WaveRule ballot_rule(unsigned width);
/// Folds the lanes' first operands, starting from the first or from 0.
WaveRule reduction_rule(Rule rule, bool from_zero = false);
/// add, sub, mul, and, or, xor, or an integer intrinsic.
std::optional<Rule> integer_rule_named(std::string_view name, unsigned width);

}  // namespace lanewise::verify
