// What the checks are asked to look for, and what they found.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/machine/launch.hpp"

namespace lanewise::sim {

enum class Check : u8 { Waitcnt, Hazards, Races, Uninit };

constexpr std::array<std::string_view, 4> kCheckNames{"waitcnt", "hazards", "races", "uninit"};

/// One instruction's part in a finding.
struct Party {
  std::string action;  ///< such as "reads v1"
  u64 address = 0;
  u64 workgroup = 0;  ///< its index in the grid
  unsigned wave = 0;
  std::optional<unsigned> lane;

  /// Filled in when the launch ends.
  CodePlace code;
  Dim3 position{};
};

struct Finding {
  Check check = Check::Waitcnt;
  /// For what is disputed, or known only from compilers' workarounds. It changes no status.
  bool is_warning = false;
  std::string message;
  std::vector<Party> parties;  ///< the one at fault first
  u64 count = 1;
};

/// Keeps one finding for each place in the code: the one from the lowest workgroup.
class Findings {
 public:
  struct Key {
    Check check;
    u8 rule = 0;
    u64 address = 0;
    u64 other_address = 0;

    friend auto operator<=>(const Key&, const Key&) = default;
  };

  /// Calls `make` for the details only if they are kept.
  template <class Make>
  void add(const Key& key, u64 workgroup, Make make) {
    const auto known = found_.find(key);
    if (known != found_.end() && known->second.parties[0].workgroup <= workgroup) {
      ++known->second.count;
      return;
    }
    Finding finding = make();
    finding.check = key.check;
    keep(key, std::move(finding));
  }

  void merge(Findings other);

  /// In the order of the checks, and then of the code.
  [[nodiscard]] std::vector<Finding> described(const Launch& launch) const;

 private:
  void keep(const Key& key, Finding finding);

  std::map<Key, Finding> found_;
};

}  // namespace lanewise::sim
