// Several running sums for each of a group's rows, which stay in registers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "packs.hpp"

namespace advest::adapted {

// Calls `use(band)` with the indices below `count`, `height` at a time. The last index fills up the
// last band, so its work is done more than once.
template <std::size_t height, class Use>
ADVEST_INLINE void for_each_band(std::size_t count, Use use) {
  for (std::size_t first = 0; first < count; first += height) {
    use(array_of<height>([&](std::size_t i)
                             ADVEST_FLATTEN { return first + i < count ? first + i : count - 1; }));
  }
}

// Each `place(i)` gives the address of a group's values for sum i.
template <class N, std::size_t height>
class GroupSums {
  static constexpr std::size_t packs = group_rows / lane_count<N>;

 public:
  ADVEST_INLINE GroupSums()
      : sums_(array_of<height * packs>([](std::size_t) ADVEST_FLATTEN { return N(0.0); })) {}

  template <class Place>
  ADVEST_INLINE explicit GroupSums(Place place)
      : sums_(array_of<height * packs>([&](std::size_t e) ADVEST_FLATTEN {
          return N::load(place(e / packs) + e % packs * lane_count<N>);
        })) {}

  // Adds a group's `shared` values times `factor(i, lane)` to each sum i. Null stands for ones.
  template <class Factor>
  ADVEST_INLINE void add(const typename N::Real* shared, Factor factor) {
    ADVEST_UNROLL
    for (std::size_t pack = 0; pack < packs; ++pack) {
      const N value = shared == nullptr ? N(1.0) : N::load(shared + pack * lane_count<N>);
      ADVEST_UNROLL
      for (std::size_t i = 0; i < height; ++i)
        sums_[i * packs + pack] += value * factor(i, pack * lane_count<N>);
    }
  }

  template <class Place>
  ADVEST_INLINE void store(Place place) const {
    ADVEST_UNROLL
    for (std::size_t e = 0; e < height * packs; ++e)
      sums_[e].store(place(e / packs) + e % packs * lane_count<N>);
  }

 private:
  std::array<N, height * packs> sums_;
};

}  // namespace advest::adapted
