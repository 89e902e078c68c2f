// The files that one command reads and writes, so that no output replaces an input or another output.
#pragma once

#include <map>
#include <tuple>

#include "base/file.hpp"

namespace lanewise {

/// Two names count as one file whatever links or spellings lead to it. A clash throws status 2, whichever side of it
/// comes second. `role` names the file in that error, as in "the launch file" or "--trace".
class FileRoster {
 public:
  void add_input(const Path& path, const std::string& role);
  /// Also throws if the file cannot be written. Nothing is opened.
  void add_output(const Path& path, const std::string& role);

  /// From now on no output may go to standard output.
  void reserve_standard_output(std::string role) { standard_output_role_ = std::move(role); }

 private:
  /// A file's device and inode. For one that does not exist yet, those of its folder, and its name.
  using Identity = std::tuple<u64, u64, std::string>;
  struct Use {
    std::string role;
    bool is_written;
  };

  void add(const Path& path, const Path& resolved, const Use& use);

  std::map<Identity, Use> uses_;
  std::optional<std::string> standard_output_role_;
};

}  // namespace lanewise
