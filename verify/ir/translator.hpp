// Turns IR into a script. This header has what the files of this folder share.
#pragma once

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <map>

#include "base/error.hpp"
#include "base/file.hpp"
#include "verify/backend.hpp"
#include "verify/names.hpp"
#include "verify/reference/floats.hpp"
#include "verify/reference/integers.hpp"
#include "verify/reference/memory.hpp"
#include "verify/subject.hpp"

namespace lanewise::verify {

std::unique_ptr<Subject> make_subject(const llvm::Function& function, const Build& build);

/// What attributes or metadata promise of a value.
struct ValuePromises {
  std::vector<llvm::ConstantRange> ranges;
  llvm::FPClassTest ruled_out = llvm::fcNone;
  u64 alignment = 1;
  u64 dereferenceable = 0;
  u64 dereferenceable_or_null = 0;
  bool is_not_null = false;
  bool is_defined = false;

  static ValuePromises of(llvm::AttributeSet attributes, const llvm::DataLayout& layout);
  static ValuePromises of(const llvm::Instruction& instruction, const Build& build);
  /// For one of its scalars.
  [[nodiscard]] Fit fit(const ScalarType& type) const;
};

/// All that an AccessPromises is made from.
struct AccessMetadata {
  const llvm::MDNode* type = nullptr;
  const llvm::MDNode* scopes = nullptr;
  const llvm::MDNode* noalias = nullptr;
  const llvm::MDNode* spaces = nullptr;
  bool is_invariant = false;
  bool is_in_invariant_group = false;

  friend auto operator<=>(const AccessMetadata&, const AccessMetadata&) = default;
};

/// What all the functions of a script share: types, constants and global variables.
class Globals {
 public:
  Globals(const llvm::Function& its_entry, const Build& its_build, Subject& its_subject)
      : entry(its_entry),
        build(its_build),
        backend(build.backend()),
        subject(its_subject),
        script(subject.script),
        layout(entry.getDataLayout()) {
    entry.getContext().getMDKindNames(metadata_names);
  }

  const llvm::Function& entry;
  const Build& build;
  const Backend& backend;
  Subject& subject;
  Script& script;
  const llvm::DataLayout& layout;
  /// In the order of their procedures; those at the end may have yet to be translated.
  std::vector<const llvm::Function*> functions;
  llvm::SmallVector<llvm::StringRef, 64> metadata_names;

  /// Keeps the subject from being convicted. The first reason is the one given.
  void leave_undecided(std::string reason) {
    if (subject.why_undecided.empty()) subject.why_undecided = std::move(reason);
  }

  /// Of a scalar, or of a vector's elements.
  [[nodiscard]] ScalarType scalar_type_of(const llvm::Type* type) const;
  [[nodiscard]] std::vector<Field> fields_of(llvm::Type* type) const;

  Place constant(Scalar value);
  Places constants(const llvm::Constant& value);
  u32 object_of(const llvm::GlobalValue& global);
  u32 add_object(Object object);

  [[nodiscard]] llvm::DenormalMode denormal_mode(const llvm::Function& function, bool single) const;
  /// A fast-math attribute, or llc's flag for it.
  [[nodiscard]] bool is_on(const llvm::Function& function, const std::string& name) const;
  [[nodiscard]] ValuePromises promises_of(const llvm::Argument& argument) const;

  /// Null if it promises nothing.
  const AccessPromises* access_promises(const llvm::Instruction& instruction);
  const AccessPromises* access_promises(const AccessMetadata& metadata);
  u32 number_of(const llvm::MDNode* node) { return nodes_.try_emplace(node, nodes_.size()).first->second; }
  /// Sorted.
  std::vector<u32> scopes_in(const llvm::MDNode& list);
  /// A call is defined only if its number is its callee's.
  u32 signature_of(const llvm::Function& function);
  u32 signature_of(const llvm::CallInst& call);

 private:
  void add_fields(llvm::Type* type, u64 offset, std::vector<Field>& fields) const;
  void add_scalars(const llvm::Constant& value, std::vector<Scalar>& scalars);
  Scalar scalar_of(const llvm::Constant& value);
  void initialise(u32 object, const llvm::Constant& value, u64 offset);
  u32 add_variable(const llvm::GlobalVariable& variable);

  llvm::DenseMap<const llvm::GlobalValue*, u32> objects_;
  llvm::DenseMap<const llvm::MDNode*, u32> nodes_;
  std::map<AccessMetadata, const AccessPromises*> access_promises_;
  std::map<std::string, u32> signatures_;
};

class Translator {
 public:
  Translator(Globals& its_globals, const llvm::Function& function, Procedure& procedure)
      : globals(its_globals), function_(function), procedure_(procedure) {}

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
  /// `access` has all but the type and offset of each scalar's node.
  Places load(Node access, llvm::Type* type, const ValuePromises& promises = {});
  /// A memcpy with !tbaa.struct.
  void copy_fields(const Node& whole, const llvm::CallInst& call, const llvm::MDNode& fields);

  void assume(const llvm::CallInst& call);
  /// Applies the nnan, ninf and nsz of a select, phi or call to a value of that type.
  Places with_flags(Places value, llvm::Type* type, const llvm::Instruction& instruction);
  void tell_checker(std::function<void(PromiseChecker&)> action);
  /// A copy of the pointer that stays under these promises.
  Place derived(Place pointer, const PointerPromises& promises);
  /// One of those that an attribute "amdgpu-no-INPUT" gives up.
  void use_input(std::string_view input);

  /// For an instruction whose first operand has the source type.
  [[nodiscard]] FloatSetting setting_of(const llvm::Instruction& instruction, const llvm::Type* result = nullptr) const;

 private:
  struct PassedPointer {
    Place* place;
    PointerPromises promises;
  };

  Places translate(const llvm::Instruction& instruction);
  Places cast(const llvm::CastInst& cast);
  Places offset(const llvm::GetElementPtrInst& instruction);
  Places element(const llvm::Instruction& instruction);
  Places stored_value(const llvm::StoreInst& store);
  void store(const llvm::StoreInst& store);
  Places update(const llvm::AtomicRMWInst& atomic);
  Places exchange(const llvm::AtomicCmpXchgInst& atomic);
  Places call(const llvm::CallInst& call);
  Places call_intrinsic(const llvm::CallInst& call, std::vector<Places> operands);
  Places call_function(const llvm::CallInst& call, std::vector<Places> operands);
  Places allocate(const llvm::AllocaInst& allocation);
  void give_back(const llvm::Instruction& ret);
  void branch(const llvm::Instruction& terminator);
  void take_arguments();
  /// Makes poison of what breaks the promises, or discards the run.
  Places promised(Places value, llvm::Type* type, const ValuePromises& promises);
  void demand_returned(const Places& result, const Places& argument);
  void demand_callee(Place callee, const llvm::MDNode& callees);
  [[nodiscard]] llvm::FastMathFlags flags_of(const llvm::Instruction& instruction) const;

  /// These give the pointers their promises. If they give true, leave() must follow.
  bool enter_function();
  bool enter_call(const llvm::CallInst& call, std::span<Places> operands);
  bool enter(const CallPromises& promises, std::span<const PassedPointer> pointers, bool is_needed);
  void add_pointers(std::vector<PassedPointer>& pointers, Places& value, llvm::Type* type,
                    llvm::AttributeSet attributes) const;
  Places leave(Places result, llvm::Type* type);

  const llvm::Function& function_;
  Procedure& procedure_;
  bool has_entered_ = false;
  llvm::DenseMap<const llvm::Value*, Places> places_;
  llvm::DenseMap<const llvm::PHINode*, Places> phis_;
  std::vector<std::pair<size_t, const llvm::Instruction*>> branches_;
};

/// These look for attributes and metadata that are not modelled.
void note_unmodelled(Globals& globals, std::string_view kind, llvm::StringRef name);
void audit(Globals& globals, const llvm::Function& function);
void audit(Globals& globals, const llvm::GlobalVariable& variable);

bool computes_floats(const llvm::Function& function);

SyncScope scope_of(const llvm::Instruction& instruction);

/// Of !range and its like.
std::vector<llvm::ConstantRange> ranges_in(const llvm::MDNode& metadata);
/// The operand if it is in one of the ranges, and poison if it may not be.
Rule range_rule(std::vector<llvm::ConstantRange> ranges);
/// The first operand, or poison if the second is.
Rule spoiled_by_rule();

}  // namespace lanewise::verify
