// A launch file, read and checked. docs/launch-files.md describes the format.
#pragma once

#include <optional>

#include "config/data.hpp"
#include "config/signature.hpp"

namespace lanewise::config {

/// Device memory that the file names: a buffer, or a variable in the code.
struct Buffer {
  std::string name;
  std::string place;
  const ElementType* type = nullptr;
  std::optional<Data> data;  ///< absent for a variable that keeps its own value
  bool is_variable = false;
  /// Its type only says how to write its bits, so it fits any parameter.
  bool is_bits = false;
};

/// A pointer among an argument's bytes.
struct Pointer {
  u64 position = 0;
  size_t buffer = 0;
  i64 byte_offset = 0;
};

struct ListedLaunch {
  sim::LaunchRequest request;
  std::vector<std::vector<Pointer>> pointers;  ///< for each argument
  std::vector<ArgumentType> types;             ///< the same
};

struct Tolerance {
  std::optional<u64> ulps;
  double relative = 0;
  double absolute = 0;
};

struct Expectation {
  size_t buffer = 0;
  std::string place;
  std::optional<Data> data;
  std::string sha256;
  std::optional<Tolerance> tolerance;
};

struct Save {
  size_t buffer = 0;
  std::string place;
  Path path;
};

struct LaunchFile {
  std::string name;
  Path code;
  std::string target;
  std::vector<std::string> flags;
  std::vector<Buffer> buffers;
  std::vector<ListedLaunch> launches;
  std::vector<Expectation> expectations;
  std::vector<Save> saves;
  std::vector<Path> data_files;
};

LaunchFile read_launch_file(const Path& path);

}  // namespace lanewise::config
