#include "memory/scratch.hpp"

#include <algorithm>

namespace lanewise::memory {

void Scratch::extend(u64 size) {
  if (size <= window_.size) return;
  constexpr u64 kStep = 1024;
  size = std::min(round_up(size, kStep), limit());
  bytes_.resize(size + kSlackBytes);
  junk_->fill(std::span(bytes_).subspan(window_.size, size - window_.size), window_.size);
  window_.size = size;
  window_.host = bytes_.data();
}

}  // namespace lanewise::memory
