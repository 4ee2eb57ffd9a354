// LU without pivoting, which suits any matrix whose symmetric part is positive definite.
// On a symmetric matrix it succeeds exactly when Cholesky would.
#pragma once

#include <cmath>
#include <cstddef>

#include "matrix.hpp"

namespace advest {

template <std::size_t size>
class Factors {
 public:
  ADVEST_HD explicit Factors(Size<size> order = {}) : lu_(order, order), work_(order) {}

  // False unless every pivot exceeds `pivot_min` times the diagonal entry that it came from.
  template <MatrixLike A>
  [[nodiscard]] ADVEST_INLINE bool factor(const A& a, double pivot_min) {
    lu_ = a;
    return factor_in_place(pivot_min);
  }

  // After a failure: the first row that depends on those above it.
  [[nodiscard]] ADVEST_HD std::size_t failed_row() const { return failed_; }

  // x = A^-1 b
  template <std::size_t width, MatrixLike B>
  ADVEST_INLINE void solve(Matrix<size, width>& x, const B& b) const {
    x = b;
    substitute_forwards(x);
    substitute_backwards(x);
  }

  // b' A^-1 b
  template <MatrixLike B>
  [[nodiscard]] ADVEST_INLINE double inverse_form(const B& b) {
    solve(work_, b);
    return dot(b, work_);
  }

  // For a symmetric matrix C C', these multiply by the inverse of C, and by that of C'.
  ADVEST_HD void whiten(Vector<size>& b) const {
    substitute_forwards(b);
    for (std::size_t i = 0; i < b.size(); ++i) b[i] *= std::sqrt(lu_(i, i));
  }
  ADVEST_HD void unwhiten(Vector<size>& b) const {
    for (std::size_t i = 0; i < b.size(); ++i) b[i] /= std::sqrt(lu_(i, i));
    substitute_backwards(b);
  }

 private:
  ADVEST_HD bool factor_in_place(double pivot_min) {
    const std::size_t order = lu_.rows();
    for (std::size_t l = 0; l < order; ++l) work_[l] = pivot_min * std::abs(lu_(l, l));
    for (std::size_t l = 0; l < order; ++l) {
      if (!(lu_(l, l) > work_[l])) {
        failed_ = l;
        return false;
      }
      lu_(l, l) = 1 / lu_(l, l);
      for (std::size_t i = l + 1; i < order; ++i) {
        const double share = lu_(i, l) *= lu_(l, l);
        for (std::size_t j = l + 1; j < order; ++j) lu_(i, j) -= share * lu_(l, j);
      }
    }
    return true;
  }

  // Row i of b, less the factors' multiples of its rows from `first` up to `end`, times `scale`.
  template <std::size_t width>
  ADVEST_INLINE void eliminate(Matrix<size, width>& b, std::size_t i, std::size_t first,
                               std::size_t end, double scale) const {
    for (std::size_t j = 0; j < b.columns(); ++j) {
      double entry = b(i, j);
      for (std::size_t l = first; l < end; ++l) entry -= lu_(i, l) * b(l, j);
      b(i, j) = scale * entry;
    }
  }

  template <std::size_t width>
  ADVEST_HD void substitute_forwards(Matrix<size, width>& b) const {
    for (std::size_t i = 1; i < lu_.rows(); ++i) eliminate(b, i, 0, i, 1);
  }

  template <std::size_t width>
  ADVEST_HD void substitute_backwards(Matrix<size, width>& b) const {
    for (std::size_t i = lu_.rows(); i-- > 0;) eliminate(b, i, i + 1, lu_.rows(), lu_(i, i));
  }

  Matrix<size, size> lu_;  // The diagonal holds the pivots' reciprocals.
  Vector<size> work_;
  std::size_t failed_ = 0;
};

}  // namespace advest
