// Names what is to be compiled for a model.
#pragma once

#include <array>
#include <cstddef>
#include <tuple>

#include "../engine/pass/problem.hpp"

namespace advest {

// With more running sums than this, the wide path is the faster. The benchmark measures where.
#ifndef ADVEST_FUSED_SUM_COUNT_MAX
#define ADVEST_FUSED_SUM_COUNT_MAX 128
#endif

inline constexpr std::size_t polynomial_kind_count = 3;

// The wide path's stages, and fused kernels for each of these polynomials that is narrow enough.
// Soft steps among them get fused sums on the CPU, which the wide path uses in place of its tiles.
template <Model M, Features... fused>
struct Compiled {
  using Type = M;

  static constexpr bool fuses_soft_steps = ((fused == Features::soft_steps) || ...) &&
                                           column_count_of<M> == 1 && latent_count_of<M> <= 4 &&
                                           parameter_count_of<M> <= 4;

  // An Entry for each kind of polynomial: `make.operator()<Problem>()`, or an empty one.
  template <class Entry, class Make>
  static constexpr std::array<Entry, polynomial_kind_count> by_kind([[maybe_unused]] Make make) {
    std::array<Entry, polynomial_kind_count> entries{};
    (add<Problem<M, fused>>(entries, make), ...);
    return entries;
  }

 private:
  template <class P, class Entries, class Make>
  static constexpr void add([[maybe_unused]] Entries& entries, [[maybe_unused]] Make make) {
    if constexpr (!P::plan().soft() && covariate_count_of<M> == 0 && P::k > P::p &&
                  sum_count_max<P> <= ADVEST_FUSED_SUM_COUNT_MAX) {
      entries[static_cast<std::size_t>(P::plan().kind)] = make.template operator()<P>();
    }
  }
};

template <class... Types>
struct List {
  template <std::size_t index>
  using At = std::tuple_element_t<index, std::tuple<Types...>>;
};

}  // namespace advest
