// The handlers for one host instruction set.
#pragma once

#include <string_view>

#include "sim/interpreter/step.hpp"

namespace lanewise::sim {

struct alignas(64) Line {
  std::array<u8, 64> bytes;
};

/// An operation is found by the types of its result and its first source.
struct ComputeHandlers {
  Operation operation;
  Type result;
  Type source;
  Handler once;
  Handler lanes;
  Handler common;  ///< lanes, for a Control with nothing unusual in it
};

/// Takes the entries one by one, so that code built for one instruction set needs no container.
class HandlerSet {
 public:
  void add(const ComputeHandlers& handlers);
  [[nodiscard]] const ComputeHandlers& find(const Op& op) const;

  /// Null where there is no fast path.
  Handler (*memory_handler)(const Op& op) = nullptr;
  /// By the rows of a wave, less one. Each goes on to the next step if a lane is as watched, and else to the one after.
  std::array<Handler, 2> watch{};
  /// In whole host registers, so that the loads that follow need not wait for the stores.
  void (*copy_lines)(const Line* lines, const u32* offsets, size_t count, u8* registers) = nullptr;
  Handler matrix_product = nullptr;
  Handler gather_within_row = nullptr;
  Handler gather_across_rows = nullptr;
  Handler (*exit_handler)(Exit::Kind kind, bool wide_operand, unsigned wave_size, bool tracks_scoreboard) = nullptr;
  Handler (*count_handler)(unsigned wave_size) = nullptr;

 private:
  std::array<std::vector<ComputeHandlers>, 256> by_operation_;
};

enum class HostSimd : u8 { Portable, Avx2, Avx512 };

/// Those that this computer can run, the fastest last.
std::vector<HostSimd> available_simd();
std::string_view name_of(HostSimd simd);
const HandlerSet& handlers_for(HostSimd simd);

#define LANEWISE_DECLARE_HANDLERS(simd)       \
  namespace simd {                            \
  void add_bit_handlers(HandlerSet& set);     \
  void add_integer_handlers(HandlerSet& set); \
  void add_float_handlers(HandlerSet& set);   \
  void add_special_handlers(HandlerSet& set); \
  void add_ptx_handlers(HandlerSet& set);     \
  void add_matrix_handlers(HandlerSet& set);  \
  void add_memory_handlers(HandlerSet& set);  \
  void add_flow_handlers(HandlerSet& set);    \
  }
LANEWISE_DECLARE_HANDLERS(portable)
LANEWISE_DECLARE_HANDLERS(avx2)
LANEWISE_DECLARE_HANDLERS(avx512)
#undef LANEWISE_DECLARE_HANDLERS

}  // namespace lanewise::sim
