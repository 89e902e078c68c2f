#pragma once

#include "alu/operations/bits.hpp"
#include "alu/operations/floats.hpp"
#include "alu/operations/integer.hpp"
#include "alu/operations/ptx_float.hpp"
#include "alu/operations/ptx_integer.hpp"
#include "alu/operations/special.hpp"

namespace lanewise::alu {

template <class Table>
void define_all_operations(Table& table) {
  define_bit_operations(table);
  define_integer_operations(table);
  define_float_operations(table);
  define_conversions(table);
  define_special_operations(table);
  define_ptx_integer_operations(table);
  define_ptx_conversions(table);
  define_ptx_float_operations(table);
  define_ptx_special_operations(table);
}

}  // namespace lanewise::alu
