#include "verify/nan_bits.hpp"

#include "sim/machine/observer.hpp"
#include "verify/reference/floats.hpp"

namespace lanewise::verify {
namespace {

std::optional<ScalarType> float_in(Type type) {
  switch (element_of(type)) {
    case Type::F16: return ScalarType::of_float(ScalarType::Kind::Half);
    case Type::BF16: return ScalarType::of_float(ScalarType::Kind::BFloat);
    case Type::F32: return ScalarType::of_float(ScalarType::Kind::Float);
    case Type::F64: return ScalarType::of_float(ScalarType::Kind::Double);
    default: return std::nullopt;
  }
}

class NanFinder final : public sim::Observer {
 public:
  explicit NanFinder(bool& found) : found_(found) {}

  void start(std::span<sim::Wave> /*waves*/) override {}
  void access(const sim::Op& /*op*/, const sim::LaneAccesses& /*lanes*/, sim::WaveContext& /*context*/) override {}

  void compute(const sim::Op& op, sim::WaveContext& context) override {
    if (!float_in(op.result.type) || op.operation == Operation::Move || op.operation == Operation::Select) return;
    for (const sim::Slot& source : op.sources) {
      const std::optional<ScalarType> type = float_in(source.type);
      if (!type) continue;
      const sim::LaneValues values(context, source);
      sim::for_each_lane(context.read(context.program->layout.active_lanes), [&](unsigned lane) {
        for (unsigned first = 0; first < bits_of(source.type); first += type->bits)
          found_ = found_ || is_nan(*type, Scalar::known(type->bits, values[lane] >> first));
      });
    }
  }

 private:
  bool& found_;
};

}  // namespace

bool passes_nan_on(Harness& harness, const Trial& trial, sim::RunOptions options) {
  bool found = false;
  options.observer = [&] { return std::make_unique<NanFinder>(found); };
  harness.run(trial, options);
  return found;
}

}  // namespace lanewise::verify
