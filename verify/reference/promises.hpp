// What attributes and metadata promise of pointers, calls and accesses, in the form that the reference checks.
#pragma once

#include <optional>
#include <vector>

#include "base/integers.hpp"

namespace lanewise::verify {

/// With writes alone, what the call itself has written may still be read.
struct Rights {
  bool reads = true;
  bool writes = true;

  friend bool operator==(const Rights&, const Rights&) = default;
};

/// Of one copy of a pointer, and of all that is based on it.
struct PointerPromises {
  Rights in_call;
  Rights after_call;
  /// The caller gets all its rights back with the call's result.
  bool may_be_returned = true;
  bool may_show_address = true;
  bool is_noalias = false;
  bool is_dead_on_return = false;
  bool starts_invariant_group = false;
  u64 writable_bytes = 0;
  /// Half-open ranges of offsets.
  std::vector<std::pair<i64, i64>> initializes;

  friend bool operator==(const PointerPromises&, const PointerPromises&) = default;
};

/// A TBAA access tag.
struct TypeTag {
  u32 root = 0;
  /// The base type and the offset in it, and then each immediate parent.
  std::vector<std::pair<u32, u64>> path;
};

/// Of a load, store or atomic, or of every access that a call makes.
struct AccessPromises {
  std::optional<TypeTag> type;
  /// Its alias scopes, in a sorted list for each domain.
  std::vector<std::vector<u32>> scopes;
  /// Sorted.
  std::vector<u32> noalias_scopes;
  /// A bit for each address space that its object is not in.
  u32 excluded_spaces = 0;
  /// What it reads is never written.
  bool is_invariant = false;
  bool is_in_invariant_group = false;
  /// The copy of a byval argument is the caller's access, though the reference makes it in the callee.
  bool is_byval_copy = false;
};

/// Of a function, or of one call of it.
struct CallPromises {
  Rights argument_memory;
  Rights other_memory;
  bool is_call_site = false;
  bool is_tail_call = false;
  bool may_synchronise = true;
  bool may_recurse = true;
  /// A bit for each of a kernel's implicit inputs that it does without.
  u32 unused_inputs = 0;
  const AccessPromises* accesses = nullptr;

  friend bool operator==(const CallPromises&, const CallPromises&) = default;
};

}  // namespace lanewise::verify
