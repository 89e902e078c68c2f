#include "base/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <system_error>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/text.hpp"

namespace lanewise {
namespace {

namespace fs = std::filesystem;

Error too_large(const Path& path, u64 limit) {
  return bad_input("{} is larger than the limit of {} MiB", path.string(), limit >> 20);
}

Error cannot_write(const Path& path, std::string_view cause) {
  return bad_input("cannot write {}: {}", path.string(), cause);
}

Path folder_of(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

/// The number in a name such as /dev/fd/3.
std::optional<int> descriptor_named(const Path& path) {
  std::error_code absent;
  if (!fs::equivalent(folder_of(path), "/proc/self/fd", absent)) return std::nullopt;
  return parse_unsigned(path.filename().string());
}

bool is_open_as(const struct stat& file, int descriptor) {
  struct stat open{};
  return fstat(descriptor, &open) == 0 && open.st_dev == file.st_dev && open.st_ino == file.st_ino;
}

Path new_folder() {
  std::error_code error;
  const Path parent = fs::temp_directory_path(error);
  if (error) throw bad_input("cannot use the folder for temporary files, which TMPDIR names: {}", error.message());
  std::string pattern = fs::absolute(parent) / "lanewise-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw bad_input("cannot make the folder {}: {}", pattern, last_system_error());
  return pattern;
}

std::function<void()> remover_of(Path path) {
  return [path = std::move(path)] {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  };
}

}  // namespace

std::string last_system_error() { return std::generic_category().message(errno); }

std::string ending_of(const Path& path) { return lower_case(path.extension().string()); }

FileHandle open_for_reading(const Path& path) {
  FileHandle file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw bad_input("cannot read {}: {}", path.string(), last_system_error());
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw bad_input("cannot read {}: it is a folder", path.string());
  return file;
}

std::string read_file(const Path& path, u64 limit) {
  const FileHandle file = open_for_reading(path);
  std::error_code no_size;
  if (const u64 size = fs::file_size(path, no_size); !no_size && size > limit) throw too_large(path, limit);
  return read_rest(*file, path, limit);
}

std::string read_rest(std::FILE& file, const Path& name, u64 limit) {
  std::string text;
  std::array<char, 1 << 16> chunk;
  while (std::feof(&file) == 0) {
    text.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), &file));
    if (std::ferror(&file) != 0) throw bad_input("cannot read {}: {}", name.string(), last_system_error());
    if (text.size() > limit) throw too_large(name, limit);
    throw_if_interrupted();
  }
  return text;
}

Destination::Destination(const Path& name) : path(name) {
  if (name.empty()) throw bad_input("the name of a file to write is empty");
  struct stat file{};
  const bool exists = stat(name.c_str(), &file) == 0;
  if (!exists && errno != ENOENT) throw cannot_write(name, last_system_error());
  if (exists && S_ISDIR(file.st_mode)) throw cannot_write(name, "it is a folder");
  while (fs::is_symlink(path) && !(descriptor = descriptor_named(path)))
    path = folder_of(path) / fs::read_symlink(path);
  for (const int standard : {STDERR_FILENO, STDOUT_FILENO}) {
    if (exists && !S_ISCHR(file.st_mode) && is_open_as(file, standard)) descriptor = standard;
  }
  is_stream = descriptor || (exists && !S_ISREG(file.st_mode));
  if (descriptor) return;
  if ((exists && access(path.c_str(), W_OK) != 0) || (!is_stream && access(folder_of(path).c_str(), W_OK) != 0))
    throw cannot_write(name, last_system_error());
}

Replacement::Replacement(Path name) : name_(std::move(name)), destination_(name_) {
  if (destination_.is_stream) {
    file_.reset(destination_.descriptor ? fdopen(fcntl(*destination_.descriptor, F_DUPFD_CLOEXEC, 0), "wb")
                                        : std::fopen(name_.c_str(), "abe"));
    if (!file_) fail();
    return;
  }
  // A run that was killed may have left a file of the same name.
  static std::atomic<unsigned> serial;
  do {
    temporary_ = folder_of(destination_.path) / fmt::format(".lanewise-{}-{}", getpid(), serial++);
    file_.reset(std::fopen(temporary_.c_str(), "wbxe"));
  } while (!file_ && errno == EEXIST);
  if (!file_) fail();
  remover_.emplace(remover_of(temporary_));
  if (struct stat old{}; stat(destination_.path.c_str(), &old) == 0) fchmod(fileno(file_.get()), old.st_mode);
}

void Replacement::fail() const { throw cannot_write(name_, last_system_error()); }

void Replacement::write(std::span<const u8> bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() || std::fflush(file_.get()) != 0) fail();
}

void Replacement::close() {
  if (file_ && std::fclose(file_.release()) != 0) fail();
}

void Replacement::commit() {
  close();
  if (destination_.is_stream) return;
  if (std::rename(temporary_.c_str(), destination_.path.c_str()) != 0) fail();
  remover_->cancel();
}

TemporaryFolder::TemporaryFolder() : path_(new_folder()), remover_(remover_of(path_)) {}

Path TemporaryFolder::add(const Path& name, std::string_view text) const {
  const Path path = path_ / name;
  fs::create_directories(path.parent_path());
  Replacement file(path);
  file.write(bytes_of(text));
  file.commit();
  return path;
}

}  // namespace lanewise
