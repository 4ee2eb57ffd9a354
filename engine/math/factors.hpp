// LU without pivoting, which suits any matrix whose symmetric part is positive definite.
// On a symmetric matrix it succeeds exactly when Cholesky would.
#pragma once

#include <cmath>
#include <cstddef>

#include "matrix.hpp"

namespace advest {

// Clears column l of one of the rows below row l, whose pivot has been replaced by its reciprocal.
struct Elimination {
  static constexpr Loop loop = Loop::elimination;
  double* pivots;  // Row l.
  std::size_t l;
  std::size_t order;

  ADVEST_INLINE void operator()(std::size_t below) const {
    double* const row = pivots + (below + 1) * order;
    const double share = row[l] *= pivots[l];
    for (std::size_t j = l + 1; j < order; ++j) row[j] -= share * pivots[j];
  }
};

// Replaces the columns of b with their solutions.
struct Substitution {
  static constexpr Loop loop = Loop::substitution;
  const double* lu;
  double* b;
  std::size_t order;
  std::size_t columns;

  // These two take the columns from `first` up to `end`.
  ADVEST_INLINE void forwards(std::size_t first, std::size_t end) const {
    ADVEST_ROLLED
    for (std::size_t i = 1; i < order; ++i) {
      ADVEST_ROLLED
      for (std::size_t j = first; j < end; ++j) b[i * columns + j] = reduced(i, j, 0, i);
    }
  }
  ADVEST_INLINE void backwards(std::size_t first, std::size_t end) const {
    ADVEST_ROLLED
    for (std::size_t i = order; i-- > 0;) {
      ADVEST_ROLLED
      for (std::size_t j = first; j < end; ++j)
        b[i * columns + j] = lu[i * order + i] * reduced(i, j, i + 1, order);
    }
  }

  ADVEST_INLINE void operator()(std::size_t j) const {
    forwards(j, j + 1);
    backwards(j, j + 1);
  }

 private:
  // Entry (i, j) of b, less the factors' multiples of its column's from `first` up to `end`.
  [[nodiscard]] ADVEST_INLINE double reduced(std::size_t i, std::size_t j, std::size_t first,
                                             std::size_t end) const {
    double entry = b[i * columns + j];
    for (std::size_t l = first; l < end; ++l) entry -= lu[i * order + l] * b[l * columns + j];
    return entry;
  }
};

template <std::size_t size>
class Factors {
 public:
  ADVEST_HD explicit Factors(Size<size> order = {})
      : lu_(order, order), work_(order), helpers_(order.helpers) {}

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
    solve_in_place(&x[0], x.columns());
  }

  // b' A^-1 b
  template <MatrixLike B>
  [[nodiscard]] ADVEST_INLINE double inverse_form(const B& b) {
    solve(work_, b);
    return dot(b, work_);
  }

  // For a symmetric matrix C C', these multiply by the inverse of C, and by that of C'.
  ADVEST_OUTLINE void whiten(Vector<size>& b) const {
    Substitution{lu_.data(), &b[0], b.size(), 1}.forwards(0, 1);
    ADVEST_ROLLED
    for (std::size_t i = 0; i < b.size(); ++i) b[i] *= std::sqrt(lu_(i, i));
  }
  ADVEST_OUTLINE void unwhiten(Vector<size>& b) const {
    for (std::size_t i = 0; i < b.size(); ++i) b[i] /= std::sqrt(lu_(i, i));
    Substitution{lu_.data(), &b[0], b.size(), 1}.backwards(0, 1);
  }

 private:
  ADVEST_OUTLINE bool factor_in_place(double pivot_min) {
    const std::size_t order = lu_.rows();
    ADVEST_ROLLED
    for (std::size_t l = 0; l < order; ++l) work_[l] = pivot_min * std::abs(lu_(l, l));
    ADVEST_ROLLED
    for (std::size_t l = 0; l < order; ++l) {
      if (!(lu_(l, l) > work_[l])) {
        failed_ = l;
        return false;
      }
      lu_(l, l) = 1 / lu_(l, l);
      share_loop(helpers_, order - l - 1, Elimination{&lu_(l, 0), l, order});
    }
    return true;
  }

  ADVEST_OUTLINE void solve_in_place(double* b, std::size_t columns) const {
    const Substitution task{lu_.data(), b, lu_.rows(), columns};
    if (helpers_ != nullptr && helpers_->are_worth(columns)) return helpers_->share(columns, task);
    task.forwards(0, columns);
    task.backwards(0, columns);
  }

  Matrix<size, size> lu_;  // The diagonal holds the pivots' reciprocals.
  Vector<size> work_;
  Helpers* helpers_;
  std::size_t failed_ = 0;
};

}  // namespace advest
