// Dense matrices of doubles, row by row. Each size is fixed at compile time, or is `dynamic`.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <type_traits>

#include "portability.hpp"
#include "scratch.hpp"

namespace advest {

template <std::size_t height, std::size_t width>
struct FixedEntries {
  std::array<double, height * width> entries{};

  FixedEntries() = default;
  ADVEST_HD FixedEntries(const std::array<double, height * width>& values) : entries(values) {}
  ADVEST_HD explicit FixedEntries(Size<height>, Size<width> = {}) {}

  static constexpr Size<height> rows() { return {}; }
  static constexpr Size<width> columns() { return {}; }
};

// A new matrix takes new scratch memory, but assignment copies into the old. So a solver's members
// keep their places when the scratch of a step's temporaries is taken back.
template <std::size_t height, std::size_t width>
class DynamicEntries {
 public:
  double* entries;

  ADVEST_HD explicit DynamicEntries(Size<height> rows, Size<width> columns = {})
      : entries(rows.scratch->template take<double>(rows * columns)),
        rows_(rows),
        columns_(columns) {}
  ADVEST_HD DynamicEntries(const DynamicEntries& other)
      : DynamicEntries(other.rows_, other.columns_) {
    *this = other;
  }
  DynamicEntries(DynamicEntries&&) noexcept = default;
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  ADVEST_HD DynamicEntries& operator=(const DynamicEntries& other) {
    for (std::size_t i = 0; i < rows_ * columns_; ++i) entries[i] = other.entries[i];
    return *this;
  }

  [[nodiscard]] ADVEST_HD Size<height> rows() const { return rows_; }
  [[nodiscard]] ADVEST_HD Size<width> columns() const { return columns_; }

 private:
  Size<height> rows_;
  Size<width> columns_;
};

template <std::size_t height, std::size_t width>
using EntriesOf = std::conditional_t<height == dynamic, DynamicEntries<height, width>,
                                     FixedEntries<height, width>>;

// A new one is zero.
template <std::size_t height, std::size_t width>
struct Matrix : EntriesOf<height, width> {
  using Base = EntriesOf<height, width>;
  using Base::Base;
  using Base::columns;
  using Base::entries;
  using Base::rows;

  [[nodiscard]] ADVEST_HD std::size_t size() const { return rows() * columns(); }
  ADVEST_HD double& operator[](std::size_t i) { return entries[i]; }
  ADVEST_HD double operator[](std::size_t i) const { return entries[i]; }
  ADVEST_HD double& operator()(std::size_t i, std::size_t j) { return entries[i * columns() + j]; }
  ADVEST_HD double operator()(std::size_t i, std::size_t j) const {
    return entries[i * columns() + j];
  }

  ADVEST_HD void clear() {
    for (std::size_t i = 0; i < size(); ++i) entries[i] = 0;
  }

  ADVEST_HD friend Matrix operator+(Matrix a, const Matrix& b) {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] += b[i];
    return a;
  }
  ADVEST_HD friend Matrix operator-(Matrix a, const Matrix& b) {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] -= b[i];
    return a;
  }
  ADVEST_HD friend Matrix operator*(double factor, Matrix a) {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] *= factor;
    return a;
  }
  ADVEST_HD friend Matrix operator-(const Matrix& a) { return -1.0 * a; }
  ADVEST_HD friend double dot(const Matrix& a, const Matrix& b) {
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
    return sum;
  }

  [[nodiscard]] ADVEST_HD bool finite() const {
    double poison = 0;  // 0 * x is NaN exactly when x is infinite or NaN.
    for (std::size_t i = 0; i < size(); ++i) poison += 0 * entries[i];
    return poison == 0;
  }

  [[nodiscard]] ADVEST_HD Matrix<width, height> transposed() const {
    Matrix<width, height> result(columns(), rows());
    for (std::size_t i = 0; i < rows(); ++i) {
      for (std::size_t j = 0; j < columns(); ++j) result(j, i) = (*this)(i, j);
    }
    return result;
  }
};

template <std::size_t size>
using Vector = Matrix<size, 1>;

template <std::size_t height, std::size_t inner, std::size_t width>
ADVEST_HD Matrix<height, width> operator*(const Matrix<height, inner>& a,
                                          const Matrix<inner, width>& b) {
  Matrix<height, width> product(a.rows(), b.columns());
  for (std::size_t i = 0; i < a.rows(); ++i) {
    for (std::size_t l = 0; l < a.columns(); ++l) {
      for (std::size_t j = 0; j < b.columns(); ++j) product(i, j) += a(i, l) * b(l, j);
    }
  }
  return product;
}

// LU without pivoting, which suits any matrix whose symmetric part is positive definite.
// On a symmetric matrix it succeeds exactly when Cholesky would.
template <std::size_t size>
class Factors {
 public:
  ADVEST_HD explicit Factors(Size<size> order = {}) : lu_(order, order) {}

  // False unless every pivot exceeds `pivot_min` times the diagonal entry that it came from.
  [[nodiscard]] ADVEST_HD bool factor(const Matrix<size, size>& a, double pivot_min) {
    lu_ = a;
    const Size<size> order = lu_.rows();
    for (std::size_t l = 0; l < order; ++l) {
      if (!(lu_(l, l) > pivot_min * std::abs(a(l, l)))) {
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

  // After a failure: the first row that depends on those above it.
  [[nodiscard]] ADVEST_HD std::size_t failed_row() const { return failed_; }

  template <std::size_t width>
  ADVEST_HD void solve_in_place(Matrix<size, width>& b) const {
    sweep_down(b);
    sweep_up(b);
  }

  // For a symmetric matrix C C', these multiply by the inverse of C, and by that of C'.
  ADVEST_HD void whiten(Vector<size>& b) const {
    sweep_down(b);
    for (std::size_t i = 0; i < b.size(); ++i) b[i] *= std::sqrt(lu_(i, i));
  }
  ADVEST_HD void unwhiten(Vector<size>& b) const {
    for (std::size_t i = 0; i < b.size(); ++i) b[i] /= std::sqrt(lu_(i, i));
    sweep_up(b);
  }

  template <std::size_t width>
  [[nodiscard]] ADVEST_HD Matrix<size, width> solve(Matrix<size, width> b) const {
    solve_in_place(b);
    return b;
  }

 private:
  template <std::size_t width>
  ADVEST_INLINE void eliminate(Matrix<size, width>& b, std::size_t i, std::size_t l) const {
    const double share = lu_(i, l);
    for (std::size_t j = 0; j < b.columns(); ++j) b(i, j) -= share * b(l, j);
  }
  template <std::size_t width>
  ADVEST_INLINE void sweep_down(Matrix<size, width>& b) const {
    for (std::size_t i = 1; i < lu_.rows(); ++i) {
      for (std::size_t l = 0; l < i; ++l) eliminate(b, i, l);
    }
  }
  template <std::size_t width>
  ADVEST_INLINE void sweep_up(Matrix<size, width>& b) const {
    const Size<size> order = lu_.rows();
    for (std::size_t up = 1; up <= order; ++up) {
      const std::size_t i = order - up;
      for (std::size_t l = i + 1; l < order; ++l) eliminate(b, i, l);
      for (std::size_t j = 0; j < b.columns(); ++j) b(i, j) *= lu_(i, i);
    }
  }

  Matrix<size, size> lu_;  // The diagonal holds the pivots' reciprocals.
  std::size_t failed_ = 0;
};

}  // namespace advest
