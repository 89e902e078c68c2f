#include "sim/ptx/system_calls.hpp"

#include "sim/machine/device_printf.hpp"
#include "sim/machine/wave.hpp"
#include "sim/ptx/kernel_program.hpp"

namespace lanewise::sim::nv {
namespace {

/// One thread's view of memory, and of the call that it is making.
class Caller {
 public:
  Caller(const Op& op, WaveContext& context, unsigned lane) : op_(op), context_(context), lane_(lane) {}

  [[nodiscard]] u64 read(u64 address, unsigned bytes, memory::Space space = memory::Space::Generic) const {
    u64 value = 0;
    context_.load(memory::locate(space, address, 0, lane_), {reinterpret_cast<u8*>(&value), bytes}, false);
    return value;
  }

  [[nodiscard]] u64 argument(unsigned index, unsigned bytes = 8) const {
    return read(frame() + static_cast<u64>(op_.immediate) + (index * kArgumentAlignment), bytes,
                memory::Space::Private);
  }

  /// Stops after `limit` letters.
  [[nodiscard]] std::string string_at(u64 address, u64 limit = ~u64{0}) const {
    if (address == 0) return "(null)";
    std::string text;
    while (text.size() < limit) {
      const auto letter = static_cast<char>(read(address + text.size(), 1));
      if (letter == '\0') break;
      text += letter;
    }
    return text;
  }

  void give(i32 result) const {
    if (op_.immediate != 0)
      context_.store_known({memory::Space::Private, frame(), lane_}, {reinterpret_cast<const u8*>(&result), 4});
  }

 private:
  [[nodiscard]] u64 frame() const { return context_.read(op_.sources[0], lane_); }

  const Op& op_;
  WaveContext& context_;
  unsigned lane_;
};

/// Each value lies at its natural alignment, after C's promotions.
class AlignedArguments final : public PrintfArguments {
 public:
  AlignedArguments(const Caller& caller, u64 address) : caller_(caller), next_(address) {}

  [[nodiscard]] bool empty() const override { return next_ == 0; }

  u64 next_number(unsigned bytes) override {
    ++taken;
    next_ = round_up(next_, bytes) + bytes;
    return caller_.read(next_ - bytes, bytes);
  }

  std::string next_string(u64 limit) override { return caller_.string_at(next_number(8), limit); }

  i32 taken = 0;

 private:
  const Caller& caller_;
  u64 next_;
};

void print(const Op& op, WaveContext& context) {
  context.turn->take();
  WaveContext::for_lanes(context.lanes_of(op), [&](unsigned lane) {
    const Caller caller(op, context, lane);
    if (caller.argument(0) == 0) return caller.give(-1);
    AlignedArguments arguments(caller, caller.argument(1));
    add_output(printed_by(context), format_printf(caller.string_at(caller.argument(0)), arguments));
    caller.give(arguments.taken);
  });
  context.activity.wrote = true;
}

void fail_assertion(const Op& op, WaveContext& context) {
  WaveContext::for_lanes(context.lanes_of(op), [&](unsigned lane) {
    const Caller caller(op, context, lane);
    throw fault("fails the assertion `{}` at {}:{} in {}", caller.string_at(caller.argument(0)),
                caller.string_at(caller.argument(1)), caller.argument(2, 4), caller.string_at(caller.argument(3)));
  });
}

}  // namespace

Routine system_call(std::string_view name) {
  if (name == "vprintf") return print;
  return name == "__assertfail" ? fail_assertion : nullptr;
}

}  // namespace lanewise::sim::nv
