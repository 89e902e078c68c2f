#include "verify/reference/memory.hpp"

#include <algorithm>
#include <bit>

#include "verify/reference/promise_checker.hpp"

namespace lanewise::verify {
namespace {

/// Generic, global and AMD's constant pointers are the same numbers, and no object is at 0 among them.
using enum AddressSpace;

bool is_flat(AddressSpace space) { return space == Generic || space == Global || space == Constant; }

bool is_same_value(Scalar a, const Scalar& b) {
  a.derivation = b.derivation;
  return a == b;
}

void note_shown_address(const Scalar& pointer, RuleContext& context) {
  if (!context.promises->may_show_address(pointer))
    context.why_undecided = "it uses the address of a pointer whose captures attribute hides it";
}

}  // namespace

void Memory::reset(const Draw* draw, u32 threads_in_group) {
  draw_ = draw;
  instances_.clear();
  parts_.clear();
  page_numbers_.clear();
  wholes_.clear();
  pages_used_ = 0;
  published_.assign(threads_in_group, 0);
  last_visits_.assign(threads_in_group, 0);
  exchanged_.clear();
  order_matters_ = false;
  for (u32 number = 1; number < script_.objects.size(); ++number) {
    for (const Object::Special& special : script_.objects[number].specials)
      put(number, special.offset, special.type, {special.value});
  }
}

void Memory::start_workgroup(const Position& position) {
  for (const auto& [key, page] : llvm::make_early_inc_range(page_numbers_)) {
    if (script_.objects[instance(key.first).object].scope == Object::Scope::Workgroup) page_numbers_.erase(key);
  }
  for (u32 number = 1; number < script_.objects.size(); ++number) {
    if (!script_.objects[number].fields) continue;
    for (const Object::Special& field : script_.objects[number].fields(position))
      put(number, field.offset, field.type, {field.value});
  }
}

Memory::Instance Memory::instance(u32 number) const {
  if (number >= script_.objects.size()) return instances_[number - script_.objects.size()];
  const Object& object = script_.objects[number];
  return {number, 0, object.size, object.alignment, object.space};
}

Scalar Memory::pointer_to(u32 object, u32 thread, unsigned width) {
  if (script_.objects[object].scope != Object::Scope::Thread) return Scalar::pointer(width, object);
  const auto [entry, is_new] = parts_.try_emplace({object, thread}, script_.objects.size() + instances_.size());
  if (is_new) instances_.emplace_back(instance(object)).thread = thread;
  return Scalar::pointer(width, entry->second);
}

Scalar Memory::allocate(u64 size, const Node& node, size_t frame) {
  instances_.push_back({.size = size, .alignment = node.alignment, .space = Private, .frame = static_cast<u32>(frame)});
  return Scalar::pointer(node.type.bits, static_cast<u32>(script_.objects.size() + instances_.size() - 1));
}

void Memory::set_alive(const Scalar& pointer, bool is_alive) {
  if (pointer.object == 0 || !is_allocation(pointer.object)) return;
  instances_[pointer.object - script_.objects.size()].is_alive = is_alive;
  for (u64 page = 0; page * kPageCells < size_of(pointer); ++page) page_numbers_.erase({pointer.object, page});
}

bool Memory::is_free_to_write(const Scalar& pointer) const {
  return !is_constant(pointer) && (published_.empty() || pointer.object >= script_.objects.size());
}

bool Memory::is_unique(const Scalar& pointer) const {
  return holds(pointer, 1) && instance(pointer.object).is_alive && !object_of(pointer.object).may_be_merged;
}

std::optional<size_t> Memory::frame_of(u32 number) const {
  if (is_allocation(number)) return instance(number).frame;
  return object_of(number).is_input && !object_of(number).is_output ? std::optional<size_t>(1) : std::nullopt;
}

Scalar Memory::located(const Scalar& pointer) const {
  if (pointer.object != 0 || !pointer.is_known()) return pointer;
  for (u32 each = 1; each < script_.objects.size() + instances_.size(); ++each) {
    const Instance home = instance(each);
    const Object& object = script_.objects[home.object];
    const u64 offset = pointer.bits.getZExtValue() - (object.address + (home.thread * home.size));
    const bool is_part = object.scope != Object::Scope::Thread || each != home.object;
    if (object.address != 0 && is_part && offset < home.size) return Scalar::pointer(pointer.width(), each, offset);
  }
  return pointer;
}

bool Memory::holds(const Scalar& pointer, u64 bytes) const {
  const u64 size = size_of(pointer);
  return pointer.object != 0 && pointer.is_known() && bytes <= size && pointer.bits.ule(size - bytes);
}

bool Memory::is_aligned(const Scalar& pointer, u64 alignment) const {
  return pointer.is_known() && pointer.bits.urem(alignment) == 0 &&
         (pointer.object == 0 || alignment <= instance(pointer.object).alignment);
}

Scalar Memory::address_of(const Scalar& pointer) const {
  if (pointer.object == 0) return pointer;
  const Instance home = instance(pointer.object);
  const u64 start = script_.objects[home.object].address;
  Scalar address = pointer;
  address.object = address.derivation = 0;
  if (start != 0 && pointer.is_known() && pointer.width() == 64) {
    address.bits += start + (home.thread * home.size);
  } else {
    address.loose.setBitsFrom(
        std::min<unsigned>(pointer.loose.countr_zero(), std::min(std::countr_zero(home.alignment), 4)));
    address.bits &= ~address.loose;
  }
  return address;
}

Scalar Memory::resolve(const Scalar& pointer, u64 offset, u64 bytes, u64 alignment, bool writes) const {
  if (!pointer.is_known()) throw Discarded{"an access through poison or an unknown address"};
  const Scalar start = located(pointer);
  if (!holds(start, offset + bytes)) throw Discarded{"an access outside any object"};
  if (!is_aligned(start, alignment)) throw Discarded{"a misaligned access"};
  if (writes && is_constant(start)) throw Discarded{"a store to constant memory"};
  if (writes && !instance(start.object).is_alive) throw Discarded{"a store outside an object's lifetime"};
  return Scalar::pointer(64, start.object, start.bits.getZExtValue() + offset);
}

Memory::Cell& Memory::cell(u32 number, u64 offset) {
  const auto [entry, is_new] = page_numbers_.try_emplace({number, offset / kPageCells}, pages_used_);
  if (is_new) {
    Page& page = pages_used_++ < pages_.size() ? pages_[entry->second] : pages_.emplace_back();
    const std::vector<u8>& contents = script_.objects[instance(number).object].contents;
    for (u64 index = 0, byte = offset / kPageCells * kPageCells; index < kPageCells; ++index, ++byte)
      page[index] = byte < contents.size() ? Cell{.bits = contents[byte]} : Cell{.loose = 0xff, .undef = true};
  }
  return pages_[entry->second][offset % kPageCells];
}

Scalar Memory::as_bits(const Alternatives& value) const {
  Scalar bits = address_of(value[0]);
  if (value.size() == 1 && bits.spread == 0) return bits;
  for (const Scalar& alternative : value) bits.widen_to(address_of(alternative));
  return bits;
}

void Memory::put(u32 number, u64 offset, const ScalarType& type, const Alternatives& value) {
  const Scalar plain = as_bits(value);
  const APInt bits = plain.bits.zext(8 * type.bytes());
  const APInt loose = ~(~plain.loose).zext(8 * type.bytes());
  wholes_.push_back({type, value});
  for (u32 byte = 0; byte < type.bytes(); ++byte) {
    Cell& target = cell(number, offset + byte);
    target.bits = static_cast<u8>(bits.extractBitsAsZExtValue(8, 8 * byte));
    target.loose = static_cast<u8>(loose.extractBitsAsZExtValue(8, 8 * byte));
    target.poison = plain.poison;
    target.undef = plain.undef && target.loose != 0;
    target.touched = true;
    target.part = static_cast<u16>(byte);
    target.whole = static_cast<u32>(wholes_.size());
  }
}

void Memory::set_input(const Address& address, const ScalarType& type, const APInt& bits) {
  put(pointer_to(address.object, address.thread, 64).object, address.offset, type, {Scalar::known(bits)});
}

Alternatives Memory::get(u32 number, u64 offset, const ScalarType& type) {
  Scalar value = Scalar::known(APInt(8 * type.bytes(), 0));
  u32 whole = cell(number, offset).whole;
  for (u32 byte = 0; byte < type.bytes(); ++byte) {
    const Cell& source = cell(number, offset + byte);
    value.bits.insertBits(source.bits, 8 * byte, 8);
    value.loose.insertBits(source.loose, 8 * byte, 8);
    value.poison = value.poison || source.poison;
    value.undef = value.undef || source.undef;
    if (source.whole != whole || source.part != byte) whole = 0;
  }
  if (whole != 0 && wholes_[whole - 1].type.bits == type.bits &&
      (type.is_pointer() || !wholes_[whole - 1].type.is_pointer()))
    return wholes_[whole - 1].value;
  if (value.poison) return {Scalar::poisoned(type.bits)};
  // A value that is no whole number of bytes must have been stored as such. Compilers count on its spare bits.
  return {type.bits % 8 == 0 ? value : Scalar::poisoned(type.bits)};
}

void Memory::publish(u32 thread, u32 time) {
  if (published_.empty()) return;
  const size_t own = thread % published_.size();
  // Threads run one after another, so a visit by several bears the time of the last. A thread that has done nothing
  // since its release must not hold that back.
  published_[own] = last_visits_[own] < std::max(time, 1U) ? now_ : time;
}

bool Memory::follows(const Visit& earlier, const Accessor& who) const {
  if (earlier.time == 0 || (earlier.thread == who.thread && !earlier.several)) return true;
  if (earlier.thread / published_.size() != who.thread / published_.size() || earlier.time >= who.acquired)
    return false;
  return earlier.time <
         (earlier.several ? std::ranges::min(published_) : published_[earlier.thread % published_.size()]);
}

void Memory::visit(u32 number, Cell& cell, const Accessor& who, bool writes, bool changes) {
  cell.touched = true;
  cell.written = cell.written || writes;
  if (published_.empty()) return;
  if (!is_allocation(number) && object_of(number).writable) last_visits_[who.thread % published_.size()] = now_;
  const bool atomic = who.is_atomic;
  for (const Visit* earlier : {&cell.write, &cell.read}) {
    if (earlier->time == 0 || (earlier == &cell.read && !writes)) continue;
    if (follows(*earlier, who)) {
      if (earlier->thread != who.thread || earlier->several) exchanged_.insert(number);
    } else if (atomic && earlier->is_atomic) {
      order_matters_ = order_matters_ || who.node->commutes == 0 || who.node->commutes != cell.commutes;
    } else if (changes || earlier == &cell.read) {
      throw Discarded{"a data race"};
    }
  }
  Visit& last = writes ? cell.write : cell.read;
  const bool several = !follows(last, who);
  // Of visits by several workgroups, the first is kept, since no barrier orders it.
  if (several && last.thread / published_.size() != who.thread / published_.size()) {
    last.is_atomic = last.is_atomic && atomic;
  } else {
    last = {who.thread, now_, atomic && (!several || last.is_atomic), several};
  }
  cell.commutes = who.node->commutes;
}

Alternatives Memory::load(const Scalar& at, const ScalarType& type, const Accessor& who) {
  const u64 offset = at.bits.getZExtValue();
  const Instance home = instance(at.object);
  if (!home.is_alive) return {Scalar::poisoned(type.bits)};
  bool is_fresh = draw_ != nullptr && script_.objects[home.object].is_input;
  for (u32 byte = 0; byte < type.bytes(); ++byte) {
    Cell& source = cell(at.object, offset + byte);
    is_fresh = is_fresh && !source.touched;
    visit(at.object, source, who, false);
  }
  const std::optional<APInt> drawn =
      is_fresh ? (*draw_)({home.object, home.thread, offset}, *who.node, who.thread) : std::nullopt;
  if (drawn) put(at.object, offset, type, {Scalar::known(*drawn)});
  return get(at.object, offset, type);
}

void Memory::store(const Scalar& at, const ScalarType& type, const Alternatives& value, const Accessor& who) {
  const u64 offset = at.bits.getZExtValue();
  // Threads that all store one value are what most of LLVM's tests are.
  const bool changes = published_.empty() || !cell(at.object, offset).written || value.size() > 1 ||
                       !llvm::equal(get(at.object, offset, type), value, is_same_value);
  for (u32 byte = 0; byte < type.bytes(); ++byte) visit(at.object, cell(at.object, offset + byte), who, true, changes);
  put(at.object, offset, type, value);
}

void Memory::copy(const Scalar& to, const Scalar& from, u64 bytes, const Accessor& who) {
  std::vector<Cell> copied;
  for (u64 byte = 0; byte < bytes; ++byte) {
    Cell& source = cell(from.object, from.bits.getZExtValue() + byte);
    visit(from.object, source, who, false);
    copied.push_back(instance(from.object).is_alive ? source : Cell{.loose = 0xff, .poison = true});
  }
  for (u64 byte = 0; byte < bytes; ++byte) {
    Cell& target = cell(to.object, to.bits.getZExtValue() + byte);
    visit(to.object, target, who, true);
    const Cell& source = copied[byte];
    target = {source.bits, source.loose, source.poison, source.undef, true,       true,
              0,           source.part,  source.whole,  target.write, target.read};
  }
}

std::vector<Memory::Written> Memory::written() {
  std::vector<std::pair<u32, u64>> pages;
  for (const auto& [key, page] : page_numbers_) {
    if (script_.objects[instance(key.first).object].is_output) pages.push_back(key);
  }
  std::ranges::sort(pages);
  std::vector<Written> found;
  std::pair<u32, u64> done;
  for (const auto& [number, page] : pages) {
    const Instance home = instance(number);
    for (u64 offset = page * kPageCells; offset < (page + 1) * kPageCells; ++offset) {
      const Cell first = cell(number, offset);
      if (!first.written || std::pair(number, offset) < done) continue;
      ScalarType type = first.whole != 0 ? wholes_[first.whole - 1].type : ScalarType::integer(8);
      for (u32 byte = 0; byte < type.bytes(); ++byte) {
        const Cell& other = cell(number, offset + byte);
        if (first.whole != 0 && (other.whole != first.whole || other.part != byte || !other.written))
          type = ScalarType::integer(8);
      }
      found.push_back({{home.object, home.thread, offset}, type, get(number, offset, type)});
      done = {number, offset + type.bytes()};
    }
  }
  return found;
}

Rule offset_rule(bool in_bounds, bool no_unsigned_wrap) {
  return [=](Operands operands, RuleContext& context) {
    const Scalar& base = *operands[0];
    const APInt& offset = operands[1]->bits;
    if (give_unknown(operands, base.width(), context, in_bounds || no_unsigned_wrap)) return;
    Scalar moved = base;
    moved.bits += offset;
    const u64 size = context.memory->size_of(base);
    const bool outside = base.object == 0 ? base.bits.isZero() : base.bits.ugt(size) || moved.bits.ugt(size);
    const bool poison = !offset.isZero() && ((in_bounds && outside) || (no_unsigned_wrap && offset.isNegative()));
    context.give(poison ? Scalar::poisoned(base.width()) : moved);
  };
}

Rule pointer_compare_rule(const Rule& of_integers, bool is_equality, AddressSpace space) {
  return [=](Operands operands, RuleContext& context) {
    const Memory& memory = *context.memory;
    const auto is_distinct = [&](const Scalar& pointer) {
      return pointer.object != 0 ? memory.is_unique(pointer)
                                 : is_flat(space) && pointer.is_known() && pointer.bits.isZero();
    };
    std::array<Scalar, 2> sides{*operands[0], *operands[1]};
    const auto is_null = [](const Scalar& side) { return side.object == 0 && side.is_known() && side.bits.isZero(); };
    if (sides[0].object != sides[1].object && llvm::none_of(sides, is_null)) {
      for (const Scalar& side : sides) note_shown_address(side, context);
    }
    if (sides[0].object != sides[1].object && is_equality && llvm::all_of(sides, is_distinct)) {
      for (Scalar& side : sides) side = Scalar::known(side.width(), side.object);
    } else if (sides[0].object != sides[1].object || (!is_equality && (sides[0].bits | sides[1].bits).isNegative())) {
      for (Scalar& side : sides) side = memory.address_of(side);
    }
    of_integers(std::array<const Scalar*, 2>{sides.data(), &sides[1]}, context);
  };
}

Rule address_rule() {
  return [](Operands operands, RuleContext& context) {
    note_shown_address(*operands[0], context);
    context.give(context.memory->address_of(*operands[0]));
  };
}

Rule mask_rule() {
  return [](Operands operands, RuleContext& context) {
    Scalar pointer = *operands[0];
    const Scalar address = context.memory->address_of(pointer);
    if (!operands[1]->is_known() || address.loose.intersects(~operands[1]->bits))
      return context.give(Scalar::poisoned(pointer.width()));
    pointer.bits -= address.bits & ~operands[1]->bits;
    context.give(std::move(pointer));
  };
}

Rule space_cast_rule(const ScalarType& from, const ScalarType& to, ConstantMemory constant_memory) {
  const auto is_global = [=](AddressSpace space) {
    return constant_memory == ConstantMemory::Global ? is_flat(space) : space == Global;
  };
  return [=](Operands operands, RuleContext& context) {
    const Scalar& pointer = *operands[0];
    if (give_unknown(operands, to.bits, context)) return;
    if (pointer.object == 0) {
      const bool is_same =
          (from.space == Generic || is_global(from.space)) && (to.space == Generic || is_global(to.space));
      return context.give(is_same ? pointer : Scalar::any(to.bits));
    }
    const AddressSpace home = context.memory->space_of(pointer);
    // A narrow pointer outside its object may have wrapped, or be its address space's null.
    const bool may_wrap = from.bits != to.bits && !context.memory->holds(pointer, 0);
    if (may_wrap || (to.space != Generic && to.space != home && !(is_global(to.space) && is_global(home))))
      return context.give(Scalar::poisoned(to.bits));
    Scalar cast = Scalar::pointer(to.bits, pointer.object, pointer.bits.getZExtValue());
    cast.derivation = pointer.derivation;
    context.give(std::move(cast));
  };
}

}  // namespace lanewise::verify
