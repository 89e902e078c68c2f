#include "sim/jit/region.hpp"

namespace lanewise::sim::jit {
namespace {

/// Past this many Ops in cold blocks, every register counts as needed.
constexpr size_t kMostColdOps = 20'000;

unsigned known_successors(const Exit& exit) {
  using enum Exit::Kind;
  const Exit::Kind kind = exit.kind;
  if (kind == Branch || kind == Split) return goes_two_ways(exit) ? 2 : 1;
  return kind == Jump || kind == Yield || kind == Barrier || kind == Converge ? 1 : 0;
}

}  // namespace

void complete(Region& region, const Program& program) {
  std::vector<RegionBlock>& blocks = region.blocks;
  region.hot_blocks = static_cast<u32>(blocks.size());
  std::map<Location, u32> indices;
  for (u32 index = 0; index < blocks.size(); ++index) indices[blocks[index].location] = index;
  size_t cold_ops = 0;
  for (u32 index = 0; index < blocks.size(); ++index) {
    for (unsigned edge = 0; edge < known_successors(blocks[index].block.exit); ++edge) {
      const Location target = edge == 0 ? blocks[index].block.exit.next : blocks[index].block.exit.taken;
      if (!indices.contains(target)) {
        if (cold_ops > kMostColdOps) continue;
        indices[target] = static_cast<u32>(blocks.size());
        blocks.push_back({target, program.lower(target)});
        cold_ops += blocks.back().block.ops.size() + 1;
      }
      blocks[index].successors[edge] = indices[target];
    }
  }
}

}  // namespace lanewise::sim::jit
