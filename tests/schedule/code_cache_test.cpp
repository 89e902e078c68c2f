#include "sim/schedule/code_cache.hpp"

#include <gtest/gtest.h>

#include "support/listed_program.hpp"

namespace lanewise::sim {
namespace {

class Variants : public testing::Test {
 protected:
  /// Whether the cache had to make a Program.
  bool misses(const CodeKey& key, HostSimd simd = HostSimd::Portable) {
    bool is_made = false;
    const CachedCode& code = cache_.find(key, simd, [&] {
      is_made = true;
      return std::make_unique<test::ListedProgram>(key);
    });
    EXPECT_EQ(code.program->key, key);
    return is_made;
  }

 private:
  CodeCache cache_;
};

TEST_F(Variants, KeysThatTakeTurnsKeepTheirCode) {
  EXPECT_TRUE(misses({}));
  EXPECT_TRUE(misses({.orders_stores = true}));
  EXPECT_TRUE(misses({}, HostSimd::Avx2));
  EXPECT_FALSE(misses({}));
  EXPECT_FALSE(misses({.orders_stores = true}));
}

TEST_F(Variants, ASweepOfKeysDropsOnlyWhatIsNotInUse) {
  misses({});
  for (u8 seed = 1; seed < 50; ++seed) {
    EXPECT_TRUE(misses({.perturbation = seed}));
    EXPECT_FALSE(misses({}));
  }
  EXPECT_TRUE(misses({.perturbation = 1}));
}

}  // namespace
}  // namespace lanewise::sim
