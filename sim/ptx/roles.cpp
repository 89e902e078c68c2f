#include "sim/ptx/roles.hpp"

namespace lanewise::sim::nv {

RoleTraits traits_of(Role role) {
  switch (role) {
    case Role::Bits:
    case Role::Move: return {.is_pure = true, .unit = Unit::Vector};
    case Role::Arithmetic:
    case Role::Product:
    case Role::Sum:
    case Role::Negation:
    case Role::Conversion: return {.is_pure = true, .unit = Unit::Vector, .has_double_unit = true};
    case Role::Transcendental: return {.is_pure = true, .unit = Unit::Transcendental, .has_double_unit = true};
    case Role::PerThread:
    case Role::Stack: return {.unit = Unit::Vector};
    case Role::Load:
    case Role::Store:
    case Role::Atomic: return {};
    case Role::Copy: return {.unit = Unit::Memory};
    case Role::CopyWait:
    case Role::Fence: return {.unit = Unit::Wait, .hides_accesses = true};
    case Role::Mbarrier: return {.unit = Unit::Shared, .hides_accesses = true};
    case Role::Signal: return {.unit = Unit::Other};
    case Role::Branch: return {.flow = FlowKind::Branch, .unit = Unit::Branch};
    case Role::Call: return {.flow = FlowKind::Call, .unit = Unit::Branch, .hides_accesses = true};
    case Role::End:
    case Role::Stop: return {.flow = FlowKind::Leave, .unit = Unit::Other, .hides_accesses = true};
    case Role::Wait: return {.flow = FlowKind::Wait, .unit = Unit::Other};
    case Role::Barrier: return {.flow = FlowKind::Wait, .unit = Unit::Barrier};
    case Role::Collective: return {.flow = FlowKind::Wait, .unit = Unit::Vector};
    case Role::Exchange: return {.flow = FlowKind::Wait, .unit = Unit::Shared};
    case Role::Fragment: return {.flow = FlowKind::Wait};
    case Role::Tensor: return {.flow = FlowKind::Wait, .unit = Unit::Matrix};
  }
  throw std::logic_error("this is no role");
}

ptx::StateSpace space_of(const ptx::Form& form) {
  for (const std::string_view qualifier : form.qualifiers) {
    if (ptx::space_named(qualifier) != ptx::StateSpace::Generic) return ptx::space_named(qualifier);
  }
  return ptx::StateSpace::Generic;
}

bool is_volatile(const ptx::Form& form) {
  return form.has_any({"volatile", "relaxed", "acquire", "release", "cv"}) && space_of(form) != ptx::StateSpace::Local;
}

}  // namespace lanewise::sim::nv
