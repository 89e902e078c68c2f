// A launch file, read and checked. docs/launch-files.md describes the format.
#pragma once

#include <optional>

#include "config/data.hpp"
#include "sim/launch.hpp"

namespace lanewise::config {

/// Device memory that the file names: a buffer, or a variable in the code.
struct Buffer {
  std::string name;
  std::string place;
  const ElementType* type = nullptr;
  std::optional<Data> data;  ///< absent for a variable that keeps its own value
  bool is_variable = false;
};

/// A pointer among an argument's bytes.
struct Pointer {
  u64 position = 0;
  size_t buffer = 0;
  i64 byte_offset = 0;
};

struct Launch {
  sim::LaunchRequest request;
  std::vector<std::vector<Pointer>> pointers;  ///< for each argument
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
  std::vector<Launch> launches;
  std::vector<Expectation> expectations;
  std::vector<Save> saves;
};

LaunchFile read_launch_file(const Path& path);

}  // namespace lanewise::config
