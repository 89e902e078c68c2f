// What a function's arguments, convention and attributes ask of its caller.
#include "verify/ir/translator.hpp"

namespace lanewise::verify {
namespace {

using Convention = Subject::Convention;
using llvm::Attribute;

constexpr u64 kBufferBytes = 64 << 10;
constexpr u64 kThreadBufferBytes = 8 << 10;
constexpr u64 kSharedBufferBytes = 4 << 10;
/// For a thread's part of LDS or scratch.
constexpr u64 kSmallBufferBytes = 128;
constexpr size_t kMostObjects = 64;

Convention convention_of(const llvm::Function& function) {
  namespace cc = llvm::CallingConv;
  switch (function.getCallingConv()) {
    case cc::C:
    case cc::Fast:
    case cc::Cold:
    case cc::PTX_Device: return Convention::Function;
    case cc::AMDGPU_Gfx: return Convention::Graphics;
    case cc::AMDGPU_CS:
    case cc::AMDGPU_VS:
    case cc::AMDGPU_GS: return Convention::Shader;
    case cc::AMDGPU_PS: return Convention::PixelShader;
    case cc::AMDGPU_KERNEL:
    case cc::PTX_Kernel: return Convention::Kernel;
    default: throw unsupported("calling convention {} is not modelled", function.getCallingConv());
  }
}

std::string attribute(const llvm::Function& function, std::string_view name) {
  return function.getFnAttribute(name).getValueAsString().str();
}

std::optional<sim::Dim3> sizes_in(llvm::StringRef list) {
  if (list.empty()) return std::nullopt;
  sim::Dim3 sizes{1, 1, 1};
  for (u32& size : sizes) {
    const auto [first, rest] = list.split(',');
    first.trim().getAsInteger(0, size);
    list = rest;
  }
  return sizes;
}

void read_block_limits(const llvm::Function& function, Subject& subject) {
  if (const auto range = sizes_in(attribute(function, "amdgpu-flat-work-group-size"));
      range && (*range)[0] <= (*range)[1]) {
    subject.least_threads = std::max((*range)[0], 1U);
    subject.most_threads = std::max((*range)[1], 1U);
  }
  if (const auto most = sizes_in(attribute(function, "nvvm.maxntid"))) subject.most_threads = std::max((*most)[0], 1U);
  subject.required_block = sizes_in(attribute(function, "nvvm.reqntid"));
  if (const llvm::MDNode* const sizes = function.getMetadata("reqd_work_group_size");
      sizes != nullptr && sizes->getNumOperands() == 3) {
    for (auto [size, operand] : llvm::zip(subject.required_block.emplace(), sizes->operands())) {
      const auto* const value = llvm::mdconst::dyn_extract<llvm::ConstantInt>(operand);
      size = value == nullptr ? 0 : static_cast<u32>(value->getLimitedValue(2048));
    }
  }
  const u64 required = sim::volume(subject.required_block.value_or(sim::Dim3{subject.least_threads, 1, 1}));
  if (required == 0 || required > 1024) throw unsupported("no GPU has a workgroup of the size that it asks for");
}

void read_amd_modes(const Globals& globals) {
  const llvm::Function& function = globals.entry;
  Subject& subject = globals.subject;
  const std::string features = globals.build.features() + "," + attribute(function, "target-features");
  const bool gfx9 = amdgpu::find_target(globals.build.processor).is_gfx9();
  const bool wave64 = features.find("+wavefrontsize64") != std::string::npos;
  if (features.find("+wavefrontsize32") != std::string::npos && (wave64 || gfx9))
    throw unsupported("it asks for two wave sizes");
  if (features.find("+architected-") != std::string::npos && gfx9)
    throw unsupported("it asks for a feature that this GPU lacks");
  subject.script.wave_size = gfx9 || wave64 ? 64 : 32;
  for (const bool single : {true, false}) {
    const llvm::DenormalMode mode = globals.denormal_mode(function, single);
    subject.mode |= ((mode.Input != llvm::DenormalMode::PreserveSign ? 1U : 0U) |
                     (mode.Output != llvm::DenormalMode::PreserveSign ? 2U : 0U))
                    << (single ? 4 : 6);
  }
  const auto is_on = [&](std::string_view name, bool usually) {
    return function.hasFnAttribute(name) ? attribute(function, name) == "true" : usually;
  };
  subject.mode |=
      (is_on("amdgpu-dx10-clamp", true) ? 0x100U : 0U) | (is_on("amdgpu-ieee", !subject.is_shader()) ? 0x200U : 0U);
}

Formal formal_of(const Globals& globals, llvm::Type* type, llvm::AttributeSet attributes, const std::string& name) {
  Formal formal{.fields = globals.fields_of(type),
                .in_register = attributes.hasAttribute(Attribute::InReg),
                .sign_extends = attributes.hasAttribute(Attribute::SExt),
                .zero_extends = attributes.hasAttribute(Attribute::ZExt)};
  for (auto [index, field] : llvm::enumerate(formal.fields))
    field.name = type->isVectorTy() || type->isAggregateType() ? fmt::format("{}[{}]", name, index) : name;
  llvm::Type* const pointee =
      attributes.hasAttribute(Attribute::ByVal) ? attributes.getByValType() : attributes.getByRefType();
  formal.in_place = pointee != nullptr && (attributes.hasAttribute(Attribute::ByVal) || globals.subject.is_kernel());
  if (type->isVoidTy()) return formal;
  formal.size = globals.layout.getTypeAllocSize(formal.in_place ? pointee : type);
  formal.alignment = (formal.in_place ? attributes.getAlignment().value_or(globals.layout.getABITypeAlign(pointee))
                                      : globals.layout.getABITypeAlign(type))
                         .value();
  return formal;
}

/// Bytes that differ from place to place, for what no input is drawn for.
std::vector<u8> background(u64 size, size_t object) {
  std::vector<u8> bytes(size);
  for (u64 index = 0; index < size; ++index)
    bytes[index] = static_cast<u8>(((index + 1 + (object << 20)) * 0x9e37'79b9'7f4a'7c15) >> 56);
  return bytes;
}

void add_buffer(Globals& globals, const Formal& formal, Field& field, const llvm::Argument& argument) {
  Subject& subject = globals.subject;
  const u8 space = field.type.space;
  const bool is_uniform = subject.is_kernel() || formal.in_register;
  const bool is_global = space != 3 && space != 5 && !formal.in_place;
  const bool is_modelled = globals.build.is_ptx() ? space <= 1 : space != 5 || !(is_uniform || subject.is_shader());
  if (!is_modelled && !formal.in_place)
    throw unsupported("an argument in address space {} is not modelled here", space);
  u64 size = is_uniform ? kSharedBufferBytes : kSmallBufferBytes;
  if (is_global) size = is_uniform ? kBufferBytes : kThreadBufferBytes;
  if (llvm::Type* const pointee = argument.getPointeeInMemoryValueType())
    size = std::max<u64>(size, round_up(globals.layout.getTypeAllocSize(pointee), size));
  if (formal.in_place) size = formal.size;
  if (size > kBufferBytes || argument.getDereferenceableBytes() > size || globals.script.objects.size() > kMostObjects)
    throw unsupported("its pointer arguments need too much memory");
  const bool is_unset = space == 3 && subject.is_kernel();
  const u64 promised = argument.getType()->isPointerTy() ? argument.getParamAlign().valueOrOne().value() : 1;
  Object object{.name = field.name,
                .size = size,
                .alignment = formal.in_place ? formal.alignment
                             : is_unset
                                 ? kSharedArgumentAlignment
                                 : std::min<u64>(size & -size, is_global ? kThreadBufferBytes : kSmallBufferBytes),
                .space = is_global ? u8{1} : space,
                .scope = is_uniform ? Object::Scope::Launch : Object::Scope::Thread,
                .writable = space != 4 && !argument.onlyReadsMemory(),
                .is_output = !formal.in_place && !is_unset,
                .is_input = !is_unset};
  if (is_unset) object.scope = Object::Scope::Workgroup;
  if (promised > object.alignment)
    throw unsupported("argument {} asks for more alignment than its buffer has", field.name);
  if (!is_unset) object.contents = background(size, globals.script.objects.size());
  field.object = globals.add_object(std::move(object));
  subject.is_joint = subject.is_joint || is_uniform;
}

}  // namespace

std::unique_ptr<Subject> make_subject(const llvm::Function& function, const Build& build) {
  auto subject = std::make_unique<Subject>(Subject{
      .name = function.getName().str(), .convention = convention_of(function), .is_local = function.hasLocalLinkage()});
  Globals globals(function, build, *subject);
  if (function.getParent()->getNamedValue("llvm.global_ctors") != nullptr)
    throw unsupported("global constructors are not modelled");
  if (const std::string own = attribute(function, "target-cpu");
      !build.is_ptx() && !own.empty() && own != build.processor)
    throw unsupported("it has a target-cpu of its own, {}", own);
  for (const Attribute& each : function.getAttributes().getFnAttrs()) {
    if (each.isStringAttribute()) subject->attributes.insert(each.getKindAsString().str());
  }
  subject->is_joint = subject->is_kernel();
  read_block_limits(function, *subject);
  if (!build.is_ptx()) read_amd_modes(globals);
  subject->result = formal_of(globals, function.getReturnType(), function.getAttributes().getRetAttrs(), "result");
  for (const llvm::Argument& argument : function.args()) {
    const std::string name = argument.hasName() ? argument.getName().str() : fmt::format("arg{}", argument.getArgNo());
    Formal& formal = subject->parameters.emplace_back(
        formal_of(globals, argument.getType(), function.getAttributes().getParamAttrs(argument.getArgNo()), name));
    formal.is_used = !argument.use_empty();
    for (Field& field : formal.fields) {
      if (field.type.is_pointer()) add_buffer(globals, formal, field, argument);
    }
  }
  globals.object_of(function);
  for (size_t next = 0; next < globals.functions.size(); ++next)
    Translator(globals, *globals.functions[next], subject->script.routines.emplace_back()).translate();
  return subject;
}

}  // namespace lanewise::verify
