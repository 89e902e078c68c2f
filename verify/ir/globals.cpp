// Types, constants and global variables.
#include <llvm/IR/Operator.h>

#include "verify/ir/translator.hpp"

namespace lanewise::verify {
namespace {

constexpr u64 kMostFields = 4096;
constexpr u64 kWidestInteger = 1 << 16;
constexpr u64 kLargestVariable = 16 << 20;

std::string text_of(const llvm::Type* type) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  type->print(stream);
  return text;
}

}  // namespace

ScalarType Globals::scalar_type_of(const llvm::Type* type) const {
  const llvm::Type* const scalar = type->isScalableTy() ? type : type->getScalarType();
  if (scalar->isIntegerTy() && scalar->getIntegerBitWidth() <= kWidestInteger)
    return ScalarType::integer(scalar->getIntegerBitWidth());
  if (scalar->isHalfTy()) return ScalarType::of_float(ScalarType::Kind::Half);
  if (scalar->isBFloatTy()) return ScalarType::of_float(ScalarType::Kind::BFloat);
  if (scalar->isFloatTy()) return ScalarType::of_float(ScalarType::Kind::Float);
  if (scalar->isDoubleTy()) return ScalarType::of_float(ScalarType::Kind::Double);
  const auto space = scalar->isPointerTy() ? address_space(scalar->getPointerAddressSpace()) : std::nullopt;
  if (!space) throw unsupported("the type {} is not modelled", text_of(scalar));
  return {ScalarType::Kind::Pointer, *space, layout.getPointerSizeInBits(scalar->getPointerAddressSpace())};
}

void Globals::add_fields(llvm::Type* type, u64 offset, std::vector<Field>& fields) const {
  if (fields.size() > kMostFields || (type->isArrayTy() && type->getArrayNumElements() > kMostFields))
    throw unsupported("a value has over {} scalars", kMostFields);
  if (auto* const structure = llvm::dyn_cast<llvm::StructType>(type); structure != nullptr && !type->isScalableTy()) {
    for (unsigned index = 0; index < structure->getNumElements(); ++index)
      add_fields(structure->getElementType(index), offset + layout.getStructLayout(structure)->getElementOffset(index),
                 fields);
  } else if (type->isArrayTy()) {
    for (u64 index = 0; index < type->getArrayNumElements(); ++index)
      add_fields(type->getArrayElementType(), offset + (index * layout.getTypeAllocSize(type->getArrayElementType())),
                 fields);
  } else if (const auto* const vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
    const ScalarType leaf = scalar_type_of(type);
    if (vector->getNumElements() > kMostFields) throw unsupported("a value has over {} scalars", kMostFields);
    for (u32 index = 0; index < vector->getNumElements(); ++index)
      fields.push_back({.type = leaf,
                        .offset = offset + (u64{index} * leaf.bits / 8),
                        .element = index,
                        .elements = vector->getNumElements()});
  } else if (!type->isVoidTy()) {
    fields.push_back({.type = scalar_type_of(type), .offset = offset});
  }
}

std::vector<Field> Globals::fields_of(llvm::Type* type) const {
  std::vector<Field> fields;
  add_fields(type, 0, fields);
  return fields;
}

Place Globals::constant(Scalar value) {
  script.constants.push_back(std::move(value));
  return kConstant | static_cast<Place>(script.constants.size() - 1);
}

Scalar Globals::scalar_of(const llvm::Constant& value) {
  const ScalarType type = scalar_type_of(value.getType());
  if (llvm::isa<llvm::PoisonValue>(value)) return Scalar::poisoned(type.bits);
  if (llvm::isa<llvm::UndefValue>(value)) return Scalar::any(type.bits, true);
  if (const auto* const integer = llvm::dyn_cast<llvm::ConstantInt>(&value)) return Scalar::known(integer->getValue());
  if (const auto* const real = llvm::dyn_cast<llvm::ConstantFP>(&value))
    return Scalar::known(real->getValue().bitcastToAPInt());
  if (value.isNullValue()) return Scalar::known(type.bits, 0);
  if (const auto* const alias = llvm::dyn_cast<llvm::GlobalAlias>(&value)) return scalar_of(*alias->getAliasee());
  if (const auto* const global = llvm::dyn_cast<llvm::GlobalValue>(&value))
    return Scalar::pointer(type.bits, object_of(*global));
  const auto* const expression = llvm::dyn_cast<llvm::ConstantExpr>(&value);
  if (expression == nullptr || expression->getOperand(0)->getType()->isVectorTy()) return Scalar::any(type.bits);
  Scalar base = scalar_of(*expression->getOperand(0));
  const auto* const step = llvm::dyn_cast<llvm::GEPOperator>(expression);
  APInt offset(type.bits, 0);
  if (base.is_known() && step != nullptr && step->accumulateConstantOffset(layout, offset)) {
    base.bits += offset;
    const bool outside = base.bits.ugt(script.objects[base.object].size);
    if (step->getInRange()) leave_undecided("inrange on a getelementptr is not modelled");
    const bool wraps = step->hasNoUnsignedWrap() && offset.isNegative();
    return wraps || (step->hasNoUnsignedSignedWrap() && outside && !offset.isZero()) ? Scalar::poisoned(type.bits)
                                                                                     : base;
  }
  if (base.is_known() && expression->getOpcode() == llvm::Instruction::IntToPtr)
    return Scalar::known(base.bits.zextOrTrunc(type.bits));
  if (base.object != 0 && expression->getOpcode() == llvm::Instruction::AddrSpaceCast &&
      (type.space == AddressSpace::Generic || type.space == script.objects[base.object].space))
    return Scalar::pointer(type.bits, base.object, static_cast<u64>(base.bits.getSExtValue()));
  // The rest are mostly arithmetic on addresses, which the compiler picks.
  return base.poison || base.undef ? Scalar::poisoned(type.bits) : Scalar::any(type.bits);
}

void Globals::add_scalars(const llvm::Constant& value, std::vector<Scalar>& scalars) {
  if (!value.getType()->isAggregateType() && !value.getType()->isVectorTy()) return scalars.push_back(scalar_of(value));
  if (llvm::isa<llvm::ConstantExpr>(value)) throw unsupported("a constant expression on vectors is not modelled");
  for (unsigned index = 0; const llvm::Constant* const element = value.getAggregateElement(index); ++index) {
    if (value.getType()->isVectorTy() && index == llvm::cast<llvm::FixedVectorType>(value.getType())->getNumElements())
      break;
    add_scalars(*element, scalars);
  }
}

Places Globals::constants(const llvm::Constant& value) {
  const std::vector<Field> fields = fields_of(value.getType());
  std::vector<Scalar> scalars;
  add_scalars(value, scalars);
  Places places;
  for (const auto& [field, scalar] : llvm::zip_equal(fields, scalars)) {
    if (scalar.is_known() && !field.type.is_pointer() && field.type.bits > 1)
      subject.constants.emplace_back(field.type, scalar.bits);
    places.push_back(constant(scalar));
  }
  return places;
}

void Globals::initialise(u32 object, const llvm::Constant& value, u64 offset) {
  llvm::Type* const type = value.getType();
  if (value.isNullValue()) return;
  if (const auto* const data = llvm::dyn_cast<llvm::ConstantDataSequential>(&value)) {
    llvm::copy(data->getRawDataValues(), &script.objects[object].contents[offset]);
    return;
  }
  if (type->isArrayTy()) {
    for (unsigned index = 0; index < type->getArrayNumElements(); ++index)
      initialise(object, *value.getAggregateElement(index),
                 offset + (index * layout.getTypeAllocSize(type->getArrayElementType())));
    return;
  }
  if (auto* const structure = llvm::dyn_cast<llvm::StructType>(type)) {
    for (unsigned index = 0; index < structure->getNumElements(); ++index)
      initialise(object, *value.getAggregateElement(index),
                 offset + layout.getStructLayout(structure)->getElementOffset(index));
    return;
  }
  const std::vector<Field> fields = fields_of(type);
  std::vector<Scalar> scalars;
  add_scalars(value, scalars);
  for (const auto& [field, scalar] : llvm::zip_equal(fields, scalars)) {
    if (field.type.bits % 8 != 0 && field.elements != 0)
      throw unsupported("a variable that holds a vector of {}-bit elements is not modelled", field.type.bits);
    Object& variable = script.objects[object];
    if (scalar.is_known() && scalar.object == 0 && field.type.bits % 8 == 0) {
      llvm::StoreIntToMemory(scalar.bits, &variable.contents[offset + field.offset], field.type.bytes());
    } else {
      variable.specials.push_back({offset + field.offset, field.type, scalar});
    }
  }
}

u32 Globals::add_object(Object object) {
  script.objects.push_back(std::move(object));
  return static_cast<u32>(script.objects.size() - 1);
}

u32 Globals::add_variable(const llvm::GlobalVariable& variable) {
  const std::string name = variable.getName().str();
  const ScalarType pointer = scalar_type_of(variable.getType());
  const bool shared = pointer.space == AddressSpace::Shared;
  if (variable.isDeclarationForLinker() && !shared) throw unsupported("it uses @{}, which is not defined", name);
  if (!variable.getValueType()->isSized() || layout.getTypeAllocSize(variable.getValueType()) > kLargestVariable ||
      pointer.space == AddressSpace::Private || variable.isAbsoluteSymbolRef())
    throw unsupported("the size or place of @{} is not modelled", name);
  audit(*this, variable);
  const u32 number = add_object({.name = "@" + quoted_name(name),
                                 .size = layout.getTypeAllocSize(variable.getValueType()),
                                 .alignment = variable.getAlign().value_or(layout.getPreferredAlign(&variable)).value(),
                                 .space = pointer.space == AddressSpace::Generic ? AddressSpace::Global : pointer.space,
                                 .scope = shared ? Object::Scope::Workgroup : Object::Scope::Launch,
                                 .writable = !variable.isConstant() && pointer.space != AddressSpace::Constant,
                                 .may_be_merged = variable.isConstant() && variable.hasAtLeastLocalUnnamedAddr()});
  objects_[&variable] = number;
  Object& object = script.objects[number];
  subject.threads_interact = subject.threads_interact || object.writable;
  if (shared) return number;
  // The compiler may drop the stores to a variable that nothing else can see.
  if (object.writable && !variable.hasLocalLinkage()) subject.variables.emplace_back(name, number);
  if (llvm::isa<llvm::UndefValue>(variable.getInitializer())) return number;
  object.contents.resize(object.size);
  initialise(number, *variable.getInitializer(), 0);
  return number;
}

u32 Globals::object_of(const llvm::GlobalValue& global) {
  if (const auto known = objects_.find(&global); known != objects_.end()) return known->second;
  if (const auto* const variable = llvm::dyn_cast<llvm::GlobalVariable>(&global)) return add_variable(*variable);
  const auto* const function = llvm::dyn_cast<llvm::Function>(&global);
  if (function == nullptr || function->isDeclarationForLinker())
    throw unsupported("it calls @{}, which is not defined", global.getName().str());
  functions.push_back(function);
  return objects_[&global] = add_object(
             {.name = "@" + quoted_name(global.getName()), .writable = false, .procedure = functions.size() - 1});
}

bool Globals::is_on(const llvm::Function& function, const std::string& name) const {
  return function.getFnAttribute(name).getValueAsString() == "true" || build.enables("enable-" + name);
}

llvm::DenormalMode Globals::denormal_mode(const llvm::Function& function, bool single) const {
  for (const std::string_view name : {single ? "denormal-fp-math-f32" : "denormal-fp-math", "denormal-fp-math"}) {
    if (function.hasFnAttribute(name))
      return llvm::parseDenormalFPAttribute(function.getFnAttribute(name).getValueAsString());
    if (const std::optional<std::string> value = build.flag(name)) return llvm::parseDenormalFPAttribute(*value);
  }
  return llvm::DenormalMode::getIEEE();
}

}  // namespace lanewise::verify
