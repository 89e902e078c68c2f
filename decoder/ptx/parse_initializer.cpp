// The initial values of variables.
#include <bit>

#include "decoder/ptx/parsing.hpp"

namespace lanewise::ptx {
namespace {

/// Each element goes straight after the last. The manual pads a short row with zeros, but ptxas does not.
class Initializer {
 public:
  Initializer(Parser& parser, Variable& variable, const std::vector<u64>& extents, unsigned vector_size)
      : parser_(parser), lexer_(parser.lexer), variable_(variable), extents_(extents), vector_size_(vector_size) {}

  u64 parse(size_t depth) {
    if (depth == extents_.size()) {
      if (vector_size_ > 1) {
        parse_vector();
      } else {
        parse_element();
      }
      return 1;
    }
    lexer_.expect("{");
    u64 count = 0;
    for (bool more = !lexer_.at("}"); more; more = lexer_.accept(",")) {
      if (++count > extents_[depth] && extents_[depth] != 0)
        throw lexer_.error(lexer_.peek(), "'{}' has room for only {} here", variable_.name, extents_[depth]);
      parse(depth + 1);
    }
    lexer_.expect("}");
    return count;
  }

 private:
  void parse_vector() {
    for (unsigned index = 0; index < vector_size_; ++index) {
      lexer_.expect(index == 0 ? "{" : ",");
      parse_element();
    }
    lexer_.expect("}");
  }

  void parse_element() {
    const Token first = lexer_.peek();
    const DataType& type = *variable_.type;
    if (lexer_.at_identifier()) {
      if (type.bits < 32) throw lexer_.error(first, "an address needs .u32 or .u64, or a mask such as 0xff(name)");
      return parse_address(type.bytes(), 0);
    }
    const bool is_literal = lexer_.at(Token::Kind::Number);
    const Constant constant = parse_constant(lexer_);
    if (is_literal && lexer_.accept("(")) return parse_masked(first, constant.bits);
    if (!constant.is_integer() && type.bits > 64) throw lexer_.not_modelled(first, "a float as the value of a .b128");
    put(first, constant);
  }

  /// 0xff00(x) is byte 1 of x.
  void parse_masked(const Token& first, u64 mask) {
    const auto shift = static_cast<unsigned>(std::countr_zero(mask));
    if (mask == 0 || shift % 8 != 0 || mask >> shift != 0xff) throw lexer_.error(first, "a mask picks one whole byte");
    parser_.require(first, {.version = lexer_.at_identifier() ? 71U : 73U});
    if (lexer_.at_identifier()) {
      parse_address(1, shift);
    } else {
      put(first, {.bits = (parse_integer(lexer_) & mask) >> shift});
    }
    lexer_.expect(")");
  }

  void parse_address(unsigned bytes, unsigned shift) {
    Relocation relocation{.offset = variable_.contents.size(),
                          .bytes = bytes,
                          .shift = shift,
                          .generic = lexer_.at("generic") && lexer_.peek_second().text == "("};
    if (relocation.generic) {
      lexer_.take();
      lexer_.take();
    }
    const Token name = lexer_.expect(Token::Kind::Name, "a name");
    if (variable_.type->kind != DataType::Kind::Unsigned)
      throw lexer_.error(name, "an address is not a value of type .{}", variable_.type->name);
    if (name.text == variable_.name) throw lexer_.error(name, "an initialiser cannot name its own variable");
    Operand& target = relocation.target = parser_.lookup(name).operand;
    if (relocation.generic) lexer_.expect(")");
    const auto is_static = [](StateSpace space) {
      return space == StateSpace::Global || space == StateSpace::Constant;
    };
    if (target.is(Operand::Kind::Function)) {
      if (relocation.generic) throw lexer_.error(name, "a function has no generic address");
      if (bytes == 4) throw lexer_.not_modelled(name, "a function's address in 32 bits");
      parser_.module.functions[target.index].address_taken = true;
    } else if (target.is(Operand::Kind::Variable) && is_static(parser_.module.variables[target.index].space)) {
      target.value = parse_offset(lexer_);
    } else {
      throw lexer_.error(name, "an initialiser can name only a function, or a .global or .const variable");
    }
    variable_.relocations.push_back(relocation);
    put(name, {});
  }

  void put(const Token& place, const Constant& constant) {
    std::optional<u64> bits = constant.initial_bits_as(*variable_.type);
    if (!bits) throw lexer_.error(place, "this is not a value of type .{}", variable_.type->name);
    for (unsigned byte = 0; byte < variable_.type->bytes(); ++byte, *bits >>= 8)
      variable_.contents.push_back(static_cast<u8>(*bits));
  }

  Parser& parser_;
  Lexer& lexer_;
  Variable& variable_;
  const std::vector<u64>& extents_;
  unsigned vector_size_;
};

}  // namespace

u64 parse_initializer(Parser& parser, Variable& variable, const std::vector<u64>& extents, unsigned vector_size) {
  return Initializer(parser, variable, extents, vector_size).parse(0);
}

}  // namespace lanewise::ptx
