// The ways to make a function smaller.
#pragma once

#include <llvm/IR/Function.h>

#include <compare>

namespace lanewise::verify::fuzz {

struct Edit {
  enum class Kind : unsigned char {
    KeepOnly,  ///< the instruction becomes the only result
    ToArgument,
    ToOperand,
    ToConstant,
    Remove,
    TakeEdge,
    DropFlags,
    DropAttribute,
    Scalarise,
    Inline,
    Tidy
  };

  Kind kind;
  unsigned instruction = 0;
  unsigned choice = 0;
};

/// Every edit that is kept makes this less.
struct Size {
  size_t instructions = 0;
  size_t detail = 0;

  explicit Size(const llvm::Function& function);
  friend auto operator<=>(const Size&, const Size&) = default;
};

std::vector<Edit> edits_for(const llvm::Function& function, bool keeps_only);

/// Adds an edited copy, with no dead code, to the module. Null if that is not valid or not smaller.
llvm::Function* edited(llvm::Function& function, const Edit& edit);

}  // namespace lanewise::verify::fuzz
