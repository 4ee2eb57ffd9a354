// Decompositions of dense matrices whose sizes change from one use to the next.
#pragma once

#include <cmath>
#include <cstddef>

#include "matrix.hpp"

namespace advest {

using Dense = Matrix<dynamic, dynamic>;
using Column = Vector<dynamic>;

ADVEST_HD inline Dense dense(Arena& arena, std::size_t rows, std::size_t columns) {
  return Dense({rows, &arena}, {columns, &arena});
}

// For a square matrix that is seldom as large as `order_max`, so most of its memory is never used.
ADVEST_HD inline Dense reserve_square(Arena& arena, std::size_t order_max) {
  return Dense(arena.take<double>(order_max * order_max));
}

ADVEST_HD inline Column column(Arena& arena, std::size_t rows) { return Column({rows, &arena}); }

ADVEST_INLINE auto identity(std::size_t order) {
  return matrix_of(order, order, [](std::size_t i, std::size_t j) { return i == j ? 1.0 : 0.0; });
}

template <MatrixLike A>
ADVEST_INLINE auto column_of(const A& a, std::size_t j) {
  return matrix_of(a.rows(), 1, [&a, j](std::size_t i, std::size_t) { return a(i, j); });
}

// As a column.
template <MatrixLike A>
ADVEST_INLINE auto row_of(const A& a, std::size_t i) {
  return matrix_of(a.columns(), 1, [&a, i](std::size_t j, std::size_t) { return a(i, j); });
}

template <MatrixLike From>
ADVEST_INLINE void set_column(Dense& a, std::size_t j, const From& from) {
  for (std::size_t i = 0; i < a.rows(); ++i) a(i, j) = from(i, 0);
}

template <MatrixLike A>
ADVEST_INLINE double trace(const A& a) {
  double sum = 0;
  for (std::size_t i = 0; i < a.rows(); ++i) sum += a(i, i);
  return sum;
}

// The sum of the entries' squares.
template <MatrixLike A>
ADVEST_INLINE double squared_norm(const A& a) {
  double sum = 0;
  for (std::size_t i = 0; i < a.rows(); ++i) {
    for (std::size_t j = 0; j < a.columns(); ++j) {
      const double entry = a(i, j);
      sum += entry * entry;
    }
  }
  return sum;
}

template <MatrixLike A>
ADVEST_INLINE double norm(const A& a) {
  return std::sqrt(squared_norm(a));
}

// to += a b, a row at a time, which is quicker than entry by entry if the rows are long.
template <MatrixLike A>
ADVEST_INLINE void add_product(Dense& to, const A& a, const Dense& b) {
  for (std::size_t i = 0; i < to.rows(); ++i) {
    double* const row = &to(i, 0);
    for (std::size_t l = 0; l < b.rows(); ++l) {
      const double factor = a(i, l);
      const double* const from = b.data() + l * b.columns();
      for (std::size_t j = 0; j < b.columns(); ++j) row[j] += factor * from[j];
    }
  }
}

// No eigenvalue of a symmetric matrix is less than this, by Gershgorin's theorem.
ADVEST_CALL inline double eigenvalue_bound(const Dense& a) {
  double least = a(0, 0);
  for (std::size_t i = 0; i < a.rows(); ++i) {
    double bound = a(i, i);
    for (std::size_t j = 0; j < a.columns(); ++j) bound -= i == j ? 0 : std::abs(a(i, j));
    least = bound < least ? bound : least;
  }
  return least;
}

// Calls `use(i)` for each i below `count`. Threads that share a loop have their own such type, and
// each must always take the same values of i.
struct InTurn {
  template <class Use>
  ADVEST_INLINE static void for_each(std::size_t count, Use use) {
    for (std::size_t i = 0; i < count; ++i) use(i);
  }
};

// A step of `cholesky`, which takes row l's part out of those below it.
template <class Loop = InTurn>
ADVEST_INLINE void eliminate_below(Dense* a, std::size_t l) {
  const std::size_t order = a->rows();
  for (std::size_t i = l + 1; i < order; ++i) {
    double* const row = &(*a)(i, i);
    const double* const pivots = &(*a)(l, i);
    const double share = pivots[0];
    Loop::for_each(order - i, [&](std::size_t j) ADVEST_FLATTEN { row[j] -= share * pivots[j]; });
  }
}

// Replaces the upper triangle of a symmetric matrix with U, where U'U is that matrix. A variable
// whose variance those before it explain, up to `pivot_min` of it, gets a row of zeros. `variances`
// is scratch, and `eliminate` does what eliminate_below does.
template <class Eliminate>
ADVEST_CALL void cholesky(Dense& a, double pivot_min, Column& variances,
                          const Eliminate& eliminate) {
  const std::size_t order = a.rows();
  for (std::size_t l = 0; l < order; ++l) variances[l] = a(l, l);
  for (std::size_t l = 0; l < order; ++l) {
    double* const pivots = &a(l, 0);
    const double scale = pivots[l] <= pivot_min * variances[l] ? 0 : 1 / std::sqrt(pivots[l]);
    for (std::size_t j = l; j < order; ++j) pivots[j] *= scale;
    eliminate(&a, l);
  }
}

ADVEST_HD inline void cholesky(Dense& a, double pivot_min, Column& variances) {
  cholesky(a, pivot_min, variances, [](Dense* own, std::size_t l) { eliminate_below(own, l); });
}

// As `decorrelate`, of the matrix whose rows of `columns` entries begin at `b`.
template <class Loop>
ADVEST_INLINE void decorrelate_rows(const Dense* factor, double* b, std::size_t columns) {
  const std::size_t order = factor->rows();
  for (std::size_t l = 0; l < order; ++l) {
    double* const done = b + l * columns;
    const double scale = (*factor)(l, l) == 0 ? 0 : 1 / (*factor)(l, l);
    Loop::for_each(columns, [&](std::size_t j) ADVEST_FLATTEN { done[j] *= scale; });
    for (std::size_t i = l + 1; i < order; ++i) {
      double* const row = b + i * columns;
      const double share = (*factor)(l, i);
      Loop::for_each(columns, [&](std::size_t j) ADVEST_FLATTEN { row[j] -= share * done[j]; });
    }
  }
}

// Multiplies by the inverse of U', which leaves variables with covariance U'U uncorrelated and of
// unit variance. One that `cholesky` dropped becomes 0.
template <std::size_t width>
ADVEST_CALL void decorrelate(const Dense& factor, Matrix<dynamic, width>& b) {
  if (b.size() > 0) decorrelate_rows<InTurn>(&factor, &b[0], b.columns());
}

// Multiplies by the inverse of U.
ADVEST_CALL inline void back_substitute(const Dense& factor, Dense& b) {
  for (std::size_t l = factor.rows(); l-- > 0;) {
    for (std::size_t j = 0; j < b.columns(); ++j) {
      double rest = b(l, j);
      for (std::size_t i = l + 1; i < factor.rows(); ++i) rest -= factor(l, i) * b(i, j);
      b(l, j) = factor(l, l) == 0 ? 0 : rest / factor(l, l);
    }
  }
}

ADVEST_HD inline void swap_entries(double& a, double& b) {
  const double first = a;
  a = b;
  b = first;
}

ADVEST_HD inline void transpose(Dense& a) {
  for (std::size_t i = 0; i < a.rows(); ++i) {
    for (std::size_t j = 0; j < i; ++j) swap_entries(a(i, j), a(j, i));
  }
}

// By Gauss-Jordan elimination, which destroys `a`. False if that is singular.
ADVEST_CALL inline bool invert(Dense& a, Dense& inverse) {
  const std::size_t order = a.rows();
  inverse = identity(order);
  for (std::size_t l = 0; l < order; ++l) {
    std::size_t pivot = l;
    for (std::size_t i = l + 1; i < order; ++i) {
      if (std::abs(a(i, l)) > std::abs(a(pivot, l))) pivot = i;
    }
    const double scale = 1 / a(pivot, l);
    for (std::size_t j = 0; j < order; ++j) {
      swap_entries(a(pivot, j), a(l, j));
      swap_entries(inverse(pivot, j), inverse(l, j));
      a(l, j) *= scale;
      inverse(l, j) *= scale;
    }
    for (std::size_t i = 0; i < order; ++i) {
      const double share = a(i, l);
      for (std::size_t j = 0; j < order && i != l; ++j) {
        a(i, j) -= share * a(l, j);
        inverse(i, j) -= share * inverse(l, j);
      }
    }
  }
  return all_finite(inverse);
}

// The eigenvalues and eigenvectors of a small symmetric matrix, by Jacobi's rotations.
class Spectrum {
 public:
  ADVEST_HD Spectrum(Arena& arena, std::size_t order)
      : rotated_(dense(arena, order, order)), axes_(dense(arena, order, order)) {}

  template <MatrixLike A>
  ADVEST_HD void find(const A& a) {
    rotated_ = a;
    axes_ = identity(size());
    for (int sweep = 0, rotations = 1; sweep < 30 && rotations > 0; ++sweep) {
      rotations = 0;
      // Pairs with the same sum share no row, so a processor can work on several at once.
      for (std::size_t sum = 0; sum < size(); ++sum) {
        for (std::size_t i = 0; i < size(); ++i) {
          const std::size_t j = sum >= i ? sum - i : sum + size() - i;
          if (i < j) rotations += rotate(i, j) ? 1 : 0;
        }
      }
    }
  }

  [[nodiscard]] ADVEST_HD std::size_t size() const { return axes_.rows(); }
  [[nodiscard]] ADVEST_HD double value(std::size_t i) const { return rotated_(i, i); }
  [[nodiscard]] ADVEST_HD const Dense& axes() const { return axes_; }  // One in each column.

  [[nodiscard]] ADVEST_HD std::size_t least() const {
    std::size_t found = 0;
    for (std::size_t i = 1; i < size(); ++i) found = value(i) < value(found) ? i : found;
    return found;
  }

  // The matrix with the same axes, and `function` of each eigenvalue.
  template <class Function>
  ADVEST_HD void apply(Dense& result, Function function) const {
    result.clear();
    for (std::size_t l = 0; l < size(); ++l) {
      const double mapped = function(value(l));
      result = matrix_of(0, 0, [&](std::size_t i, std::size_t j) {
        return result(i, j) + mapped * (axes_(i, l) * axes_(j, l));
      });
    }
  }

 private:
  ADVEST_CALL bool rotate(std::size_t i, std::size_t j) {
    Dense& a = rotated_;
    const double shared = a(i, j);
    const double first = a(i, i);
    const double second = a(j, j);
    if (!(std::abs(shared) > 1e-13 * (std::abs(first) + std::abs(second)))) return false;
    const double half = (second - first) / 2;
    const double radius = std::sqrt(half * half + shared * shared);
    const double tangent = shared / (half + std::copysign(radius, half));
    const double cosine = std::sqrt(0.5 + 0.5 * std::abs(half) / radius);
    const double sine = tangent * cosine;
    const auto turn = [&](double& x, double& y) {
      const double turned = cosine * x - sine * y;
      y = cosine * y + sine * x;
      x = turned;
    };
    for (std::size_t l = 0; l < size(); ++l) {
      turn(axes_(l, i), axes_(l, j));
      turn(a(l, i), a(l, j));
      a(i, l) = a(l, i);
      a(j, l) = a(l, j);
    }
    a(i, i) = first - tangent * shared;
    a(j, j) = second + tangent * shared;
    a(i, j) = a(j, i) = 0;
    return true;
  }

  Dense rotated_;
  Dense axes_;
};

}  // namespace advest
