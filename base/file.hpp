// Files, with errors that name the file and the cause.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "base/integers.hpp"

namespace lanewise {

using Path = std::filesystem::path;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }  // NOLINT(cert-err33-c): writers flush first
};
using FileHandle = std::unique_ptr<std::FILE, CloseFile>;

FileHandle open_for_reading(const Path& path);

/// Refuses a file of more than `limit` bytes.
std::string read_file(const Path& path, u64 limit);

inline std::span<const u8> bytes_of(std::string_view text) {
  return {reinterpret_cast<const u8*>(text.data()), text.size()};
}
inline std::string_view as_text(std::span<const u8> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Written beside its destination, which it replaces whole at commit(). Without that, it leaves nothing behind.
class Replacement {
 public:
  explicit Replacement(Path destination);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  void write(std::span<const u8> bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  Path destination_;
  Path temporary_;
  FileHandle file_;
};

/// A new folder that is removed with all it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] Path operator/(const Path& name) const { return path_ / name; }
  /// Writes a file in the folder, and gives its path.
  Path add(const Path& name, std::string_view text) const;  // NOLINT(*-use-nodiscard)

 private:
  Path path_;
};

}  // namespace lanewise
