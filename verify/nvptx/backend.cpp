#include "verify/nvptx/backend.hpp"

#include "toolchain/toolchain.hpp"
#include "verify/ir/translator.hpp"
#include "verify/nvptx/harnesses.hpp"

namespace lanewise::verify {
namespace {

/// The parser turns the annotations that it knows into attributes, so what is left is unknown.
void audit_annotations(Globals& globals, const llvm::GlobalObject& object) {
  const llvm::NamedMDNode* const annotations = object.getParent()->getNamedMetadata("nvvm.annotations");
  if (annotations == nullptr) return;
  for (const llvm::MDNode* const note : annotations->operands()) {
    if (note->getNumOperands() < 2 ||
        llvm::mdconst::dyn_extract_or_null<llvm::GlobalValue>(note->getOperand(0)) != &object)
      continue;
    if (const auto* const key = llvm::dyn_cast_or_null<llvm::MDString>(note->getOperand(1)))
      note_unmodelled(globals, "nvvm.annotations entry", key->getString());
  }
}

}  // namespace

NvptxBackend::NvptxBackend()
    : Backend({.vendor = Vendor::Nvidia,
               .name = "NVPTX",
               .architecture = "nvptx64",
               .default_gpu = toolchain::kDefaultPtxTarget,
               .needs_gpu = false,
               .emits_objects = false,
               .has_global_isel = false,
               .specifies_nan_bits = false,
               .constant_memory = ConstantMemory::Apart,
               .alloca_space = AddressSpace::Generic,
               .first_llvm_with_kernels = 21,
               .has_inreg = false,
               .selects_exponent_intrinsics = false}) {}

void NvptxBackend::set_up_entry(Globals& globals) const { globals.script.wave_size = 32; }

void NvptxBackend::audit(Globals& globals, const llvm::Function& function) const {
  audit_annotations(globals, function);
}

void NvptxBackend::audit(Globals& globals, const llvm::GlobalVariable& variable) const {
  audit_annotations(globals, variable);
}

/// cvta needs no input.
void NvptxBackend::cast_to_generic(Translator& /*translator*/, AddressSpace /*from*/) const {}

bool NvptxBackend::can_pass_pointer(const Subject& /*subject*/, AddressSpace space, bool /*is_uniform*/) const {
  return space == AddressSpace::Generic || space == AddressSpace::Global;
}

std::unique_ptr<Harness> NvptxBackend::make_harness(LoadedCode& code, Subject& subject) const {
  return subject.is_kernel() ? make_nvptx_kernel_harness(code, subject) : make_nvptx_function_harness(code, subject);
}

}  // namespace lanewise::verify
