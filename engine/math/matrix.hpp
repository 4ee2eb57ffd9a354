// Dense matrices of doubles, row by row. Each size is fixed at compile time, or is `dynamic`.
//
// Only a constructor takes memory. An operator returns an Expression, whose entries are computed as
// they are assigned, so a solver's members are all the memory that it needs.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <type_traits>

#include "arena.hpp"
#include "helpers.hpp"
#include "portability.hpp"

namespace advest {

inline constexpr std::size_t dynamic = ~std::size_t{0};

template <std::size_t count>
struct Size {
  static constexpr Helpers* helpers = nullptr;

  constexpr operator std::size_t() const { return count; }
};

// Matrices of this size take their entries from `arena`. Any `helpers` share their factorisations.
template <>
struct Size<dynamic> {
  std::size_t count;
  Arena* arena;
  Helpers* helpers = nullptr;

  constexpr operator std::size_t() const { return count; }
};

// A size that takes its entries from the same arena as `like`. A fixed one needs no `count`.
template <std::size_t to, std::size_t from>
ADVEST_HD Size<to> resized([[maybe_unused]] Size<from> like, [[maybe_unused]] std::size_t count) {
  Size<to> size{};
  if constexpr (to == dynamic) size = {count, like.arena, like.helpers};
  return size;
}

template <class T>
concept MatrixLike = requires(const T& matrix) { matrix(matrix.rows(), matrix.columns()); };

// It refers to its operands, so it must be used in the statement that makes it.
template <class Entry>
struct Expression {
  std::size_t height;
  std::size_t width;
  Entry entry;

  [[nodiscard]] ADVEST_INLINE std::size_t rows() const { return height; }
  [[nodiscard]] ADVEST_INLINE std::size_t columns() const { return width; }
  ADVEST_INLINE double operator()(std::size_t i, std::size_t j) const { return entry(i, j); }
};

template <class Entry>
ADVEST_INLINE Expression<Entry> matrix_of(std::size_t rows, std::size_t columns, Entry entry) {
  return {rows, columns, entry};
}

template <MatrixLike A, MatrixLike B>
ADVEST_INLINE auto operator+(const A& a, const B& b) {
  return matrix_of(a.rows(), a.columns(), [&](auto i, auto j) { return a(i, j) + b(i, j); });
}

template <MatrixLike A, MatrixLike B>
ADVEST_INLINE auto operator-(const A& a, const B& b) {
  return matrix_of(a.rows(), a.columns(), [&](auto i, auto j) { return a(i, j) - b(i, j); });
}

template <MatrixLike A>
ADVEST_INLINE auto operator*(double factor, const A& a) {
  return matrix_of(a.rows(), a.columns(),
                   [&a, factor](auto i, auto j) { return factor * a(i, j); });
}

template <MatrixLike A>
ADVEST_INLINE auto operator-(const A& a) {
  return -1.0 * a;
}

// Neither factor may be the matrix that the product is assigned to.
template <MatrixLike A, MatrixLike B>
ADVEST_INLINE auto operator*(const A& a, const B& b) {
  return matrix_of(a.rows(), b.columns(), [&](auto i, auto j) {
    double sum = 0;
    ADVEST_ROLLED
    for (std::size_t l = 0; l < a.columns(); ++l) sum += a(i, l) * b(l, j);
    return sum;
  });
}

template <MatrixLike A>
ADVEST_INLINE auto transposed(const A& a) {
  return matrix_of(a.columns(), a.rows(), [&](auto i, auto j) { return a(j, i); });
}

// Of two vectors.
template <MatrixLike A, MatrixLike B>
ADVEST_INLINE double dot(const A& a, const B& b) {
  return (transposed(a) * b)(0, 0);
}

template <MatrixLike A>
ADVEST_INLINE bool all_finite(const A& a) {
  bool finite = true;
  ADVEST_ROLLED
  for (std::size_t i = 0; i < a.rows(); ++i) {
    ADVEST_ROLLED
    for (std::size_t j = 0; j < a.columns(); ++j) finite &= std::isfinite(a(i, j));
  }
  return finite;
}

// A new one is zero.
template <std::size_t height, std::size_t width>
class Matrix {
 public:
  ADVEST_HD explicit Matrix(Size<height> rows = {}, Size<width> columns = {})
      : rows_(rows), columns_(columns) {
    if constexpr (height == dynamic) entries_ = rows.arena->template make<double>(size());
  }
  // It is empty until it is reshaped, and leaves its `room` as it is.
  ADVEST_HD explicit Matrix(std::span<double> room)
    requires(height == dynamic && width == dynamic)
      : entries_(room.data()), rows_(0), columns_(0) {}
  Matrix(const Matrix&) = delete;

  template <MatrixLike From>
  ADVEST_INLINE Matrix& operator=(const From& from) {
    for (std::size_t i = 0; i < rows(); ++i) {
      ADVEST_ROLLED
      for (std::size_t j = 0; j < columns(); ++j) (*this)(i, j) = from(i, j);
    }
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  ADVEST_INLINE Matrix& operator=(const Matrix& from) { return operator= <Matrix>(from); }

  [[nodiscard]] ADVEST_INLINE std::size_t rows() const { return rows_; }
  [[nodiscard]] ADVEST_INLINE std::size_t columns() const { return columns_; }
  [[nodiscard]] ADVEST_INLINE std::size_t size() const { return rows() * columns(); }
  [[nodiscard]] ADVEST_INLINE const double* data() const { return &entries_[0]; }

  ADVEST_INLINE double& operator[](std::size_t i) { return entries_[i]; }
  ADVEST_INLINE double operator[](std::size_t i) const { return entries_[i]; }
  ADVEST_INLINE double& operator()(std::size_t i, std::size_t j) {
    return entries_[i * columns() + j];
  }
  ADVEST_INLINE double operator()(std::size_t i, std::size_t j) const {
    return entries_[i * columns() + j];
  }

  // To at most as many entries as it was made with. They keep their order, not their places.
  ADVEST_INLINE Matrix& reshape(std::size_t rows, std::size_t columns = 1) {
    rows_ = rows;
    if constexpr (width == dynamic) columns_ = columns;
    return *this;
  }

  ADVEST_INLINE void clear() {
    for (std::size_t i = 0; i < size(); ++i) entries_[i] = 0;
  }

 private:
  template <std::size_t count>
  using Count = std::conditional_t<count == dynamic, std::size_t, Size<count>>;
  static constexpr std::size_t fixed_size = height == dynamic ? 1 : height * width;

  std::conditional_t<height == dynamic, double*, std::array<double, fixed_size>> entries_{};
  Count<height> rows_;
  Count<width> columns_;
};

template <std::size_t size>
using Vector = Matrix<size, 1>;

}  // namespace advest
