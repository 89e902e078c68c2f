#include "config/declared_types.hpp"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/SourceMgr.h>

#include "base/file.hpp"

namespace lanewise::config {
namespace {

namespace dwarf = llvm::dwarf;

/// One step of a type's description, which DWARF and IR metadata both chain in the same way.
template <class Node>
struct TypeStep {
  dwarf::Tag tag;
  std::string_view name;
  Node base;
};

TypeStep<llvm::DWARFDie> step_of(const llvm::DWARFDie& die) {
  return {die.getTag(), dwarf::toStringRef(die.find(dwarf::DW_AT_name)),
          die.getAttributeValueAsReferencedDie(dwarf::DW_AT_type)};
}

TypeStep<const llvm::DIType*> step_of(const llvm::DIType* type) {
  const llvm::DIType* base = nullptr;
  if (const auto* derived = llvm::dyn_cast<llvm::DIDerivedType>(type)) base = derived->getBaseType();
  if (const auto* composite = llvm::dyn_cast<llvm::DICompositeType>(type)) base = composite->getBaseType();
  return {type->getTag(), type->getName(), base};
}

/// Qualifiers, typedefs, enums, arrays and vectors all stand for the type under them.
template <class Node>
std::string spelling_of(Node type) {
  constexpr unsigned kDeepest = 64;
  std::string stars;
  for (unsigned depth = 0; type && depth < kDeepest; ++depth) {
    const auto [tag, name, base] = step_of(type);
    if (tag == dwarf::DW_TAG_pointer_type || tag == dwarf::DW_TAG_reference_type) {
      stars += '*';
    } else if (!base) {
      return std::string(name.empty() ? "struct" : name) + stars;
    }
    type = base;
  }
  return "void" + stars;
}

std::string spelling_in_ir(const llvm::Argument& argument) {
  llvm::Type* const type = argument.getType()->getScalarType();
  if (type->isIntegerTy(1)) return "bool";
  std::string text;
  if (type->isIntegerTy() || type->isFloatingPointTy()) llvm::raw_string_ostream(text) << *type;
  return text;
}

std::vector<std::string> parameters_of(const llvm::Function& kernel) {
  std::vector<std::string> spellings;
  if (const llvm::DISubprogram* source = kernel.getSubprogram(); source != nullptr && source->getType() != nullptr) {
    // The result comes first. Line tables alone have an empty list.
    const auto types = source->getType()->getTypeArray();
    for (unsigned index = 1; index < types.size(); ++index)
      spellings.push_back(spelling_of<const llvm::DIType*>(types[index]));
  }
  if (spellings.size() == kernel.arg_size()) return spellings;
  spellings.clear();
  const llvm::MDNode* const opencl = kernel.getMetadata("kernel_arg_base_type");
  for (const llvm::Argument& argument : kernel.args()) {
    const auto* const name = opencl != nullptr && opencl->getNumOperands() == kernel.arg_size()
                                 ? llvm::dyn_cast_or_null<llvm::MDString>(opencl->getOperand(argument.getArgNo()))
                                 : nullptr;
    spellings.push_back(name != nullptr ? name->getString().str() : spelling_in_ir(argument));
  }
  return spellings;
}

}  // namespace

std::vector<std::string> mangled_parameters(const std::string& symbol) {
  // The demangler recurses, and no real name is this long.
  constexpr size_t kLongestSymbol = 1 << 14;
  llvm::ItaniumPartialDemangler demangler;
  if (!symbol.starts_with("_Z") || symbol.size() > kLongestSymbol || demangler.partialDemangle(symbol.c_str()))
    return {};
  const std::unique_ptr<char, decltype(&std::free)> list(demangler.getFunctionParameters(nullptr, nullptr), std::free);
  std::vector<std::string> spellings;
  int depth = 0;
  for (const char letter : std::string_view(list ? list.get() : "")) {
    if (letter == ')' || letter == '>' || letter == '}') --depth;
    if (depth == 0 ? letter == '(' : depth == 1 && letter == ',') {
      spellings.emplace_back();
    } else if (depth > 0 && (letter != ' ' || !spellings.back().empty())) {
      spellings.back() += letter;
    }
    if (letter == '(' || letter == '<' || letter == '{') ++depth;
  }
  return spellings;
}

Spellings parameters_in_dwarf(std::span<const u8> file) {
  // Damaged debug information only costs the types.
  const auto ignore = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
  const auto object =
      llvm::expectedToOptional(llvm::object::ObjectFile::createELFObjectFile({llvm::StringRef(as_text(file)), ""}));
  if (!object) return {};
  const auto context = llvm::DWARFContext::create(**object, llvm::DWARFContext::ProcessDebugRelocations::Process,
                                                  nullptr, "", ignore, ignore);
  Spellings spellings;
  for (const auto& unit : context->compile_units()) {
    for (const llvm::DWARFDebugInfoEntry& entry : unit->dies()) {
      const llvm::DWARFDie function(unit.get(), &entry);
      const char* const symbol = function.isSubprogramDIE() ? function.getName(llvm::DINameKind::LinkageName) : nullptr;
      if (symbol == nullptr) continue;
      std::vector<std::string> parameters;
      for (const llvm::DWARFDie& child : function.children()) {
        if (child.getTag() != dwarf::DW_TAG_formal_parameter) continue;
        const auto type = child.findRecursively(dwarf::DW_AT_type);
        parameters.push_back(type ? spelling_of(child.getAttributeValueAsReferencedDie(*type)) : "");
      }
      if (!parameters.empty()) spellings.try_emplace(symbol, std::move(parameters));
    }
  }
  return spellings;
}

IrFacts facts_in_ir(const std::string& ir) {
  llvm::LLVMContext context;
  context.setDiagnosticHandlerCallBack([](const llvm::DiagnosticInfo*, void*) {});
  llvm::SMDiagnostic error;
  const std::unique_ptr<llvm::Module> module = llvm::parseIR({ir, ""}, error, context);
  if (!module) return {};
  IrFacts facts;
  for (const llvm::Function& function : *module) {
    if (function.isDeclaration()) continue;
    if (function.hasKernelCallingConv()) facts.parameters[function.getName().str()] = parameters_of(function);
    if (const llvm::StringRef processor = function.getFnAttribute("target-cpu").getValueAsString(); !processor.empty())
      facts.processors.try_emplace(processor.str(), function.getName());
  }
  return facts;
}

}  // namespace lanewise::config
