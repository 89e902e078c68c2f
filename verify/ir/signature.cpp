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

/// A callee's limits bind the launch as its caller's do.
void add_limits(const llvm::Function& function, LaunchLimits& limits) {
  if (const auto range = sizes_in(attribute(function, "amdgpu-flat-work-group-size"));
      range && (*range)[0] <= (*range)[1]) {
    limits.least_threads = std::max(limits.least_threads, (*range)[0]);
    limits.most_threads = std::clamp((*range)[1], 1U, limits.most_threads);
  }
  if (const auto most = sizes_in(attribute(function, "nvvm.maxntid")))
    limits.most_threads = static_cast<u32>(std::clamp<u64>(sim::volume(*most), 1, limits.most_threads));
  if (const auto groups = sizes_in(attribute(function, "amdgpu-max-num-workgroups"))) {
    for (auto [most, own] : llvm::zip(limits.most_groups, *groups)) most = own == 0 ? most : std::min(most, own);
  }
  std::optional<sim::Dim3> required = sizes_in(attribute(function, "nvvm.reqntid"));
  if (const llvm::MDNode* const sizes = function.getMetadata("reqd_work_group_size");
      sizes != nullptr && sizes->getNumOperands() == 3) {
    for (auto [size, operand] : llvm::zip(required.emplace(), sizes->operands())) {
      const auto* const value = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(operand);
      size = value == nullptr ? 0 : static_cast<u32>(value->getLimitedValue(2048));
    }
  }
  if (!limits.required_block) limits.required_block = required;
  if (!limits.allows_block(required.value_or(limits.least_block())))
    throw unsupported("no workgroup has a size that all its attributes allow");
}

/// An argument with no name is called by its position, unless another has that name.
std::string name_of(const llvm::Argument& argument) {
  if (argument.hasName()) return quoted_name(argument.getName());
  std::string name = fmt::format("arg{}", argument.getArgNo());
  while (
      llvm::any_of(argument.getParent()->args(), [&](const llvm::Argument& other) { return other.getName() == name; }))
    name += '_';
  return name;
}

/// All that caller and callee must agree on. `has` takes the index of an AttributeList.
std::string signature_text(const llvm::FunctionType* type, unsigned convention,
                           llvm::function_ref<bool(unsigned, Attribute::AttrKind)> has) {
  std::string text = fmt::format("{} {} ", static_cast<const void*>(type), convention);
  for (unsigned index = llvm::AttributeList::ReturnIndex; index <= type->getNumParams(); ++index) {
    for (const auto kind : {Attribute::ZExt, Attribute::SExt, Attribute::InReg, Attribute::ByVal})
      text += has(index, kind) ? '1' : '0';
  }
  return text;
}

FormalParameter formal_of(const Globals& globals, llvm::Type* type, llvm::AttributeSet attributes,
                          const std::string& name) {
  FormalParameter formal{.fields = globals.fields_of(type),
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

void add_buffer(Globals& globals, const FormalParameter& formal, Field& field, const llvm::Argument& argument) {
  Subject& subject = globals.subject;
  using enum AddressSpace;
  const AddressSpace space = field.type.space;
  const bool is_uniform = subject.is_kernel() || formal.in_register;
  const bool is_global = space != Shared && space != Private && !formal.in_place;
  if (!formal.in_place && !globals.backend.can_pass_pointer(subject, space, is_uniform))
    throw unsupported("an argument in address space {} is not modelled here", number_of(space));
  u64 size = is_uniform ? kSharedBufferBytes : kSmallBufferBytes;
  if (is_global) size = is_uniform ? kBufferBytes : kThreadBufferBytes;
  if (llvm::Type* const pointee = argument.getPointeeInMemoryValueType())
    size = std::max<u64>(size, round_up(globals.layout.getTypeAllocSize(pointee), size));
  if (formal.in_place) size = formal.size;
  if (size > kBufferBytes || argument.getDereferenceableBytes() > size || globals.script.objects.size() > kMostObjects)
    throw unsupported("its pointer arguments need too much memory");
  const bool is_unset = space == Shared && subject.is_kernel();
  const u64 promised = argument.getType()->isPointerTy() ? argument.getParamAlign().valueOrOne().value() : 1;
  Object object{.name = field.name,
                .size = size,
                .alignment = formal.in_place ? formal.alignment
                             : is_unset
                                 ? kSharedArgumentAlignment
                                 : std::min<u64>(size & -size, is_global ? kThreadBufferBytes : kSmallBufferBytes),
                .space = is_global ? Global : space,
                .scope = is_uniform ? Object::Scope::Launch : Object::Scope::Thread,
                .writable = space != Constant && !(formal.in_place && argument.hasByRefAttr()),
                .is_output = !formal.in_place && !is_unset,
                .is_input = !is_unset};
  if (is_unset) object.scope = Object::Scope::Workgroup;
  if (promised > object.alignment)
    throw unsupported("argument {} asks for more alignment than its buffer has", field.name);
  if (!is_unset) object.contents = background(size, globals.script.objects.size());
  field.object = globals.add_object(std::move(object));
  subject.threads_interact = subject.threads_interact || is_uniform;
}

}  // namespace

u32 Globals::signature_of(const llvm::Function& function) {
  const auto has = [&](unsigned index, Attribute::AttrKind kind) {
    return function.getAttributes().hasAttributeAtIndex(index, kind);
  };
  return signatures_
      .try_emplace(signature_text(function.getFunctionType(), function.getCallingConv(), has), signatures_.size())
      .first->second;
}

u32 Globals::signature_of(const llvm::CallInst& call) {
  // As in LLVM's code generators, a direct call has its callee's attributes too.
  const auto has = [&](unsigned index, Attribute::AttrKind kind) {
    return index == llvm::AttributeList::ReturnIndex ? call.hasRetAttr(kind) : call.paramHasAttr(index - 1, kind);
  };
  return signatures_.try_emplace(signature_text(call.getFunctionType(), call.getCallingConv(), has), signatures_.size())
      .first->second;
}

std::unique_ptr<Subject> make_subject(const llvm::Function& function, const Build& build) {
  auto subject = std::make_unique<Subject>(Subject{
      .name = function.getName().str(), .convention = convention_of(function), .is_local = function.hasLocalLinkage()});
  Globals globals(function, build, *subject);
  if (function.getParent()->getNamedValue("llvm.global_ctors") != nullptr)
    throw unsupported("global constructors are not modelled");
  for (const Attribute& each : function.getAttributes().getFnAttrs()) {
    if (each.isStringAttribute()) subject->attributes.insert(each.getKindAsString().str());
  }
  subject->threads_interact = subject->is_kernel();
  globals.backend.set_up_entry(globals);
  subject->result = formal_of(globals, function.getReturnType(), function.getAttributes().getRetAttrs(), "result");
  for (const llvm::Argument& argument : function.args()) {
    FormalParameter& formal = subject->parameters.emplace_back(formal_of(
        globals, argument.getType(), function.getAttributes().getParamAttrs(argument.getArgNo()), name_of(argument)));
    formal.is_used = !argument.use_empty();
    for (Field& field : formal.fields) {
      field.fit = globals.promises_of(argument).fit(field.type);
      if (field.type.is_pointer()) add_buffer(globals, formal, field, argument);
    }
  }
  globals.object_of(function);
  for (size_t next = 0; next < globals.functions.size(); ++next) {
    add_limits(*globals.functions[next], subject->limits);
    Translator(globals, *globals.functions[next], subject->script.procedures.emplace_back()).translate();
  }
  return subject;
}

}  // namespace lanewise::verify
