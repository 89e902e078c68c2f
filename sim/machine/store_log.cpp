#include "sim/machine/store_log.hpp"

#include <cstring>

#include "sim/machine/observer.hpp"

namespace lanewise::sim {

void StoreLog::add(u8* host, std::span<const u8> bytes) {
  for (size_t done = 0; done < bytes.size(); done += 4) {
    Entry& entry = entries_.emplace_back(host + done, 0, static_cast<u32>(std::min<size_t>(bytes.size() - done, 4)));
    std::memcpy(&entry.value, &bytes[done], entry.bytes);
  }
}

void StoreLog::add(const Op& op, const WaveContext& context) {
  const LaneAccesses lanes(op, context);
  size_t count = entries_.size();
  entries_.resize(count + (static_cast<size_t>(std::popcount(lanes.global)) * ((lanes.bytes + 3) / 4)));
  memory::Window buffer;
  const unsigned word_distance = op.sources[2].varies_by_lane() ? kRowLanes : 1;
  for_each_lane(lanes.global, [&](unsigned lane) {
    const u64 address = lanes.addresses[lane];
    if (!buffer.holds(address, 1)) buffer = *context.memory.global->find(address);
    const u32* data = context.word(op.sources[2], 0, lane);
    for (unsigned done = 0; done < lanes.bytes; done += 4, data += word_distance)
      entries_[count++] = {buffer.at(address + done), *data, std::min(lanes.bytes - done, 4U)};
  });
}

void StoreLog::replay() {
  for (const Entry& entry : entries_)
    entry.bytes == 4 ? std::memcpy(entry.host, &entry.value, 4) : std::memcpy(entry.host, &entry.value, entry.bytes);
  entries_.clear();
}

}  // namespace lanewise::sim
