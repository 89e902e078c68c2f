// Runs a subject's machine code on a trial's inputs.
#pragma once

#include "verify/machine/loaded_code.hpp"
#include "verify/subject.hpp"

namespace lanewise::verify {

constexpr u32 kMostFunctionThreads = 256;
/// Of each thread.
constexpr u32 kStackBytes = 96 << 10;

/// The machine code did something that no input allows.
struct Violation {
  std::string expected;
  std::string found;
  std::optional<u32> thread;
  /// A bad address, a trap or a hang, as against a hazard or a broken convention.
  bool is_fault = false;
};

struct Observed {
  std::optional<Violation> violation;
  std::vector<APInt> results;    ///< each thread's in turn
  std::vector<Address> changed;  ///< bytes of the outputs
  sim::Counters counters;
};

/// Where a result lies when the code ends.
struct Origin {
  sim::Slot in_register;
  u64 in_memory = 0;
};

/// In memory such a vector is packed, but as an argument each element may be padded.
inline bool is_odd_element(const Field& field) {
  return field.elements != 0 && (field.type.bits < 8 || !std::has_single_bit(field.type.bits));
}

class Harness {
 public:
  Harness(const Harness&) = delete;
  Harness& operator=(const Harness&) = delete;
  virtual ~Harness() { code_.restore(); }

  /// Throws status 4 for code that is not modelled.
  Observed run(const Trial& trial, const sim::RunOptions& options);

  /// In the last run.
  [[nodiscard]] APInt read(const Address& address, const ScalarType& type, bool before = false) const;
  [[nodiscard]] Origin origin_of(const Address& address) const;
  /// The offsets of the function's own instructions, as in Counters::executed.
  [[nodiscard]] virtual std::vector<u64> instructions() const = 0;

  /// Its results are in scalar registers.
  bool needs_one_lane = false;

 protected:
  /// Gives the subject's buffers their addresses.
  Harness(LoadedCode& code, Subject& subject);

  virtual void execute(const Trial& trial, const sim::RunOptions& options, sim::Outcome& outcome,
                       Observed& observed) = 0;
  [[nodiscard]] virtual Origin origin_of_result(const Address& /*address*/) const { return {}; }

  /// A thread's part of an object.
  [[nodiscard]] std::span<u8> bytes_of(u32 object, u32 thread) const;
  /// A pointer to global memory is its address.
  [[nodiscard]] APInt argument(const Trial& trial, u32 thread, size_t index, const Field& field) const;
  /// For a kernel whose parameters have these sizes in the code.
  [[nodiscard]] sim::LaunchRequest launch_request(const Trial& trial, std::span<const u64> parameter_bytes) const;
  /// Lays a parameter's fields out as in memory; `first` is the index of its first among all.
  void write_parameter(const Trial& trial, u32 thread, const FormalParameter& formal, size_t first,
                       std::span<u8> into) const;

  LoadedCode& code_;
  Subject& subject_;
  memory::Arena arena_;

 private:
  struct Storage {
    memory::HostBytes own;  ///< unless the device holds it
    memory::Window now;
    std::vector<u8> before;
  };

  void prepare(const Trial& trial);
  void find_changes(const Trial& trial, Observed& observed);
  [[nodiscard]] u64 position_of(const Address& address) const;

  std::map<u32, Storage> storage_;
  bool has_variables_ = false;
  /// The bytes that differ from their object's contents.
  std::vector<Address> dirty_;
};

/// A narrow value in `width` bits. What is above it is junk, unless the formal says how to extend it.
APInt extended(const APInt& bits, unsigned width, const FormalParameter& formal, u64 junk_seed);
/// The violation, if a result is not extended as its formal promises.
std::optional<Violation> check_extension(const APInt& wide, unsigned bits, const FormalParameter& formal, u32 thread);

}  // namespace lanewise::verify
