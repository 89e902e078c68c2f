#include "sim/checks/origins.hpp"

namespace lanewise::sim {

std::vector<Origins::Key> Origins::keys_of(const Slot& slot, unsigned wave) {
  std::vector<Key> keys;
  if (slot.kind != Slot::Kind::Scalar && slot.kind != Slot::Kind::Vector) return keys;
  for (unsigned word = 0; word < dwords_of(slot.type); ++word)
    keys.push_back({slot.varies_by_lane() ? Home::Vector : Home::Scalar, wave, slot.index + word});
  return keys;
}

std::vector<Origins::Key> Origins::keys_of(const LaneAccesses& lanes, unsigned wave) {
  std::vector<Key> keys;
  for_each_lane(lanes.shared | lanes.scratch, [&](unsigned lane) {
    for (u64 word = 0; 4 * word < lanes.bytes; ++word) {
      keys.push_back(bit(lanes.shared, lane)
                         ? Key{Home::Shared, 0, (lanes.addresses[lane] / 4) + word}
                         : Key{Home::Scratch, wave, (lanes.addresses[lane] + (word * lanes.scratch_stride)) / 4});
    }
  });
  return keys;
}

std::optional<Origins::Origin> Origins::find(const std::vector<Key>& keys) const {
  for (const Key& key : keys) {
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
  }
  return std::nullopt;
}

void Origins::set(const std::vector<Key>& keys, const std::optional<Origin>& origin) {
  for (const Key& key : keys) origin ? void(known_[key] = *origin) : void(known_.erase(key));
}

std::optional<Origins::Origin> Origins::of_sources(const Op& op, unsigned wave, const RegisterShadow& shadow) const {
  if (empty()) return std::nullopt;
  for (const Slot& source : op.sources) {
    if (shadow.undefined_lanes(source, dwords_of(source.type)) == 0) continue;
    if (const std::optional<Origin> origin = find(keys_of(source, wave))) return origin;
  }
  return std::nullopt;
}

std::optional<Origins::Origin> Origins::of_memory(const LaneAccesses& lanes, unsigned wave) const {
  return empty() ? std::nullopt : find(keys_of(lanes, wave));
}

void Origins::set_results(const Op& op, unsigned wave, const std::optional<Origin>& origin, bool keeps_lanes) {
  if (!origin && (keeps_lanes || empty())) return;
  set(keys_of(op.result, wave), origin);
  set(keys_of(op.flag, wave), origin);
}

void Origins::set_memory(const LaneAccesses& lanes, unsigned wave, const std::optional<Origin>& origin) {
  if (origin || !empty()) set(keys_of(lanes, wave), origin);
}

}  // namespace lanewise::sim
