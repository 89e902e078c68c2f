#include "verify/trials.hpp"

#include <boost/algorithm/string.hpp>

#include "base/text.hpp"
#include "verify/machine/harness.hpp"

namespace lanewise::verify {
namespace {

constexpr u64 kMostThreads = 1 << 20;

bool is_uniform(const Subject& subject, const Formal& formal) { return subject.is_kernel() || formal.in_register; }

void set_shape(Trial& trial) {
  const u64 block = sim::volume(trial.block);
  if (block == 0 || block > 1024 ||
      llvm::any_of(trial.grid, [](u32 size) { return size == 0 || size > kMostThreads; }) ||
      sim::volume(trial.grid) > kMostThreads / block)
    throw bad_input("the reference takes workgroups of 1 to 1024 threads, and up to {} threads in all", kMostThreads);
  trial.threads.resize(sim::volume(trial.grid) * block);
}

sim::Dim3 sizes_in(std::string_view text) {
  sim::Dim3 sizes{1, 1, 1};
  const std::vector<std::string_view> parts = split(text, 'x');
  if (parts.size() > sizes.size()) throw bad_input("'{}' has more than three sizes", text);
  for (const auto [size, part] : llvm::zip(sizes, parts))
    size = static_cast<u32>(parse_value(Leaf::integer(32), part).getZExtValue());
  return sizes;
}

void read_buffer(const config::LaunchFile& file, const config::Pointer& pointer, std::map<size_t, u32>& objects,
                 Field& field, Subject& subject) {
  const config::Buffer& buffer = file.buffers[pointer.buffer];
  if (pointer.byte_offset != 0 || !buffer.data)
    throw unsupported("{}: a pointer into a buffer, or to a variable, is not modelled here", buffer.place);
  field.object = objects.try_emplace(pointer.buffer, field.object).first->second;
  Object& object = subject.script.objects[field.object];
  object.writable = true;
  object.name = buffer.name;
  object.size = buffer.data->bytes();
  object.contents.resize(object.size);
  buffer.data->read(0, object.contents);
}

}  // namespace

void choose_arguments(Trial& trial, const Subject& subject, const Chooser& choose) {
  const std::vector<APInt>* first = nullptr;
  for (u32 thread = 0; thread < (subject.is_kernel() ? 1 : trial.threads.size()); ++thread) {
    std::vector<APInt>& arguments = trial.threads[thread].arguments;
    if (!trial.threads[thread].active) continue;
    for (const Formal& formal : subject.parameters) {
      for (const Field& field : formal.fields) {
        const bool is_own = !is_uniform(subject, formal);
        const APInt zero(field.type.bits, 0);
        arguments.push_back(field.object != 0            ? zero
                            : is_own || first == nullptr ? choose(field.name, field.type, thread).value_or(zero)
                                                         : (*first)[arguments.size()]);
      }
    }
    if (first == nullptr) first = &arguments;
  }
}

Draw draw_into(Trial& trial, const Subject& subject, const Chooser& choose) {
  return [&](const Address& address, const Leaf& type, u32 thread) {
    const std::optional<APInt> bits = choose(name_of(subject, address), type, thread);
    if (bits) trial.threads[thread].data.push_back({address, type, *bits});
    return bits;
  };
}

std::string name_of(const Subject& subject, const Address& address) {
  return address.object == 0 ? subject.result.fields[address.offset].name
                             : fmt::format("{}+{}", subject.script.objects[address.object].name, address.offset);
}

std::vector<InputValue> values_of(const Trial& trial, const Subject& subject) {
  std::vector<InputValue> values;
  bool is_first = true;
  for (const auto [thread, input] : llvm::enumerate(trial.threads)) {
    const auto add = [&](const std::string& name, const Leaf& type, const APInt& bits, bool is_own) {
      values.push_back({name, is_own ? std::optional(static_cast<u32>(thread)) : std::nullopt, hex_text(bits),
                        decimal_text(type, bits)});
    };
    size_t index = 0;
    for (const Formal& formal :
         input.active && !input.arguments.empty() ? std::span(subject.parameters) : std::span<const Formal>()) {
      for (const Field& field : formal.fields) {
        if (field.object == 0 && (is_first || !is_uniform(subject, formal)))
          add(field.name, field.type, input.arguments[index], !is_uniform(subject, formal));
        ++index;
      }
    }
    is_first = is_first && !input.active;
    for (const Datum& datum : input.data) {
      const bool is_own = subject.script.objects[datum.address.object].scope == Object::Scope::Thread;
      if (input.active || !is_own) add(name_of(subject, datum.address), datum.type, datum.bits, is_own);
    }
  }
  return values;
}

std::string input_text(const Trial& trial, const Subject& subject) {
  const auto size_text = [](const sim::Dim3& size) {
    return size[1] * size[2] == 1 ? std::to_string(size[0]) : fmt::format("{}x{}x{}", size[0], size[1], size[2]);
  };
  std::vector<std::string> items;
  APInt lanes(static_cast<unsigned>(trial.threads.size()), 0);
  for (const auto [thread, input] : llvm::enumerate(trial.threads))
    lanes.setBitVal(static_cast<unsigned>(thread), input.active);
  const std::vector<InputValue> values = values_of(trial, subject);
  for (const InputValue& value : values)
    items.push_back(fmt::format("{}{}={}", value.lane && lanes.popcount() > 1 ? fmt::format("{}:", *value.lane) : "",
                                value.name, value.bits));
  if (subject.is_kernel())
    items.push_back(fmt::format("%block={},%grid={}", size_text(trial.block), size_text(trial.grid)));
  if (!subject.is_kernel() && (!lanes.isOne() || subject.is_joint || items.empty()))
    items.push_back("%lanes=" + hex_text(lanes));
  return join(items, {}, ",");
}

TypedInput::TypedInput(std::string_view text, const Subject& subject) {
  trial.block = subject.required_block.value_or(sim::Dim3{subject.least_threads, 1, 1});
  std::vector<std::string> items;
  boost::split(items, text, boost::is_any_of(", \t\r\n"));
  std::erase(items, "");
  u32 last_lane = subject.is_joint ? subject.script.wave_size - 1 : 0;
  for (const std::string_view item : items) {
    const size_t equals = item.rfind('=');
    if (equals == std::string_view::npos) throw bad_input("--input: '{}' is not NAME=VALUE", item);
    const std::string_view name = item.substr(0, equals);
    if (name.starts_with('%')) {
      located("--input", [&] { read_setting(name, item.substr(equals + 1), subject); });
    } else if (!values_.try_emplace(std::string(name), item.substr(equals + 1)).second) {
      throw bad_input("--input: {} is given twice", name);
    }
    last_lane =
        std::max(last_lane, static_cast<u32>(std::min<u64>(parse_unsigned(name.substr(0, name.find(':'))).value_or(0),
                                                           kMostFunctionThreads - 1)));
  }
  if (!subject.is_kernel()) {
    if (!lanes_) lanes_ = APInt::getLowBitsSet(kMostFunctionThreads, last_lane + 1);
    trial.block = {static_cast<u32>(round_up(std::max(lanes_->getActiveBits(), 1U), subject.script.wave_size)), 1, 1};
    if (trial.block[0] > subject.most_threads)
      throw bad_input("--input: this function runs on up to {} lanes", subject.most_threads);
  }
  set_shape(trial);
  for (const auto [thread, input] : llvm::enumerate(trial.threads))
    input.active = subject.is_kernel() || (*lanes_)[static_cast<unsigned>(thread)];
}

void TypedInput::read_setting(std::string_view name, std::string_view value, const Subject& subject) {
  if (name == "%lanes" && !subject.is_kernel()) {
    lanes_ = parse_value(Leaf::integer(kMostFunctionThreads), value);
  } else if ((name == "%block" || name == "%grid") && subject.is_kernel()) {
    (name == "%block" ? trial.block : trial.grid) = sizes_in(value);
  } else {
    throw bad_input("{} is not a setting; a kernel has %block and %grid, and a function %lanes", name);
  }
}

std::optional<APInt> TypedInput::value(const std::string& name, const Leaf& type, u32 thread) {
  for (const std::string& key : {fmt::format("{}:{}", thread, name), name}) {
    const auto found = values_.find(key);
    if (found == values_.end()) continue;
    used_.insert({key, name});
    return located("--input: " + key, [&] { return parse_value(type, found->second); });
  }
  return std::nullopt;
}

void TypedInput::check_all_used() const {
  for (const auto& [name, value] : values_) {
    if (!used_.contains(name))
      throw bad_input("--input: {} is no argument, and no place that the function loads from", name);
  }
}

Trial trial_from(const config::LaunchFile& file, Subject& subject) {
  const auto launch = std::ranges::find_if(file.launches, [&](const config::Launch& each) {
    return each.request.kernel.empty() || each.request.kernel == subject.name;
  });
  if (launch == file.launches.end() || !subject.is_kernel()) throw unsupported("the launch file does not launch it");
  const sim::LaunchRequest& request = launch->request;
  sim::check_argument_count(request, subject.name, subject.parameters.size());
  Trial trial{request.grid, request.block, request.shared_bytes};
  located(request.place, [&] { set_shape(trial); });
  std::map<size_t, u32> objects;
  for (const auto [formal, argument, pointers] : llvm::zip(subject.parameters, request.arguments, launch->pointers)) {
    if (argument.kind != sim::Argument::Kind::Local && argument.bytes.size() != formal.size)
      throw bad_input("{}: the kernel takes {} here, not {}", argument.place, counted(formal.size, "byte"),
                      argument.bytes.size());
    for (Field& field : formal.fields) {
      APInt& bits = trial.threads[0].arguments.emplace_back(8 * field.type.bytes(), 0);
      const auto pointer = std::ranges::find(pointers, field.offset, &config::Pointer::position);
      if (formal.in_place) {
        subject.script.objects[field.object].contents = argument.bytes;
        if (!pointers.empty())
          throw unsupported("{}: a pointer inside a byval or byref argument is not modelled here", argument.place);
      } else if (argument.kind == sim::Argument::Kind::Local ? field.type.space != 3
                                                             : field.type.is_pointer() != (pointer != pointers.end())) {
        throw bad_input("{}: this is not the kind of argument that the kernel takes", argument.place);
      } else if (argument.kind == sim::Argument::Kind::Local) {
        subject.script.objects[field.object].size = argument.local_bytes;
      } else if (field.type.is_pointer()) {
        read_buffer(file, *pointer, objects, field, subject);
      } else {
        llvm::LoadIntFromMemory(bits, &argument.bytes[field.offset], field.type.bytes());
      }
      bits = bits.trunc(field.type.bits);
    }
  }
  const auto is_dynamic = [](const Object& object) {
    return object.scope == Object::Scope::Workgroup && object.size == 0;
  };
  if (llvm::count_if(subject.script.objects, is_dynamic) == 1)
    llvm::find_if(subject.script.objects, is_dynamic)->size = request.shared_bytes;
  return trial;
}

}  // namespace lanewise::verify
