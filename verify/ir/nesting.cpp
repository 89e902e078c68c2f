#include "verify/ir/nesting.hpp"

#include <llvm/Bitcode/LLVMBitCodes.h>
#include <llvm/Bitstream/BitstreamReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>
#include <pthread.h>

#include <future>

#include "base/error.hpp"
#include "verify/ir/modules.hpp"
#include "verify/ir/tokens.hpp"

namespace lanewise::verify {
namespace {

constexpr unsigned kDeepest = 256;
/// Debug information links the types of a large C++ program in long chains.
constexpr unsigned kDeepestMetadata = 10'000;

/// The height of each node is found once. An edge that closes a cycle counts for nothing, as in LLVM's own walks.
class Heights {
 public:
  explicit Heights(const std::string& name) : name_(name) {}

  void add(const llvm::Module& module) {
    for (const llvm::GlobalValue& global : module.global_values()) {
      add(&global);
      add(global.getValueType());
      for (const llvm::Value* const operand : global.operand_values()) add(operand);
    }
    for (const llvm::GlobalObject& object : module.global_objects()) add_attachments(object);
    for (const llvm::NamedMDNode& list : module.named_metadata()) {
      for (const llvm::MDNode* const node : list.operands()) add(node);
    }
    for (const llvm::Function& function : module) {
      add(function.getAttributes());
      for (const llvm::Instruction& instruction : llvm::instructions(function)) add(instruction);
    }
  }

 private:
  void add(const llvm::Instruction& instruction) {
    add(instruction.getType());
    for (const llvm::Value* const operand : instruction.operand_values()) add(operand);
    add_attachments(instruction);
    if (const auto* const alloca = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) add(alloca->getAllocatedType());
    if (const auto* const gep = llvm::dyn_cast<llvm::GEPOperator>(&instruction)) add(gep->getSourceElementType());
    if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction)) add(call->getAttributes());
    for (const llvm::DbgVariableRecord& record : llvm::filterDbgVars(instruction.getDbgRecordRange())) {
      add(record.getRawVariable());
      add(record.getRawLocation());
      add(record.getDebugLoc().getAsMDNode());
    }
  }

  void add(const llvm::AttributeList& attributes) {
    for (const llvm::AttributeSet& set : attributes) {
      for (const llvm::Attribute& attribute : set) {
        if (attribute.isTypeAttribute()) add(attribute.getValueAsType());
      }
    }
  }

  void add_attachments(const auto& owner) {
    llvm::SmallVector<std::pair<unsigned, llvm::MDNode*>> attachments;
    owner.getAllMetadata(attachments);
    for (const auto& [kind, node] : attachments) add(node);
  }

  unsigned add(const llvm::Type* type, unsigned depth = 0) {
    return height(type, depth, kDeepest, "types", [&] { return tallest(type->subtypes(), depth); });
  }

  unsigned add(const llvm::Value* value, unsigned depth = 0) {
    if (const auto* const wrapper = llvm::dyn_cast_or_null<llvm::MetadataAsValue>(value)) add(wrapper->getMetadata());
    const auto* const constant = llvm::dyn_cast_or_null<llvm::Constant>(value);
    return height(constant, depth, kDeepest, "constants", [&] {
      add(constant->getType());
      if (const auto* const gep = llvm::dyn_cast<llvm::GEPOperator>(constant)) add(gep->getSourceElementType());
      return llvm::isa<llvm::GlobalObject>(constant) ? 0 : tallest(constant->operand_values(), depth);
    });
  }

  unsigned add(const llvm::Metadata* metadata, unsigned depth = 0) {
    if (const auto* const wrapper = llvm::dyn_cast_or_null<llvm::ConstantAsMetadata>(metadata))
      add(wrapper->getValue());
    const auto* const node = llvm::dyn_cast_or_null<llvm::MDNode>(metadata);
    return height(node, depth, kDeepestMetadata, "metadata nodes", [&] { return tallest(node->operands(), depth); });
  }

  unsigned tallest(const auto& children, unsigned depth) {
    unsigned most = 0;
    for (const auto& child : children) most = std::max(most, add(child, depth + 1));
    return most;
  }

  unsigned height(const void* node, unsigned depth, unsigned limit, std::string_view kind, const auto& below) {
    if (node == nullptr) return 0;
    const auto [known, is_new] = heights_.try_emplace(node, 0);
    if (depth + known->second > limit) throw bad_input("{}: {} are nested more than {} deep", name_, kind, limit);
    if (!is_new) return known->second;
    const unsigned found = 1 + below();
    return heights_[node] = found;
  }

  const std::string& name_;
  llvm::DenseMap<const void*, unsigned> heights_;
};

/// Follows the named types too, since the parser takes time in the square of a chain of them.
void check_text(const std::string& text, const std::string& name) {
  namespace token = llvm::lltok;
  llvm::StringMap<unsigned> type_heights;
  std::string last_name;
  unsigned* defined_height = nullptr;
  // Two keywords nest with no bracket.
  unsigned prefixes = 0;
  for (Tokens tokens(text); tokens.next();) {
    const token::Kind kind = tokens.lexer.getKind();
    prefixes = kind == token::kw_no_cfi || kind == token::kw_dso_local_equivalent ? prefixes + 1 : 0;
    unsigned depth = tokens.depth + prefixes;
    if (kind == token::LocalVar || kind == token::LocalVarID) {
      last_name = kind == token::LocalVar ? tokens.lexer.getStrVal() : std::to_string(tokens.lexer.getUIntVal());
      if (defined_height != nullptr) depth += type_heights.lookup(last_name);
    }
    if (tokens.depth == 0) defined_height = kind == token::kw_type ? &type_heights[last_name] : nullptr;
    if (defined_height != nullptr) *defined_height = std::max(*defined_height, depth);
    if (depth > kDeepest) throw bad_input("{}:{}: the IR is nested more than {} deep", name, tokens.line(), kDeepest);
  }
}

/// Goes into the next block with that id, past all else. Damage is left for LLVM's reader to report.
bool enter_block(llvm::BitstreamCursor& cursor, unsigned id) {
  while (const auto entry = llvm::expectedToOptional(cursor.advance())) {
    if (entry->Kind == llvm::BitstreamEntry::Record) {
      if (!llvm::expectedToOptional(cursor.skipRecord(entry->ID))) return false;
    } else if (entry->Kind != llvm::BitstreamEntry::SubBlock) {
      return false;
    } else if (entry->ID == id) {
      return !errorToBool(cursor.EnterSubBlock(id));
    } else if (errorToBool(cursor.SkipBlock())) {
      return false;
    }
  }
  return false;
}

/// For the same reason, from the table of types, in which each comes after those that it is made of.
void check_bitcode(const std::string& bytes, const std::string& name) {
  namespace code = llvm::bitc;
  llvm::BitstreamCursor cursor(llvm::StringRef(bytes).drop_front(sizeof(u32)));
  if (!enter_block(cursor, code::MODULE_BLOCK_ID) || !enter_block(cursor, code::TYPE_BLOCK_ID_NEW)) return;
  std::vector<unsigned> heights;
  while (const auto entry = llvm::expectedToOptional(cursor.advance())) {
    llvm::SmallVector<u64> fields;
    const std::optional<unsigned> kind = entry->Kind == llvm::BitstreamEntry::Record
                                             ? llvm::expectedToOptional(cursor.readRecord(entry->ID, fields))
                                             : std::nullopt;
    if (!kind) return;
    if (kind == code::TYPE_CODE_NUMENTRY || kind == code::TYPE_CODE_STRUCT_NAME) continue;
    unsigned height = 0;
    const bool is_aggregate =
        kind == code::TYPE_CODE_ARRAY || kind == code::TYPE_CODE_STRUCT_ANON || kind == code::TYPE_CODE_STRUCT_NAMED;
    // The first field is the length, or whether it is packed.
    for (size_t index = 1; is_aggregate && index < fields.size(); ++index)
      height = std::max(height, fields[index] < heights.size() ? heights[fields[index]] + 1 : 0);
    if (height > kDeepest) throw bad_input("{}: types are nested more than {} deep", name, kDeepest);
    heights.push_back(height);
  }
}

}  // namespace

void check_nesting_before_parsing(const std::string& bytes, const std::string& name) {
  if (is_bitcode(bytes)) {
    check_bitcode(bytes, name);
  } else {
    check_text(bytes, name);
  }
}

void check_nesting(const llvm::Module& module, const std::string& name) { Heights(name).add(module); }

void with_stack_for(size_t file_bytes, const std::function<void()>& action) {
  // A link of a chain takes a few bytes of bitcode, and LLVM a few hundred bytes of stack to follow it.
  constexpr size_t kStackForEachByte = 128;
  constexpr size_t kLeastStack = size_t{16} << 20;
  constexpr size_t kMostStack = size_t{2} << 30;
  std::packaged_task<void()> task(action);
  const auto run = [](void* argument) -> void* {
    (*static_cast<std::packaged_task<void()>*>(argument))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::clamp(kStackForEachByte * file_bytes, kLeastStack, kMostStack));
  pthread_t thread{};
  const int failure = pthread_create(&thread, &attributes, run, &task);
  pthread_attr_destroy(&attributes);
  if (failure != 0) throw std::bad_alloc();
  pthread_join(thread, nullptr);
  task.get_future().get();
}

}  // namespace lanewise::verify
