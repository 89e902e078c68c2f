// A row says what an instruction means, once for all generations. Each generation gives its rows numbers.
#pragma once

#include <array>
#include <string_view>

#include "base/grade.hpp"
#include "base/operation_traits.hpp"
#include "decoder/features.hpp"

namespace lanewise::amdgpu {

/// A space of opcode numbers. VOP1, VOP2 and VOPC opcodes stand in Valu under their VOP3 numbers,
/// and flat, global, scratch and untyped buffer opcodes share Vmem.
enum class Table : u8 {
  Sop1,
  Sop2,
  Sopk,
  Sopc,
  Sopp,
  Smem,
  Valu,
  Vop3p,
  Vopd,
  Ds,
  Vmem,
  Mtbuf,
  Mimg,
  Export,
  Interp,
  LdsDirect,
};

constexpr bool is_scalar_alu(Table table) {
  return table == Table::Sop1 || table == Table::Sop2 || table == Table::Sopk || table == Table::Sopc;
}
constexpr bool is_vector_alu(Table table) {
  return table == Table::Valu || table == Table::Vop3p || table == Table::Vopd;
}
constexpr bool is_vector_memory(Table table) { return table == Table::Vmem || table == Table::Mtbuf; }
constexpr bool is_vector(Table table) { return !is_scalar_alu(table) && table != Table::Sopp && table != Table::Smem; }

// clang-format off
/// How an instruction applies its operation to its operands.
enum class Shape : u8 {
  // Arithmetic
  Plain,
  Repeated,       ///< op(op(a, b), c)
  Opposed,        ///< min(max(a, b), c) or max(min(a, b), c); the operation is the inner one
  PackPair,       ///< op(a) in the low half and op(b) in the high half
  Accumulate,     ///< the destination is also the last source
  LiteralFactor,  ///< op(a, literal, b)
  LiteralAddend,  ///< op(a, b, literal)
  Compare, CompareExec, Select, CarryOut, CarryInOut, ReadsVcc, CountLanes, WideQuadSad,
  Mix, Dot, Wmma,
  // Moves between lanes and registers
  ReadFirstLane, ReadLane, WriteLane, PermuteRow, SwapWaveHalves, Swap, MoveRelative, SwapRelative,
  // Scalar state
  ConditionalMove, SelectsFirst, SaveExec, WriteExec, GetRegister, SetRegister, SetRounding, SetDenormals,
  SetSkip, IndexOn, IndexOff, SetIndex, SetIndexMode, Clock,
  // Control
  GetPc, Jump, Call, Branch, Fork, Join, SubvectorBegin, SubvectorEnd, End, Barrier, Sleep, Trap, Message,
  MessageWithResult, Wait,
  Hint,  ///< steers caches, issue or tracing, and by the manual changes no register or memory
  // Memory
  Load, Store, Atomic, LoadPair, StorePair, ExchangePair, AtomicInMemory, LoadFormatted, StoreFormatted,
  StoreFromLds, Append, Swizzle, Scatter, Gather,
  // These stop a run
  Illegal, Graphics, Gds, Debugger,
};

/// Whether it only computes its row's operation.
constexpr bool is_arithmetic(Shape shape) {
  using enum Shape;
  switch (shape) {
    case Plain: case Repeated: case Opposed: case PackPair: case Accumulate: case LiteralFactor: case LiteralAddend:
    case Compare: case CompareExec: case Select: case CarryOut: case CarryInOut: case ReadsVcc: case CountLanes:
    case WideQuadSad: case Mix: case Dot: case Wmma: return true;
    default: return false;
  }
}
// clang-format on

enum Flag : u32 {
  kReversed = 1U << 0,       ///< the operation takes the first two sources the other way round
  kSccNonZero = 1U << 1,     ///< SCC says whether the result is not zero
  kNoVop3 = 1U << 2,         ///< has no VOP3 form
  kModifiers = 1U << 3,      ///< takes abs and neg though it is no float operation
  kSaturates = 1U << 4,      ///< an integer operation that obeys the clamp bit
  kOpSel = 1U << 5,          ///< takes op_sel where not all opcodes do, and on GFX9 keeps a result's other half
  kAlwaysFlushes = 1U << 6,  ///< flushes denormals whatever MODE says
  kTowardZero = 1U << 7,     ///< rounds toward zero whatever MODE says
  kSignsInNeg = 1U << 8,     ///< neg[0] and neg[1] mean that a source is signed
  kSignExtends = 1U << 9,    ///< a narrow load
  kHalf = 1U << 10,          ///< the data is the low half of a register, or packed halves
  kHighHalf = 1U << 11,      ///< the data is the high half of a register
  kReturns = 1U << 12,       ///< an LDS atomic that gives the old value
  kStride64 = 1U << 13,      ///< offsets count 64 elements
  kAddLane = 1U << 14,       ///< the address comes from the lane number
  kFlat = 1U << 15,          ///< the address forms that a memory opcode has
  kGlobal = 1U << 16,
  kScratch = 1U << 17,
  kBuffer = 1U << 18,
  kInexact = 1U << 19,   ///< the manuals give only an error bound, or nothing
  kAcquires = 1U << 20,  ///< invalidates the caches through which other workgroups' stores are seen
  kReadsM0 = 1U << 21,   ///< though no operand names it
  kRayQuery = 1U << 22,  ///< an image opcode whose address is a node, of its source's type, and a ray
};

/// The variant of Shape::Branch.
enum BranchCondition : u8 { kAlways, kIfSccZero, kIfScc, kIfVccZero, kIfVcc, kIfExecZero, kIfExec, kIfDebugging };

/// The variant of Shape::MoveRelative and Shape::SwapRelative.
enum RelativeOperands : u8 { kRelativeSource = 1, kRelativeDestination = 2, kSeparateIndices = 4 };

/// The variant of Shape::Hint, Shape::Wait and the like: what the immediate is.
enum ImmediateKind : u8 {
  kNoImmediate,
  kNumber,
  kHexNumber,
  kWaitStates,
  kCounters,  ///< several, as the generation lays them out
  kLoadCount,
  kStoreCount,
  kExportCount,
  kLdsAndScalarCount,
  kIdle,  ///< none; it waits for everything
  kDependencies,
  kAluDelay,
  kVersion,
  kMessage,
};

/// The variant of an LDSDIR opcode.
enum ParameterSource : u8 { kHasAttribute = 1 };

/// The variant of an image opcode: what its address holds besides the coordinates.
enum ImageAddress : u8 {
  kExtraWordsMask = 3,
  kSampler = 4,
  kGradients = 8,
  kHalfGradients = 16,
  kLevel = 32,
  kNoCoordinates = 64,
  kFourResults = 128,
};

struct Row {
  std::string_view name;  ///< GFX11's, or else that of the newest generation before it that has the instruction
  Shape shape;
  std::array<Type, 4> types{};  ///< the destination, then the sources in assembly order
  Operation operation = Operation::Unset;
  u8 variant = 0;  ///< of the operation or the shape; for loads and stores, the bytes or components moved
  u32 flags = 0;
  Features needs{};  ///< of a processor whose generation lists it

  [[nodiscard]] constexpr bool has(u32 flag) const { return (flags & flag) != 0; }
  [[nodiscard]] constexpr Type result() const { return types[0]; }
  [[nodiscard]] constexpr Type source(unsigned index) const { return types[index + 1]; }
  [[nodiscard]] constexpr bool is_transcendental() const { return traits_of(operation).is_transcendental; }
};

/// A row as one generation has it.
struct Opcode : Row {
  std::string_view mnemonic;
  Table table;
  u16 number;
  Grade grade;
};

}  // namespace lanewise::amdgpu
