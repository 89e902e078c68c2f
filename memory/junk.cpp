#include "memory/junk.hpp"

#include <cstring>
#include <random>

namespace lanewise::memory {

Junk Junk::seeded(u64 seed) {
  Junk junk(0);
  std::mt19937_64 random(seed);
  for (size_t offset = 0; offset < kBytes; offset += 8) {
    // Every half is an ordinary float, since idle lanes full of NaNs would keep the host on its slow paths.
    const u64 bits = (random() & 0xdfff'dfff'dfff'dfff) | 0x0400'0400'0400'0400;
    std::memcpy(&junk.bytes_[offset], &bits, sizeof bits);
  }
  return junk;
}

Junk Junk::all(u8 byte) { return Junk(byte); }

void Junk::fill(std::span<u8> bytes, u64 position) const {
  for (position %= kBytes; !bytes.empty(); position = 0) {
    const size_t count = std::min<size_t>(bytes.size(), kBytes - position);
    std::memcpy(bytes.data(), &bytes_[position], count);
    bytes = bytes.subspan(count);
  }
}

}  // namespace lanewise::memory
