// A loop on several threads.
#pragma once

#include <functional>

#include "base/integers.hpp"

namespace lanewise {

/// Calls `action` for each index below `count`. After an exception no more start, and that of the lowest index is
/// thrown.
void parallel_for(size_t count, unsigned threads, const std::function<void(size_t)>& action);

}  // namespace lanewise
