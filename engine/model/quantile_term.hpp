// A graph's quantiles and their derivatives.
#pragma once

#include <cstddef>

#include "../math/quantiles.hpp"
#include "operations.hpp"

namespace advest::traced {

// One of a quantile's QuantileTerms, which may be the quantile itself.
class QuantileTerm {
 public:
  ADVEST_INLINE explicit QuantileTerm(Operation operation)
      : of_gamma_(operation == Operation::gammaincinv || operation >= Operation::gammaincinv_p),
        index_(operation < Operation::stdtrit_p ? 0
                                                : static_cast<std::size_t>(operation) - base()) {}

  // Of the quantile, or of one of its first derivatives.
  [[nodiscard]] Operation derivative(bool in_shape) const {
    const std::size_t in_p = (index_ == 1 ? 1 : 0) + (in_shape ? 0 : 1);
    const std::size_t in_a = (index_ == 2 ? 1 : 0) + (in_shape ? 1 : 0);
    return static_cast<Operation>(base() + special::term_index(in_p, in_a));
  }

  template <class N>
  ADVEST_INLINE N operator()(N shape, N p, N quantile) const {
    if (index_ == 0) return of_gamma_ ? gamma_quantile(p, shape) : t_quantile(p, shape);
    return (of_gamma_ ? special::quantile_terms<special::Gamma>(p, shape, quantile)
                      : special::quantile_terms<special::Student>(p, shape, quantile))[index_];
  }

 private:
  // A derivative's operation is this plus its index.
  [[nodiscard]] ADVEST_INLINE std::size_t base() const {
    return static_cast<std::size_t>(of_gamma_ ? Operation::gammaincinv_p : Operation::stdtrit_p) -
           1;
  }

  bool of_gamma_;
  std::size_t index_;
};

}  // namespace advest::traced
