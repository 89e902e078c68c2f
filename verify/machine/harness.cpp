#include "verify/machine/harness.hpp"

#include <cstring>

#include "base/text.hpp"

namespace lanewise::verify {
namespace {

constexpr u64 kLine = u64{1} << 32;
/// Buffers lie across a multiple of 4 GiB, so that a lost carry in an address shows.
constexpr u64 kBufferStart = kLine - 8192;

std::string finding_text(const sim::Finding& finding) {
  std::string text = finding.message;
  for (const sim::Party& party : finding.parties) text += fmt::format("\n  {}  ({})", party.code.text(), party.action);
  return text;
}

}  // namespace

Harness::Harness(LoadedCode& code, Subject& subject) : code_(code), subject_(subject), arena_(code.device.memory) {
  for (const auto [number, object] : llvm::enumerate(subject.script.objects)) {
    has_variables_ =
        has_variables_ || (object.writable && object.name.starts_with('@') && object.scope == Object::Scope::Launch);
    if (!object.is_input) continue;
    Storage& storage = storage_[static_cast<u32>(number)];
    for (u32 part = 0; part < (object.scope == Object::Scope::Thread ? kMostFunctionThreads : 1); ++part)
      llvm::append_range(storage.before, object.contents);
    const u64 size = storage.before.size();
    if (object.space == AddressSpace::Global && object.is_output) {
      storage.now = arena_.allocate_at(round_up(arena_.reserve((2 * kLine) + size), kLine) + kBufferStart, object.name,
                                       size, memory::Permission::Write);
      object.address = storage.now.address;
    } else {
      storage.own = memory::HostBytes(size);
      storage.now = {.size = size, .host = storage.own.data()};
    }
    std::ranges::copy(storage.before, storage.now.host);
  }
  for (const auto& [name, number] : subject.variables) {
    const memory::Window window = code.module.variable(name);
    if (window.size < subject.script.objects[number].size)
      throw unsupported("variable {} is smaller in the code", name);
    subject.script.objects[number].is_output = true;
    storage_[number] = {.now = window, .before = {window.host, window.host + window.size}};
  }
}

u64 Harness::position_of(const Address& address) const {
  const Object& object = subject_.script.objects[address.object];
  return address.offset + (object.scope == Object::Scope::Thread ? address.thread * object.size : 0);
}

std::span<u8> Harness::bytes_of(u32 object, u32 thread) const {
  return {storage_.at(object).now.host + position_of({object, thread}), subject_.script.objects[object].size};
}

APInt Harness::read(const Address& address, const ScalarType& type, bool before) const {
  const Storage& storage = storage_.at(address.object);
  APInt bits(8 * type.bytes(), 0);
  llvm::LoadIntFromMemory(bits, (before ? storage.before.data() : storage.now.host) + position_of(address),
                          type.bytes());
  return bits.trunc(type.bits);
}

Origin Harness::origin_of(const Address& address) const {
  if (address.object == 0) return origin_of_result(address);
  return {.in_memory = storage_.at(address.object).now.address + position_of(address)};
}

APInt Harness::argument(const Trial& trial, u32 thread, size_t index, const Field& field) const {
  if (field.object == 0) return trial.arguments_of(thread)[index];
  return APInt(64, subject_.script.objects[field.object].address + position_of({field.object, thread}))
      .trunc(field.type.bits);
}

void Harness::write_parameter(const Trial& trial, u32 thread, const FormalParameter& formal, size_t first,
                              std::span<u8> into) const {
  if (into.size() < (formal.in_place         ? formal.size
                     : formal.fields.empty() ? 0
                                             : formal.fields.back().offset + formal.fields.back().type.bytes()))
    throw unsupported("a parameter is smaller in the code than in the IR");
  if (formal.in_place) {
    std::ranges::copy(bytes_of(formal.fields[0].object, thread), into.begin());
    return;
  }
  for (const Field& field : formal.fields) {
    if (is_odd_element(field))
      throw unsupported("how a vector of {}-bit elements is passed depends on the compiler", field.type.bits);
    llvm::StoreIntToMemory(argument(trial, thread, first++, field), &into[field.offset], field.type.bytes());
  }
}

sim::LaunchRequest Harness::launch_request(const Trial& trial, std::span<const u64> parameter_bytes) const {
  sim::LaunchRequest request{.grid = trial.grid,
                             .block = trial.block,
                             .dimensions = 3,
                             .shared_bytes = trial.shared_bytes,
                             .stack_bytes = kStackBytes,
                             .place = subject_.name};
  size_t first = 0;
  for (const auto [index, formal] : llvm::enumerate(subject_.parameters)) {
    sim::Argument& argument =
        request.arguments.emplace_back(sim::Argument{.place = fmt::format("argument {}", index + 1)});
    const auto is_shared = [](const Field& field) {
      return field.type.is_pointer() && field.type.space == AddressSpace::Shared;
    };
    if (llvm::any_of(formal.fields, is_shared)) {
      if (formal.fields.size() > 1) throw unsupported("an LDS pointer inside an argument is not modelled");
      argument.kind = sim::Argument::Kind::Local;
      argument.local_bytes = subject_.script.objects[formal.fields[0].object].size;
    } else {
      if (formal.fields.size() == 1 && formal.fields[0].object != 0 && !formal.in_place &&
          formal.fields[0].elements == 0)
        argument.kind = sim::Argument::Kind::Pointer;
      argument.bytes.resize(parameter_bytes[index]);
      write_parameter(trial, 0, formal, first, argument.bytes);
    }
    first += formal.fields.size();
  }
  return request;
}

void Harness::prepare(const Trial& trial) {
  if (has_variables_) code_.restore();
  for (const Address& byte : std::exchange(dirty_, {})) {
    const Object& object = subject_.script.objects[byte.object];
    Storage& storage = storage_[byte.object];
    if (object.is_input)
      storage.now.host[position_of(byte)] = storage.before[position_of(byte)] = object.contents[byte.offset];
  }
  for (const ThreadInput& input : trial.threads) {
    for (const Datum& datum : input.data) {
      Storage& storage = storage_[datum.address.object];
      for (u8* bytes : {storage.now.host, storage.before.data()})
        llvm::StoreIntToMemory(datum.bits, bytes + position_of(datum.address), datum.type.bytes());
      for (Address byte = datum.address; byte.offset < datum.address.offset + datum.type.bytes(); ++byte.offset)
        dirty_.push_back(byte);
    }
  }
}

void Harness::find_changes(const Trial& trial, Observed& observed) {
  constexpr u64 kStride = 512;
  for (const auto& [number, storage] : storage_) {
    const Object& object = subject_.script.objects[number];
    const u64 size =
        object.is_output ? object.size * (object.scope == Object::Scope::Thread ? trial.threads.size() : 1) : 0;
    for (u64 start = 0; start < size; start += kStride) {
      const u64 end = std::min(start + kStride, size);
      if (std::memcmp(storage.now.host + start, &storage.before[start], end - start) == 0) continue;
      for (u64 byte = start; byte < end; ++byte) {
        if (storage.now.host[byte] != storage.before[byte])
          observed.changed.push_back({number, static_cast<u32>(byte / object.size), byte % object.size});
      }
    }
  }
  llvm::append_range(dirty_, observed.changed);
}

Observed Harness::run(const Trial& trial, const sim::RunOptions& options) {
  prepare(trial);
  Observed observed;
  observed.results.resize(trial.threads.size() * subject_.result.fields.size());
  sim::Outcome outcome;
  try {
    execute(trial, options, outcome, observed);
  } catch (const Error& error) {
    if (error.status() != Status::Fault) throw;
    // llc adds calls to libraries that the IR does not name, such as a sanitizer's runtime.
    constexpr std::string_view kUndefined = "the undefined symbol ";
    const std::string_view message = error.what();
    if (const size_t start = message.rfind(kUndefined); start != std::string_view::npos)
      throw unsupported("its code needs {}, which is not linked in",
                        split(message.substr(start + kUndefined.size()), ' ')[0]);
    observed.violation = {.expected = "that it runs to its end", .found = error.what(), .is_fault = true};
  }
  observed.counters = std::move(outcome.counters);
  for (const sim::Finding& finding : observed.counters.findings) {
    const std::string check(sim::kCheckNames[static_cast<size_t>(finding.check)]);
    if (finding.is_warning && !code_.warnings.contains(check))
      code_.warnings[check] = fmt::format("warning [{}]: {}", check, finding_text(finding));
  }
  const auto error = std::ranges::find(observed.counters.findings, false, &sim::Finding::is_warning);
  if (error != observed.counters.findings.end())
    observed.violation = {"no missing wait and no hazard", finding_text(*error)};
  find_changes(trial, observed);
  return observed;
}

APInt extended(const APInt& bits, unsigned width, const FormalParameter& formal, u64 junk_seed) {
  if (formal.sign_extends || formal.zero_extends || width == bits.getBitWidth())
    return formal.sign_extends ? bits.sext(width) : bits.zext(width);
  APInt wide =
      APInt::getSplat(width, APInt(32, ((junk_seed + 1) * 0x9e37'79b9'7f4a'7c15) >> 32).trunc(std::min(width, 32U)));
  wide.insertBits(bits, 0);
  return wide;
}

std::optional<Violation> check_extension(const APInt& wide, unsigned bits, const FormalParameter& formal, u32 thread) {
  if ((!formal.sign_extends && !formal.zero_extends) ||
      wide == extended(wide.trunc(bits), wide.getBitWidth(), formal, 0))
    return std::nullopt;
  return Violation{
      fmt::format("a result that is {} from {} bits", formal.sign_extends ? "sign-extended" : "zero-extended", bits),
      hex_text(wide), thread};
}

}  // namespace lanewise::verify
