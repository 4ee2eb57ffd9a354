#include "kernels/cpu/pool.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <new>

namespace advest {
namespace {

TEST_CASE("a pool hands an exception from any thread to its caller, and still works") {
  cpu::Pool pool(4);
  const auto fail = [](std::size_t, std::size_t) { throw std::bad_alloc(); };
  CHECK_THROWS_AS(pool.for_each(1000, fail), std::bad_alloc);
  std::atomic<std::size_t> total = 0;
  pool.for_each(1000, [&](std::size_t index, std::size_t) { total += index; });
  CHECK(total == 999 * 1000 / 2);
}

}  // namespace
}  // namespace advest
