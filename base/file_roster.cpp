#include "base/file_roster.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"

namespace lanewise {

void FileRoster::add_input(const Path& path, const std::string& role) {
  add(path, path, {.role = role, .is_written = false});
}

void FileRoster::add_output(const Path& path, const std::string& role) {
  const Destination destination(path);
  if (standard_output_role_ && destination.descriptor == STDOUT_FILENO)
    throw bad_input("{} and {} would both write to standard output", role, *standard_output_role_);
  if (!destination.is_stream) add(path, destination.path, {.role = role, .is_written = true});
}

void FileRoster::add(const Path& path, const Path& resolved, const Use& use) {
  struct stat file{};
  const bool exists = stat(resolved.c_str(), &file) == 0;
  if (!exists && (!use.is_written || stat((resolved.parent_path() / ".").c_str(), &file) != 0)) return;
  const auto [entry, is_new] =
      uses_.try_emplace({file.st_dev, file.st_ino, exists ? "" : resolved.filename().string()}, use);
  const Use& earlier = entry->second;
  if (is_new || (!use.is_written && !earlier.is_written)) return;
  if (use.is_written && earlier.is_written)
    throw bad_input("{} and {} would both write {}; give each a file of its own", earlier.role, use.role,
                    path.string());
  throw bad_input("{} would replace {}, which is {}; write to another file", use.is_written ? use.role : earlier.role,
                  path.string(), use.is_written ? earlier.role : use.role);
}

}  // namespace lanewise
