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

class Entities;

/// A file is read once, since it may be a pipe.
struct IrFile {
  std::string name;
  std::shared_ptr<const std::string> bytes;

  /// Empty for bitcode.
  [[nodiscard]] std::string_view text() const;
};

/// "-" is standard input. A byte order mark is dropped, since llc does not take one.
IrFile read_ir_file(const std::string& name);

class Source {
 public:
  /// `triple` gives the data layout; if it is empty, the file's own does. Throws status 2 for bad IR.
  Source(IrFile file, const std::string& triple);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();

  [[nodiscard]] const std::string& name() const { return file_.name; }
  [[nodiscard]] const std::string& bytes() const { return *file_.bytes; }
  [[nodiscard]] std::string_view text() const { return file_.text(); }
  [[nodiscard]] std::string triple() const;
  /// The first that a function names; may be empty.
  [[nodiscard]] std::string processor() const;
  [[nodiscard]] bool has_shaders() const;
  /// Those that have a body.
  [[nodiscard]] std::vector<std::string> functions() const;

  /// These functions and all that they need, as text. That of bitcode is in LLVM 22's syntax.
  [[nodiscard]] std::string extract(std::span<const std::string> functions) const;

  /// Throws status 4 for what the reference does not model.
  [[nodiscard]] std::unique_ptr<Subject> translate(const std::string& function, const Build& build) const;

 private:
  IrFile file_;
  std::unique_ptr<llvm::LLVMContext> context_;
  std::unique_ptr<llvm::Module> module_;
  /// These two are made when a part is first asked for.
  mutable std::string printed_;
  mutable std::unique_ptr<Entities> entities_;
  mutable std::mutex mutex_;
};

}  // namespace lanewise::verify
