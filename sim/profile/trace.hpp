// Each instruction with the values that it read and wrote.
#pragma once

#include <functional>

#include "sim/machine/observer.hpp"

namespace lanewise::sim {

struct TracedValue {
  std::string name;
  unsigned bits = 32;
  /// One for a scalar or a lane mask, and else one for each of the entry's lanes.
  std::vector<u64> values;
  bool varies_by_lane = false;
};

struct TraceEntry {
  Dim3 workgroup{};
  unsigned wave = 0;
  CodePlace code;
  u64 active = 0;
  u64 lanes = 0;  ///< the active ones that are asked for
  std::vector<TracedValue> reads;
  std::vector<TracedValue> writes;
};

struct TraceOptions {
  std::optional<Dim3> workgroup;
  std::optional<unsigned> wave;
  std::optional<unsigned> lane;
  /// In InstructionFacts::position, both included.
  i64 first = std::numeric_limits<i64>::min();
  i64 last = std::numeric_limits<i64>::max();
  /// May be empty.
  std::function<void(const TraceEntry&)> write;
  /// Before the first wave that passes the filters runs this, `stop` gets all the registers that it has used, as
  /// `reads`. It throws.
  std::optional<i64> stop_at;
  std::function<void(const TraceEntry&)> stop;
};

/// Needs the Issue events of RunOptions::marks_instructions.
std::unique_ptr<Observer> make_tracer(const TraceOptions& options);

/// Puts an Issue event before each instruction's Ops.
void mark_instructions(Block& block);

}  // namespace lanewise::sim
