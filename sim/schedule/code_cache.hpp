// All the code that has been made for one kernel. It lives as long as the kernel is loaded.
#pragma once

#include <any>

#include "base/recently_used.hpp"
#include "sim/interpreter/interpreter.hpp"
#include "sim/jit/history.hpp"

namespace lanewise::sim {

/// A Program, and what the engines have made of it for one host instruction set.
struct CachedCode {
  std::unique_ptr<const Program> program;
  HostSimd simd = HostSimd::Portable;
  std::vector<BoundCode> blocks;  ///< by thread
  jit::History compiled;
};

class CodeCache {
 public:
  /// Calls `make()` for the Program if it is new. That must depend on nothing but the kernel and `key`.
  /// The result is valid until the next call.
  template <class Make>
  CachedCode& find(const CodeKey& key, HostSimd simd, Make make) {
    return variants_.find([&](const CachedCode& code) { return code.program->key == key && code.simd == simd; },
                          [&] { return CachedCode{.program = make(), .simd = simd}; });
  }

  /// What an instruction set has found out about the code, from which it chooses a key.
  template <class Analysis>
  Analysis& analysis() {
    if (!analysis_.has_value()) analysis_ = Analysis{};
    return std::any_cast<Analysis&>(analysis_);
  }

 private:
  std::any analysis_;
  RecentlyUsed<CachedCode, 8> variants_;
};

}  // namespace lanewise::sim
