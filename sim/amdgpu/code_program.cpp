#include "sim/amdgpu/code_program.hpp"

#include <cstring>

#include "decoder/amdgpu/print.hpp"

namespace lanewise::sim::amd {

std::span<const u8> CodeProgram::code_at(u64 address) const {
  const memory::Allocation* section = memory_->find(address);
  if (section == nullptr || section->permission != memory::Permission::Execute) return {};
  return section->bytes().subspan(address - section->address);
}

std::string CodeProgram::describe(u64 address) const {
  const std::span<const u8> code = code_at(address);
  if (const std::optional<isa::Issue> issue = isa::decode(setup_.isa, code))
    return place(address) + ": " + isa::to_text(setup_.isa, *issue);
  if (code.size() < 4) return place(address);
  u32 word = 0;
  std::memcpy(&word, code.data(), sizeof word);
  return fmt::format("{}: .long {:#010x}", place(address), word);
}

}  // namespace lanewise::sim::amd
