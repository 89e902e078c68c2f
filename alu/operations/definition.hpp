// How the files beside this one say what each Operation means.
//
// Each has a function that takes a table and calls `define<Result, Sources...>(table, operation, function)` for
// every operation and type. The function takes a Control and one lane vector a source, and gives a lane vector
// or a WithFlag. An Op finds its function by the operation, the result and the first source, so no two may share those.
// An engine passes a table that turns those functions into its own kind of code.
#pragma once

#include "alu/float_format.hpp"

namespace lanewise::alu {

template <Type T>
using FormatOf = std::conditional_t<
    element_of(T) == Type::F16, Half,
    std::conditional_t<element_of(T) == Type::BF16, Brain, std::conditional_t<T == Type::F32, Single, Double>>>;

template <Type T>
using UnsignedOf = std::conditional_t<bits_of(T) == 16, u16, std::conditional_t<bits_of(T) == 32, u32, u64>>;

/// The element type of the vector that holds a T: floats and packed pairs are their bits.
template <Type T>
using ElementOf = std::conditional_t<
    T == Type::Bool, bool,
    std::conditional_t<is_signed(T) && !is_packed(T), std::make_signed_t<UnsignedOf<T>>, UnsignedOf<T>>>;

/// An operation on 16-bit values of one type also serves for packed pairs of them, half by half.
template <Type Result, Type First, Type... Rest>
constexpr bool kWorksOnPairs = Result == First && bits_of(Result) == 16 && ((bits_of(Rest) == 16) && ...);

template <Type Result, Type... Sources, class Table, class Function>
void define(Table& table, Operation operation, Function function) {
  table.template add<Result, Sources...>(operation, function);
}

/// Calls `function.template operator()<T>()` for each T.
template <Type... Types, class Function>
void for_types(Function function) {
  (function.template operator()<Types>(), ...);
}

}  // namespace lanewise::alu
