// Gives stores by different workgroups to one place the result of the workgroups' order, without making any wait.
//
// A thread that runs a batch of workgroups ahead of its turn stores to memory as usual, and also logs each store. The
// log is replayed once all lower batches have ended and have been replayed. So the last write to any byte is always
// that of the highest workgroup that stored to it. A replay writes no byte that its own batch did not write, and leaves
// it with that batch's last value, so the rest of a race-free kernel cannot notice it.
#pragma once

#include "sim/machine/wave.hpp"

namespace lanewise::sim {

class StoreLog {
 public:
  void add(u8* host, std::span<const u8> bytes);
  /// For a Store that has just been done. Leaves out the lanes that did not go to a buffer.
  void add(const Op& op, const WaveContext& context);
  /// Does the stores again, and forgets them.
  void replay();

  [[nodiscard]] size_t size() const { return entries_.size(); }
  /// Its thread should wait for the turn, after which it needs no log.
  [[nodiscard]] bool is_full() const { return size() >= kMostEntries; }

 private:
  static constexpr size_t kMostEntries = size_t{1} << 18;

  struct Entry {
    u8* host;
    u32 value;
    u32 bytes;
  };
  std::vector<Entry> entries_;
};

}  // namespace lanewise::sim
