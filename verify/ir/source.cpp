#include "verify/ir/source.hpp"

#include "base/file.hpp"
#include "base/text.hpp"
#include "verify/ir/entities.hpp"
#include "verify/ir/modules.hpp"
#include "verify/ir/translator.hpp"

namespace lanewise::verify {

IrFile read_ir_file(const std::string& name) {
  constexpr u64 kLargestFile = u64{1} << 30;
  std::string bytes = read_file(name == "-" ? "/dev/stdin" : name, kLargestFile);
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    throw bad_input("{} is saved as UTF-16; save it as UTF-8", name);
  bytes.erase(0, bytes.size() - without_byte_order_mark(bytes).size());
  return {name, std::make_shared<const std::string>(std::move(bytes))};
}

std::string_view IrFile::text() const { return is_bitcode(*bytes) ? std::string_view() : *bytes; }

Source::Source(IrFile file, const std::string& triple)
    : file_(std::move(file)),
      context_(std::make_unique<llvm::LLVMContext>()),
      module_(parse_module(*file_.bytes, file_.name, triple, *context_)) {}

Source::~Source() = default;

std::string Source::triple() const { return module_->getTargetTriple().str(); }

std::string Source::processor() const {
  const std::scoped_lock lock(mutex_);
  for (const llvm::Function& function : *module_) {
    if (function.hasFnAttribute("target-cpu")) return function.getFnAttribute("target-cpu").getValueAsString().str();
  }
  return "";
}

bool Source::has_shaders() const {
  namespace cc = llvm::CallingConv;
  const std::scoped_lock lock(mutex_);
  return llvm::any_of(*module_, [](const llvm::Function& function) {
    return llvm::is_contained<unsigned>(
        {cc::AMDGPU_VS, cc::AMDGPU_GS, cc::AMDGPU_PS, cc::AMDGPU_CS, cc::AMDGPU_HS, cc::AMDGPU_LS, cc::AMDGPU_ES,
         cc::AMDGPU_Gfx, cc::AMDGPU_CS_Chain, cc::AMDGPU_CS_ChainPreserve},
        function.getCallingConv());
  });
}

std::vector<std::string> Source::functions() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names;
  for (const llvm::Function& function : *module_) {
    if (!function.isDeclarationForLinker() && function.hasName()) names.push_back(function.getName().str());
  }
  return names;
}

std::string Source::extract(std::span<const std::string> functions) const {
  {
    const std::scoped_lock lock(mutex_);
    if (!entities_ && text().empty()) llvm::raw_string_ostream(printed_) << *module_;
    if (!entities_) entities_ = std::make_unique<Entities>(text().empty() ? printed_ : bytes());
  }
  return entities_->extract(functions);
}

std::unique_ptr<Subject> Source::translate(const std::string& function, const Build& build) const {
  const std::scoped_lock lock(mutex_);
  return make_subject(*module_->getFunction(function), build);
}

}  // namespace lanewise::verify
