#include "sim/jit/operations.hpp"

#include <algorithm>
#include <map>

#include "alu/operations/all.hpp"

namespace lanewise::sim::jit {
namespace {

template <class Function, Type... Sources>
Emitted emit_operation(alu::Control control, const std::array<Value*, 4>& sources) {
  const auto outcome = [&]<size_t... Index>(std::index_sequence<Index...>) {
    return Function{}(control, Lanes<alu::ElementOf<Sources>>(sources[Index])...);
  }(std::make_index_sequence<sizeof...(Sources)>());
  if constexpr (requires { outcome.flag; }) {
    return {outcome.value.value, outcome.flag.value};
  } else {
    return {outcome.value};
  }
}

struct Table {
  std::map<std::tuple<Operation, Type, Type>, Definition> definitions;

  template <Type Result, Type... Sources, class Function>
  void add(Operation operation, Function /*function*/) {
    using Outcome = std::invoke_result_t<Function, alu::Control, Lanes<alu::ElementOf<Sources>>...>;
    constexpr bool kHasFlag = requires(Outcome outcome) { outcome.flag; };
    constexpr auto kEmit = emit_operation<Function, Sources...>;
    insert(operation, {Result, {Sources...}, kHasFlag, kEmit});
    if constexpr (alu::kWorksOnPairs<Result, Sources...>)
      insert(operation, {.result = pair_of(Result),
                         .sources = {pair_of(Sources)...},
                         .has_flag = kHasFlag,
                         .emit = kEmit,
                         .on_pairs = true});
  }

  void insert(Operation operation, const Definition& definition) {
    definitions.try_emplace({operation, definition.result, definition.sources[0]}, definition);
  }
};

}  // namespace

const Definition& definition_of(const Op& op) {
  static const Table kTable = [] {
    Table table;
    alu::define_all_operations(table);
    return table;
  }();
  return kTable.definitions.at({op.operation, op.result.type, op.sources[0].type});
}

}  // namespace lanewise::sim::jit
