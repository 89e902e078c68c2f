// A file of LLVM IR, as text or bitcode. Any thread may call these.
#pragma once

#include <memory>
#include <mutex>

#include "verify/build.hpp"
#include "verify/subject.hpp"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace lanewise::verify {

class Source {
 public:
  /// `triple` gives the data layout; if it is empty, the file's own does. Throws status 2 for bad IR.
  Source(std::string name, std::shared_ptr<const std::string> bytes, const std::string& triple);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& bytes() const { return *bytes_; }
  [[nodiscard]] std::string triple() const;
  /// The first that a function names; may be empty.
  [[nodiscard]] std::string processor() const;
  /// Those that have a body.
  [[nodiscard]] std::vector<std::string> functions() const;

  /// The file with the bodies of only these functions and all that they need. Text stays text, which any llc can read.
  [[nodiscard]] std::string extract(std::span<const std::string> functions) const;

  /// Throws status 4 for what the reference does not model.
  [[nodiscard]] std::unique_ptr<Subject> translate(const std::string& function, const Build& build) const;

 private:
  std::string name_;
  std::shared_ptr<const std::string> bytes_;
  std::unique_ptr<llvm::LLVMContext> context_;
  std::unique_ptr<llvm::Module> module_;
  mutable std::mutex mutex_;
};

}  // namespace lanewise::verify
