#include "base/file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <system_error>

#include "base/error.hpp"

namespace lanewise {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

FileHandle open_for_reading(const Path& path) {
  FileHandle file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw bad_input("cannot read {}: {}", path.string(), last_error());
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw bad_input("cannot read {}: it is a folder", path.string());
  return file;
}

std::string read_file(const Path& path, u64 limit) {
  const FileHandle file = open_for_reading(path);
  const auto too_large = [&] { return bad_input("{} is larger than the limit of {} MiB", path.string(), limit >> 20); };
  std::error_code no_size;
  if (const u64 size = fs::file_size(path, no_size); !no_size && size > limit) throw too_large();
  std::string text;
  std::array<char, 1 << 16> chunk;
  while (std::feof(file.get()) == 0) {
    text.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw bad_input("cannot read {}: {}", path.string(), last_error());
    if (text.size() > limit) throw too_large();
  }
  return text;
}

Replacement::Replacement(Path destination) : destination_(std::move(destination)) {
  static std::atomic<unsigned> serial;
  std::error_code absent;
  const fs::file_status old = fs::status(destination_, absent);
  if (fs::exists(old)) {
    if (!fs::is_regular_file(old)) throw bad_input("cannot write {}: it is not a plain file", destination_.string());
    if (access(destination_.c_str(), W_OK) != 0) fail();
    destination_ = fs::canonical(destination_);  // keeps a link pointing at the new file
  }
  temporary_ = destination_.parent_path() / fmt::format(".lanewise-{}-{}", getpid(), serial++);
  file_.reset(std::fopen(temporary_.c_str(), "wbxe"));
  if (!file_) fail();
  if (fs::exists(old)) fchmod(fileno(file_.get()), static_cast<mode_t>(old.permissions()));
}

Replacement::~Replacement() {
  std::error_code ignored;
  if (file_) fs::remove(temporary_, ignored);
}

void Replacement::fail() const { throw bad_input("cannot write {}: {}", destination_.string(), last_error()); }

void Replacement::write(std::span<const u8> bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() || std::fflush(file_.get()) != 0) fail();
}

void Replacement::commit() {
  if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) fail();
  file_.reset();
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = fs::temp_directory_path() / "lanewise-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw bad_input("cannot make the folder {}: {}", pattern, last_error());
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Path TemporaryFolder::add(const Path& name, std::string_view text) const {
  const Path path = path_ / name;
  fs::create_directories(path.parent_path());
  Replacement file(path);
  file.write(bytes_of(text));
  file.commit();
  return path;
}

}  // namespace lanewise
