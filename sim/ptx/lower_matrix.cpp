// mma, wmma, and the instructions that move their fragments. The manual leaves wmma's layout open; here it is mma's,
// tile after tile.
#include "sim/machine/wave.hpp"
#include "sim/ptx/fragment_layout.hpp"
#include "sim/ptx/lowering.hpp"

namespace lanewise::sim::nv {
namespace {

using enum Operation;

void require_whole_warp(const Op& op, WaveContext& context) {
  const u64 lanes = context.lanes_of(op);
  if (lanes != ~0U) throw fault("runs this with the lanes {:#010x}, but it is undefined without all 32", lanes);
}

MatrixElement element_for(const DataType& type) {
  const auto* const format = std::ranges::find(kElementFormats, type.name, &ElementFormat::name);
  if (format == kElementFormats.end()) throw unsupported("uses a matrix of .{}, which is not modelled", type.name);
  return static_cast<MatrixElement>(format - kElementFormats.begin());
}

MatrixForm shape_of(const ptx::Form& form) {
  const auto [m, n, k] = form.shape();
  return {.m = m, .n = n, .k = k, .layout = lay_out_for_mma};
}

Slot by_lane(Lowering& lowering, auto function) {
  LaneTable table{};
  for (unsigned lane = 0; lane < kRowLanes; ++lane) table[lane] = function(lane);
  return lowering.lane_table(table);
}

Slot gathered(Lowering& lowering, const Slot& values, auto source_of) {
  const Op op{.kind = Op::Kind::Gather,
              .result = lowering.vector_temporary(Type::U32),
              .sources = {lowering.in_vector(values), by_lane(lowering, source_of), all_lanes()},
              .immediate = kRowLanes};
  lowering.add(op);
  return op.result;
}

/// Of an 8 by 8 matrix of 16-bit elements, of which each lane holds two neighbours in a row.
Slot transposed(Lowering& lowering, const Slot& rows) {
  const auto from_row = [&](unsigned odd) {
    return gathered(lowering, rows, [&](unsigned lane) { return (lane % 4 * 8) + (4 * odd) + (lane / 8); });
  };
  const Slot even = from_row(0);
  const Slot odd = from_row(1);
  return lowering.apply(
      PermuteNibbles,
      {even, odd, by_lane(lowering, [](unsigned lane) { return lane / 4 % 2 == 0 ? 0x5410U : 0x7632U; })});
}

/// ldmatrix and stmatrix. Lane 8i + j has the address of row j of matrix i.
void access_rows(Lowering& lowering) {
  const bool loads = lowering.form().operands[0].is_result;
  const std::span<const Operand> registers = lowering.operands(loads ? 0 : 1);
  Op op = access_to(lowering, lowering.operands(loads ? 1 : 0)[0], StateSpace::Shared);
  // A copy, since a result may be the address's own register.
  op.sources[0] = lowering.apply(Move, {op.sources[0]});
  Op rows = op;
  rows.mask = Slot::constant(low_bits(static_cast<unsigned>(8 * registers.size())), Type::Bool);
  require_alignment(lowering, rows, 16);
  for (unsigned matrix = 0; matrix < registers.size(); ++matrix) {
    const Lowering::Scope scope(lowering);
    const Slot row = gathered(lowering, op.sources[0], [&](unsigned lane) { return (8 * matrix) + (lane / 4); });
    const Op place =
        moved_to(op, lowering.apply(Add, {row, by_lane(lowering, [](unsigned lane) { return lane % 4 * 4; })}));
    Slot value = loads ? load(lowering, place, 4) : lowering.source(registers[matrix], Type::U32);
    if (lowering.has("trans")) value = transposed(lowering, value);
    if (loads) {
      lowering.set(registers[matrix], value);
    } else {
      store(lowering, place, 4, value);
    }
  }
}

/// wmma.load and wmma.store.
class FragmentAccess {
 public:
  explicit FragmentAccess(Lowering& lowering)
      : lowering_(lowering),
        loads_(lowering.has("load")),
        role_(lowering.meaning<MatrixRole>(
            {{"a", MatrixRole::A}, {"b", MatrixRole::B}, {"c", MatrixRole::C}, {"d", MatrixRole::D}})),
        shape_(shape_of(lowering.form())),
        bits_(lowering.type().bits),
        by_rows_(lowering.has("row")),
        layout_(shape_, role_, element_for(lowering.type())),
        op_(access_to(lowering, lowering.operands(loads_ ? 1 : 0)[0], space_of(lowering.form()))) {
    // Copies, since a result may be one of these registers.
    op_.sources[0] = lowering.apply(Move, {op_.sources[0]});
    const Slot stride =
        lowering.operands(2).empty() ? word(by_rows_ ? shape_.columns(role_) : shape_.rows(role_)) : lowering.in(2);
    stride_bytes_ = bits_ < 8 ? lowering.apply(ShiftRight, {stride, word(bits_ == 4 ? 1 : 3)})
                              : lowering.apply(Mul, {stride, word(bits_ / 8)});
  }

  void lower() {
    // The manual aligns each row to the fragment's size, but CUDA's own rule asks for no more than 16 bytes.
    const unsigned alignment = std::min(layout_.elements_a_lane() * bits_ / 8, 16U);
    require_alignment(lowering_, at([](unsigned lane) { return std::pair{lane % 2, 0U}; }), alignment);
    const std::span<const Operand> registers = lowering_.operands(loads_ ? 0 : 1);
    const unsigned per_register = std::max(32 / bits_, 1U);
    const bool adjacent = per_register == 1 || by_rows_ != (role_ == MatrixRole::B);
    for (unsigned index = 0; index < registers.size(); ++index) {
      // An f16 fragment holds its elements more than once.
      const unsigned first = index * per_register % layout_.elements_a_lane();
      const Lowering::Scope scope(lowering_);
      Slot value = loads_ ? word(0) : lowering_.source(registers[index], bits_ == 64 ? Type::U64 : Type::U32);
      for (unsigned part = 0; part < (adjacent ? 1 : per_register); ++part) {
        const Op place = element_at(first + part);
        const unsigned bytes = (adjacent ? per_register : 1) * bits_ / 8;
        if (!loads_) {
          store(lowering_, place, bytes,
                part == 0 ? value : lowering_.apply(ShiftRight, {value, word(u64{part} * bits_)}));
        } else {
          const Slot loaded = load(lowering_, place, bytes);
          value = part == 0 ? loaded : lowering_.apply(ShiftOr, {loaded, word(u64{part} * bits_), value});
        }
      }
      if (loads_) lowering_.set(registers[index], value);
    }
  }

 private:
  /// `place_of` gives each lane's row or column, and its bytes from the start of that.
  Op at(auto place_of) {
    Slot offset =
        lowering_.apply(Mad, {by_lane(lowering_, [&](unsigned lane) { return place_of(lane).first; }), stride_bytes_,
                              by_lane(lowering_, [&](unsigned lane) { return place_of(lane).second; })});
    if (op_.sources[0].type == Type::U64) offset = lowering_.compute(Type::U64, Convert, {offset});
    return moved_to(op_, lowering_.apply(Add, {op_.sources[0], offset}));
  }

  Op element_at(unsigned index) {
    return at([&](unsigned lane) {
      const auto [row, column, block] = layout_.of_lane(lane) + layout_.of_index(index);
      return std::pair{by_rows_ ? row : column, (by_rows_ ? column : row) * bits_ / 8};
    });
  }

  Lowering& lowering_;
  bool loads_;
  MatrixRole role_;
  MatrixForm shape_;
  unsigned bits_;
  bool by_rows_;
  FragmentLayout layout_;
  Op op_;
  Slot stride_bytes_;
};

/// How a generation adds floats. docs/ptx.md names the measurements.
struct TensorCore {
  unsigned first_gpu;
  unsigned bits_a_step;  ///< of one row of A
  u8 fraction_bits;
  u8 fp8_fraction_bits;
  i16 least_exponent;
  i16 least_half_exponent;  ///< for an f16 result
  Summation fp8;
  Summation quads;
};

constexpr auto kNewestFirst = std::to_array<TensorCore>({
    {120, 256, 25, 25, -133, -21, Summation::Aligned, Summation::Scalar},
    {90, 256, 25, 25, -133, -21, Summation::AlignedHalves, Summation::Scalar},
    {80, 128, 24, 13, -132, -20, Summation::Aligned, Summation::Scalar},
    {75, 128, 24, 13, -132, -20, Summation::Aligned, Summation::Aligned},
    {0, 64, 23, 13, -132, -19, Summation::Aligned, Summation::Aligned},
});

SummationRule summation_of(const MatrixForm& product, const ptx::Form& form, unsigned gpu) {
  if (!format_of(product.a).is_float()) return {.kind = Summation::Integer};
  if (product.a == MatrixElement::F64) return {.kind = Summation::FmaChain};
  const TensorCore& core = *std::ranges::find_if(kNewestFirst, [&](const auto& each) { return each.first_gpu <= gpu; });
  const bool is_fp8 = bits_of(product.a) == 8;
  const Summation kind = product.blocks > 1 ? core.quads : is_fp8 ? core.fp8 : Summation::Aligned;
  // ptxas makes two instructions of these.
  const bool halved = kind == Summation::AlignedHalves || (form.is("wmma") && product.a == MatrixElement::TF32);
  return {.kind = kind,
          .products_a_step =
              static_cast<u8>(std::min(product.k / (halved ? 2U : 1U), core.bits_a_step / bits_of(product.a))),
          .fraction_bits = is_fp8 ? core.fp8_fraction_bits : core.fraction_bits,
          .least_exponent = product.d == MatrixElement::F16 ? core.least_half_exponent : core.least_exponent};
}

void lower_product(Lowering& lowering) {
  const ptx::Form& form = lowering.form();
  const bool implicit = form.types.size() == 2;
  MatrixForm product = shape_of(form);
  product.d = element_for(*form.types.front());
  product.a = implicit ? MatrixElement::F16 : element_for(*form.types[1]);
  product.b = implicit ? MatrixElement::F16 : element_for(*form.types[2]);
  product.c = element_for(*form.types.back());
  if (form.is("mma") && product.m == 8 && product.a == MatrixElement::F16) {
    const auto is_layout = [](std::string_view word) { return word == "row" || word == "col"; };
    const auto first = std::ranges::find_if(form.qualifiers, is_layout);
    product.blocks = 4;
    if (*first == "col") product.layout_variant |= kAByColumns;
    if (*std::find_if(first + 1, form.qualifiers.end(), is_layout) == "row") product.layout_variant |= kBByRows;
  }
  product.summation = summation_of(product, form, lowering.setup.module.gpu.sm);

  const auto fragment = [&](unsigned position) {
    const DataType& type = *form.operands[position].type;
    const Slot packed = pack(lowering, lowering.operands(position), type);
    return packed.varies_by_lane() ? packed : lowering.in_vector(packed);
  };
  const DataType& result_type = *form.operands[0].type;
  const Op op{.kind = Op::Kind::Matrix,
              .operation = form.has("xor") ? Xor : Mul,
              .control = {.floats = float_policy(form, Type::F64), .saturate = form.has("satfinite")},
              .result = lowering.vector_temporary(Type::B256),
              .sources = {fragment(1), fragment(2), fragment(3)},
              .product = MatrixProduct::of(product)};
  lowering.add(op);
  unpack(lowering, lowering.operands(0), result_type, op.result);
}

/// False if the block ends, to wait for the warp's other paths.
bool meet_whole_warp(Lowering& lowering) {
  if (!lowering.converge(word(~0U), lowering.at(kStart).address)) return false;
  lowering.event(Effect::WarpSync);
  lowering.call(require_whole_warp, {}, {}, 0, lowering.active());
  return true;
}

}  // namespace

void lower_movmatrix(Lowering& lowering) {
  if (meet_whole_warp(lowering)) lowering.finish(transposed(lowering, lowering.in(1)));
}

void lower_matrix_rows(Lowering& lowering) {
  if (meet_whole_warp(lowering)) access_rows(lowering);
}

void lower_wmma_access(Lowering& lowering) {
  if (meet_whole_warp(lowering)) FragmentAccess(lowering).lower();
}

void lower_mma(Lowering& lowering) {
  if (meet_whole_warp(lowering)) lower_product(lowering);
}

}  // namespace lanewise::sim::nv
