#include "verify/reference/memory.hpp"

#include <algorithm>
#include <bit>

namespace lanewise::verify {
namespace {

/// Generic, global and constant pointers are the same numbers on both vendors' GPUs.
bool is_flat(unsigned space) { return space == 0 || space == 1 || space == 4; }

}  // namespace

void Memory::reset(const Draw* draw, u32 threads_in_group) {
  draw_ = draw;
  instances_.clear();
  parts_.clear();
  page_numbers_.clear();
  wholes_.clear();
  pages_used_ = 0;
  published_.assign(threads_in_group, 0);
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

Scalar Memory::allocate(u64 size, const Node& node) {
  instances_.push_back({.size = size, .alignment = node.alignment, .space = 5});
  return Scalar::pointer(node.type.bits, static_cast<u32>(script_.objects.size() + instances_.size() - 1));
}

void Memory::forget(const Scalar& pointer) {
  if (pointer.object == 0 || instance(pointer.object).object != 0) return;
  for (u64 page = 0; page * kPageCells < size_of(pointer); ++page) page_numbers_.erase({pointer.object, page});
}

Scalar Memory::address_of(const Scalar& pointer) const {
  if (pointer.object == 0) return pointer;
  const Instance home = instance(pointer.object);
  const u64 start = script_.objects[home.object].address;
  Scalar address = pointer;
  address.object = 0;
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
  u32 number = pointer.object;
  u64 start = pointer.bits.getZExtValue();
  for (u32 each = 1; number == 0 && each < script_.objects.size() + instances_.size(); ++each) {
    const Instance home = instance(each);
    const Object& object = script_.objects[home.object];
    const u64 base = object.address + (home.thread * home.size);
    const bool is_part = object.scope != Object::Scope::Thread || each != home.object;
    if (object.address == 0 || !is_part || start - base >= home.size) continue;
    number = each;
    start -= base;
  }
  const Instance home = instance(number);
  if (number == 0 || start > home.size || offset + bytes > home.size - start)
    throw Discarded{"an access outside any object"};
  if (alignment > home.alignment || start % alignment != 0) throw Discarded{"a misaligned access"};
  if (writes && !script_.objects[home.object].writable) throw Discarded{"a store to constant memory"};
  return Scalar::pointer(64, number, start + offset);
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

void Memory::put(u32 number, u64 offset, const Leaf& type, const Alternatives& value) {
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

void Memory::set_input(const Address& address, const Leaf& type, const APInt& bits) {
  put(pointer_to(address.object, address.thread, 64).object, address.offset, type, {Scalar::known(bits)});
}

Alternatives Memory::get(u32 number, u64 offset, const Leaf& type) {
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
  // A value that is no whole number of bytes must have been stored as such.
  return {type.bits % 8 == 0 ? value : Scalar::any(type.bits, true)};
}

bool Memory::follows(const Visit& earlier, const Accessor& who) const {
  if (earlier.time == 0 || (earlier.thread == who.thread && !earlier.several)) return true;
  if (earlier.thread / published_.size() != who.thread / published_.size() || earlier.time >= who.acquired)
    return false;
  return earlier.time <
         (earlier.several ? std::ranges::min(published_) : published_[earlier.thread % published_.size()]);
}

void Memory::visit(Cell& cell, const Accessor& who, bool writes, bool changes) {
  cell.touched = true;
  cell.written = cell.written || writes;
  if (published_.empty()) return;
  const bool atomic = who.node->is_atomic;
  for (const Visit* earlier : {&cell.write, &cell.read}) {
    if ((earlier == &cell.read && !writes) || follows(*earlier, who)) continue;
    if (atomic && earlier->is_atomic) {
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

Alternatives Memory::load(const Scalar& at, const Leaf& type, const Accessor& who) {
  const u64 offset = at.bits.getZExtValue();
  const Instance home = instance(at.object);
  bool is_fresh = draw_ != nullptr && script_.objects[home.object].is_input;
  for (u32 byte = 0; byte < type.bytes(); ++byte) {
    Cell& source = cell(at.object, offset + byte);
    is_fresh = is_fresh && !source.touched;
    visit(source, who, false);
  }
  const std::optional<APInt> drawn =
      is_fresh ? (*draw_)({home.object, home.thread, offset}, type, who.thread) : std::nullopt;
  if (drawn) put(at.object, offset, type, {Scalar::known(*drawn)});
  return get(at.object, offset, type);
}

void Memory::store(const Scalar& at, const Leaf& type, const Alternatives& value, const Accessor& who) {
  const u64 offset = at.bits.getZExtValue();
  // Threads that all store one value are what most of LLVM's tests are.
  const bool changes = published_.empty() || !cell(at.object, offset).written || value.size() > 1 ||
                       get(at.object, offset, type) != value;
  for (u32 byte = 0; byte < type.bytes(); ++byte) visit(cell(at.object, offset + byte), who, true, changes);
  put(at.object, offset, type, value);
}

void Memory::copy(const Scalar& to, const Scalar& from, u64 bytes, const Accessor& who) {
  std::vector<Cell> copied;
  for (u64 byte = 0; byte < bytes; ++byte) {
    Cell& source = cell(from.object, from.bits.getZExtValue() + byte);
    visit(source, who, false);
    copied.push_back(source);
  }
  for (u64 byte = 0; byte < bytes; ++byte) {
    Cell& target = cell(to.object, to.bits.getZExtValue() + byte);
    visit(target, who, true);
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
      Leaf type = first.whole != 0 ? wholes_[first.whole - 1].type : Leaf::integer(8);
      for (u32 byte = 0; byte < type.bytes(); ++byte) {
        const Cell& other = cell(number, offset + byte);
        if (first.whole != 0 && (other.whole != first.whole || other.part != byte || !other.written))
          type = Leaf::integer(8);
      }
      found.push_back({{home.object, home.thread, offset}, type, get(number, offset, type)});
      done = {number, offset + type.bytes()};
    }
  }
  return found;
}

Rule offset_rule(bool in_bounds, bool no_unsigned_wrap) {
  return [=](Operands operands, Evaluation& evaluation) {
    const Scalar& base = *operands[0];
    const APInt& offset = operands[1]->bits;
    if (give_unknown(operands, base.width(), evaluation, in_bounds || no_unsigned_wrap)) return;
    Scalar moved = base;
    moved.bits += offset;
    const u64 size = evaluation.memory->size_of(base);
    const bool outside = base.object == 0 ? base.bits.isZero() : base.bits.ugt(size) || moved.bits.ugt(size);
    const bool poison = !offset.isZero() && ((in_bounds && outside) || (no_unsigned_wrap && offset.isNegative()));
    evaluation.give(poison ? Scalar::poisoned(base.width()) : moved);
  };
}

Rule pointer_compare_rule(const Rule& of_integers, bool is_equality, unsigned space) {
  return [=](Operands operands, Evaluation& evaluation) {
    const Memory& memory = *evaluation.memory;
    const auto is_inside = [&](const Scalar& pointer) {
      return pointer.is_known() && pointer.bits.ult(memory.size_of(pointer));
    };
    const auto is_distinct = [&](const Scalar& pointer) {
      return pointer.object != 0 ? is_inside(pointer) : is_flat(space) && pointer.is_known() && pointer.bits.isZero();
    };
    std::array<Scalar, 2> sides{*operands[0], *operands[1]};
    if (sides[0].object != sides[1].object && is_equality && llvm::all_of(sides, is_distinct)) {
      for (Scalar& side : sides) side = Scalar::known(side.width(), side.object);
    } else if (sides[0].object != sides[1].object || (!is_equality && (sides[0].bits | sides[1].bits).isNegative())) {
      for (Scalar& side : sides) side = memory.address_of(side);
    }
    of_integers(std::array<const Scalar*, 2>{sides.data(), &sides[1]}, evaluation);
  };
}

Rule address_rule() {
  return
      [](Operands operands, Evaluation& evaluation) { evaluation.give(evaluation.memory->address_of(*operands[0])); };
}

Rule mask_rule() {
  return [](Operands operands, Evaluation& evaluation) {
    Scalar pointer = *operands[0];
    const Scalar address = evaluation.memory->address_of(pointer);
    if (!operands[1]->is_known() || address.loose.intersects(~operands[1]->bits))
      return evaluation.give(Scalar::poisoned(pointer.width()));
    pointer.bits -= address.bits & ~operands[1]->bits;
    evaluation.give(std::move(pointer));
  };
}

Rule space_cast_rule(const Leaf& from, const Leaf& to) {
  return [=](Operands operands, Evaluation& evaluation) {
    const Scalar& pointer = *operands[0];
    if (give_unknown(operands, to.bits, evaluation)) return;
    if (pointer.object == 0)
      return evaluation.give(is_flat(from.space) && is_flat(to.space) ? pointer : Scalar::any(to.bits));
    const unsigned home = evaluation.memory->space_of(pointer);
    if (to.space != 0 && to.space != home && !(is_flat(to.space) && is_flat(home)))
      return evaluation.give(Scalar::poisoned(to.bits));
    evaluation.give(Scalar::pointer(to.bits, pointer.object, static_cast<u64>(pointer.bits.getSExtValue())));
  };
}

}  // namespace lanewise::verify
