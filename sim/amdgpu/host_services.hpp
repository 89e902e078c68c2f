// The host's side of HIP's printf and assert, in both of their forms, as ROCm's device libraries expect it.
#pragma once

#include <map>
#include <vector>

#include "memory/global_memory.hpp"

namespace lanewise::sim::amd {

/// The default form: waves push packets on a stack, and ring a doorbell.
class Hostcall {
 public:
  explicit Hostcall(memory::Arena& arena);

  [[nodiscard]] u64 address() const { return buffer_->address; }

  /// Answers the packets that are ready, and adds the messages that they complete to `printed`.
  void serve(std::string& printed);

 private:
  void serve_lane(std::span<u64, 8> payload, std::string& printed);

  const memory::Allocation* buffer_;
  std::map<u64, std::vector<u64>> messages_;
  u64 next_message_ = 0;
};

/// -mprintf-kind=buffered: waves append to a buffer that is read after the launch.
class PrintfBuffer {
 public:
  explicit PrintfBuffer(memory::Arena& arena);

  [[nodiscard]] u64 address() const { return buffer_->address; }

  /// `formats` are those of the code object's metadata.
  void drain(std::span<const std::string> formats, std::string& printed) const;

 private:
  const memory::Allocation* buffer_;
};

}  // namespace lanewise::sim::amd
