// The reference's memory: objects, what has been written to them, and whether threads race on it.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include "verify/reference/script.hpp"

namespace lanewise::verify {

/// Bytes of an object. `thread` picks the part of one whose scope is a thread.
struct Address {
  u32 object = 0;
  u32 thread = 0;
  u64 offset = 0;

  friend auto operator<=>(const Address&, const Address&) = default;
};

/// Who accesses memory, and what it is ordered after.
struct Accessor {
  u32 thread = 0;  ///< in the whole grid
  /// It has acquired all that its workgroup released before this time.
  u32 acquired = 0;
  const Node* node = nullptr;
  /// Its access is atomic among all the threads that can reach the object.
  bool is_atomic = false;
};

/// Picks the input at a place that is read before it is written; nothing leaves the object's own bytes there.
using Draw = std::function<std::optional<APInt>(const Address&, const Node& load, u32 thread)>;

class Memory {
 public:
  explicit Memory(const Script& script) : script_(script) {}

  /// Forgets everything. Races are looked for if `threads_in_group` is not 0.
  void reset(const Draw* draw, u32 threads_in_group);
  void start_workgroup(const Position& position);
  void set_input(const Address& address, const ScalarType& type, const APInt& bits);

  /// A pointer to a thread's part of an object.
  Scalar pointer_to(u32 object, u32 thread, unsigned width);
  /// `frame` is the depth of the call that makes it.
  Scalar allocate(u64 size, const Node& node, size_t frame);
  void free(u32 instance) { instances_[instance - script_.objects.size()].size = 0; }
  /// Starts or ends the life of an allocation, either of which loses what it holds.
  void set_alive(const Scalar& pointer, bool is_alive);

  [[nodiscard]] u64 size_of(const Scalar& pointer) const { return instance(pointer.object).size; }
  [[nodiscard]] AddressSpace space_of(const Scalar& pointer) const { return instance(pointer.object).space; }
  [[nodiscard]] bool is_in_workgroup(const Scalar& pointer) const {
    return object_of(pointer.object).scope == Object::Scope::Workgroup;
  }
  [[nodiscard]] bool is_constant(const Scalar& pointer) const { return !object_of(pointer.object).writable; }
  /// A store there needs no permission, and can race with no other thread.
  [[nodiscard]] bool is_free_to_write(const Scalar& pointer) const;
  /// No pointer into another object can have its address.
  [[nodiscard]] bool is_unique(const Scalar& pointer) const;
  [[nodiscard]] bool is_allocation(u32 number) const { return instance(number).object == 0; }
  /// The depth of the call that an allocation or a byval argument belongs to.
  [[nodiscard]] std::optional<size_t> frame_of(u32 number) const;
  [[nodiscard]] bool was_written(u32 number, u64 offset) { return cell(number, offset).written; }
  /// One thread has written a byte of it that another used on the other side of a barrier.
  [[nodiscard]] bool was_exchanged(u32 number) const { return exchanged_.contains(number); }
  /// A pointer that was made from an integer, as one into the object that is there, if any is.
  [[nodiscard]] Scalar located(const Scalar& pointer) const;
  /// So many bytes from there are in one object.
  [[nodiscard]] bool holds(const Scalar& pointer, u64 bytes) const;
  /// Wherever its object is put.
  [[nodiscard]] bool is_aligned(const Scalar& pointer, u64 alignment) const;
  /// As an integer, which is loose where the compiler picks the address.
  [[nodiscard]] Scalar address_of(const Scalar& pointer) const;

  /// Throws Discarded unless the access is allowed.
  Scalar resolve(const Scalar& pointer, u64 offset, u64 bytes, u64 alignment, bool writes) const;
  Alternatives load(const Scalar& at, const ScalarType& type, const Accessor& who);
  void store(const Scalar& at, const ScalarType& type, const Alternatives& value, const Accessor& who);
  void copy(const Scalar& to, const Scalar& from, u64 bytes, const Accessor& who);

  u32 tick() { return ++now_; }
  /// All that the thread did before `time` is released at a barrier.
  void publish(u32 thread, u32 time);
  /// Whether atomics met whose order shows.
  [[nodiscard]] bool order_matters() const { return order_matters_; }

  struct Written {
    Address address;
    ScalarType type;
    Alternatives allowed;
  };
  /// To the objects that are outputs, in order.
  [[nodiscard]] std::vector<Written> written();

 private:
  struct Instance {
    u32 object = 0;  ///< 0 for an allocation
    u32 thread = 0;
    u64 size = 0;
    u64 alignment = 1;
    AddressSpace space = AddressSpace::Generic;
    bool is_alive = true;
    u32 frame = 0;
  };
  struct Visit {
    u32 thread = 0;
    u32 time = 0;  ///< 0 for none
    bool is_atomic = false;
    bool several = false;
  };
  struct Cell {
    u8 bits = 0;
    u8 loose = 0;
    bool poison = false;
    bool undef = false;
    bool touched = false;
    bool written = false;
    u32 commutes = 0;
    u16 part = 0;   ///< which byte of `whole` it is
    u32 whole = 0;  ///< counts from 1
    Visit write;
    Visit read;
  };
  struct Whole {
    ScalarType type;
    Alternatives value;
  };
  static constexpr u64 kPageCells = 16;
  using Page = std::array<Cell, kPageCells>;

  [[nodiscard]] Instance instance(u32 number) const;
  [[nodiscard]] const Object& object_of(u32 number) const { return script_.objects[instance(number).object]; }
  Cell& cell(u32 number, u64 offset);
  void put(u32 number, u64 offset, const ScalarType& type, const Alternatives& value);
  Alternatives get(u32 number, u64 offset, const ScalarType& type);
  [[nodiscard]] bool follows(const Visit& earlier, const Accessor& who) const;
  void visit(u32 number, Cell& cell, const Accessor& who, bool writes, bool changes = true);
  /// What can be said of all the alternatives as plain bits.
  [[nodiscard]] Scalar as_bits(const Alternatives& value) const;

  const Script& script_;
  const Draw* draw_ = nullptr;
  std::vector<Instance> instances_;  ///< numbered after the objects
  llvm::DenseMap<std::pair<u32, u32>, u32> parts_;
  llvm::DenseMap<std::pair<u32, u64>, u32> page_numbers_;
  std::deque<Page> pages_;
  size_t pages_used_ = 0;
  std::vector<Whole> wholes_;
  std::vector<u32> published_;    ///< for each thread of a workgroup
  std::vector<u32> last_visits_;  ///< the same; when each last touched what another thread can reach
  llvm::DenseSet<u32> exchanged_;
  u32 now_ = 1;
  bool order_matters_ = false;
};

/// Adds an offset of the same width to a pointer.
Rule offset_rule(bool in_bounds, bool no_unsigned_wrap);
Rule pointer_compare_rule(const Rule& of_integers, bool is_equality, AddressSpace space);
Rule address_rule();
Rule mask_rule();
Rule space_cast_rule(const ScalarType& from, const ScalarType& to, ConstantMemory constant_memory);

}  // namespace lanewise::verify
