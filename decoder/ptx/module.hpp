// A PTX module, parsed and checked.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>

#include "decoder/gpu.hpp"
#include "decoder/ptx/form.hpp"

namespace lanewise::ptx {

enum class StateSpace : u8 { Generic, Global, Constant, Shared, Local, Parameter, Opaque };

/// The state space that a qualifier or directive names, without its dot. Generic if it names none.
StateSpace space_named(std::string_view word);

// clang-format off
enum class Special : u8 {
  ThreadId, BlockSize, BlockId, GridSize, LaneId, WarpId, WarpCount, ProcessorId, ProcessorCount, GridId,
  LanesEqual, LanesBelow, LanesAtMost, LanesAbove, LanesAtLeast, Clock, ClockHigh, DynamicShared, TotalShared,
  Environment, NotModelled,
};

// clang-format on

constexpr bool varies_by_thread(Special special) {
  using enum Special;
  return special == ThreadId || special == LaneId || special == LanesEqual || special == LanesBelow ||
         special == LanesAtMost || special == LanesAbove || special == LanesAtLeast;
}

struct Operand {
  enum class Kind : u8 { Absent, Register, Constant, Special, Variable, Function, Label, LabelList, Prototype };

  Kind kind = Kind::Absent;
  bool negated = false;
  bool is_result = false;
  bool is_address = false;  ///< in square brackets
  /// Among the instruction's operands. The elements of a vector share one, as do the two sides of a bar.
  u8 position = 0;
  /// Into the function's registers, instructions or label lists, or the module's variables or functions.
  u32 index = 0;
  /// A constant's bits in the instruction's type, an offset, or a special register's axis.
  u64 value = 0;

  [[nodiscard]] bool is(Kind other) const { return kind == other; }
};

/// The positions of a call's operands.
enum CallOperand : u8 { kCallResults, kCallee, kCallArguments };

/// The position of the register in `array[register + 1]`, which comes after all the other operands.
constexpr u8 kArrayIndex = 100;

struct SourceLine {
  u32 file = 0;
  u32 line = 0;
};

struct Instruction {
  const Form* form = nullptr;
  Operand guard;
  std::vector<Operand> operands;
  std::string_view text;
  u32 line = 0;
  SourceLine source;

  /// Empty if the operand was left out.
  [[nodiscard]] std::span<const Operand> at(unsigned position) const;
  [[nodiscard]] Role role() const { return form->role; }
};

/// A field of an initialiser that holds an address.
struct Relocation {
  u64 offset = 0;
  unsigned bytes = 0;
  unsigned shift = 0;  ///< in bits, for a field that takes one byte of the address
  bool generic = false;
  Operand target;
};

enum class Linkage : u8 { Static, Extern, Visible, Weak, Common };

struct Variable {
  /// What a .param variable is to the function that declares it.
  enum class Passing : u8 { Own, Input, Result };

  std::string_view name;
  Passing passing = Passing::Own;
  StateSpace space = StateSpace::Global;
  const DataType* type = nullptr;
  u64 size = 0;
  u64 alignment = 1;
  bool is_array = false;
  bool is_extern = false;
  bool shadows = false;     ///< another of its name is in scope
  bool is_pointer = false;  ///< a kernel's parameter with .ptr
  StateSpace pointee = StateSpace::Generic;
  u64 pointee_alignment = 4;
  /// Its first bytes; the rest are zeros.
  std::vector<u8> contents;
  std::vector<Relocation> relocations;
};

struct Function {
  std::string_view name;
  u32 index = 0;  ///< among the module's
  u32 line = 0;
  bool is_kernel = false;
  bool is_defined = false;
  bool address_taken = false;
  std::optional<u32> alias_of;
  /// Variables or registers.
  std::vector<Operand> results;
  std::vector<Operand> parameters;
  /// Those of the function's body that are in the local or parameter space.
  std::vector<u32> frame_variables;
  /// Those of its body that are in shared memory, which take room even if nothing uses them.
  std::vector<u32> shared_variables;
  std::vector<const DataType*> registers;
  std::vector<std::string_view> register_names;  ///< the elements of a vector share one
  /// The last is the return that the closing brace stands for.
  std::vector<Instruction> instructions;
  std::vector<std::vector<u32>> label_lists;
  std::optional<std::array<u32, 3>> required_block;
  u64 max_block = 1024;
  bool needs_cluster = false;
};

struct Module {
  /// The string views point into this.
  std::unique_ptr<const std::string> text;
  Gate target;  ///< with the module's own version
  const Gpu* gpu = nullptr;
  std::string_view target_name;  ///< as the text has it
  std::deque<Form> forms;
  std::deque<std::string> joined_spellings;  ///< of instructions that have space between their qualifiers
  std::vector<Variable> variables;
  std::deque<Function> functions;
  std::map<u32, std::string_view> files;

  /// The function itself, or the one that it is an alias of.
  [[nodiscard]] const Function& definition_of(u32 function) const {
    return functions[functions[function].alias_of.value_or(function)];
  }
};

/// Throws status 2 with line, column and the line's text, and status 4 for a declaration that is not modelled.
Module parse_module(std::string text);

/// Whether the first thing in `text` is the directive that PTX starts with.
bool looks_like_ptx(std::string_view text);

/// Whether a file is a cubin or a fatbin, or a host program with one in it.
bool has_cuda_binary(std::string_view file);

/// The PTX in such a file. `target` may be empty.
std::vector<std::string> extract_ptx(std::string_view file, std::string_view target);

}  // namespace lanewise::ptx
