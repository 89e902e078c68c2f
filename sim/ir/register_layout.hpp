// Where a wave's registers lie.
#pragma once

#include "sim/ir/op.hpp"

namespace lanewise::sim {

using memory::kRowLanes;
constexpr u32 kRowBytes = kRowLanes * 4;

/// A wave's registers are one block of bytes: the scalars, then every vector register's first 32 lanes, then for
/// a wave of 64 their other lanes.
struct RegisterLayout {
  unsigned wave_size = 32;
  unsigned scalars = 0;  ///< a multiple of 32, temporaries included
  unsigned vectors = 0;  ///< temporaries included
  Slot active_lanes;
  Slot released_lanes;  ///< those that went on together from the last Converge
  Slot mode;
  Slot spare;  ///< four scalars for the engine's own use

  friend bool operator==(const RegisterLayout&, const RegisterLayout&) = default;

  [[nodiscard]] unsigned rows() const { return wave_size / kRowLanes; }
  [[nodiscard]] u32 vector_offset(unsigned index, unsigned row) const {
    return (scalars * 4) + (((row * vectors) + index) * kRowBytes);
  }
  [[nodiscard]] u32 bytes() const { return vector_offset(0, rows()); }
};

}  // namespace lanewise::sim
