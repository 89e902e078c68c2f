// Files, with errors that name the file and the cause.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/cleanup.hpp"
#include "base/integers.hpp"

namespace lanewise {

using Path = std::filesystem::path;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }  // NOLINT(cert-err33-c): writers flush first
};
using FileHandle = std::unique_ptr<std::FILE, CloseFile>;

/// The text of errno.
std::string last_system_error();

/// Such as ".npy", in lower case.
std::string ending_of(const Path& path);

FileHandle open_for_reading(const Path& path);

/// These refuse more than `limit` bytes.
std::string read_file(const Path& path, u64 limit);
std::string read_rest(std::FILE& file, const Path& name, u64 limit);

inline std::span<const u8> bytes_of(std::string_view text) {
  return {reinterpret_cast<const u8*>(text.data()), text.size()};
}
inline std::string_view as_text(std::span<const u8> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// What writing to a path means.
struct Destination {
  /// Throws status 2 if it cannot be written. Nothing is opened.
  explicit Destination(const Path& name);

  Path path;  ///< with links followed, even to a file that does not exist yet
  /// Set if the program already has it open, as with /dev/stdout.
  std::optional<int> descriptor;
  /// Such a file, a pipe or a device is added to, never replaced.
  bool is_stream = false;
};

/// Written beside its destination, which it replaces whole at commit(). Without that, it leaves nothing behind.
/// A stream is written directly.
class Replacement {
 public:
  explicit Replacement(Path name);

  void write(std::span<const u8> bytes);
  /// Ends the writing, so that many files can wait for commit() without a descriptor each.
  void close();
  void commit();

 private:
  [[noreturn]] void fail() const;

  Path name_;
  Destination destination_;
  Path temporary_;
  std::optional<Cleanup> remover_;
  FileHandle file_;
};

/// A new folder that is removed with all it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] Path operator/(const Path& name) const { return path_ / name; }
  /// Writes a file in the folder, and gives its path.
  Path add(const Path& name, std::string_view text) const;  // NOLINT(*-use-nodiscard)

 private:
  Path path_;
  Cleanup remover_;
};

}  // namespace lanewise
