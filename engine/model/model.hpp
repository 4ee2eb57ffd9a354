// What a model must declare, and what follows from it.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>

#include "../math/functions.hpp"
#include "../math/number.hpp"
#include "parameter.hpp"

namespace advest {

// Of each column of a real sample: the outcomes, then the covariates. Only soft steps sort the
// outcomes; elsewhere the median is the mean, and the spread the standard deviation.
struct DataSummary {
  const double* mean;
  const double* sd;
  const double* median;
  const double* spread;  // The interquartile range, over 1.349.
};

// Besides these members a model has
//   generate(theta, latent)  or, if it names `covariates`, generate(theta, latent, covariate):
//                            one outcome, or a std::array of them, on any number type.
// It may have
//   name, formula, outcomes: text, and the names of its columns;
//   start(data):             a std::array of parameter values that suit a DataSummary;
//   features(x):             a std::array of features besides the constant, where x is a
//                            std::array of the outcomes and then the covariates;
//   log_density(theta, x):   if its score is smooth and its support does not move with theta;
//   density:                 Density::unnormalised, if that lacks its normaliser.
template <class M>
concept Model = requires {
  { M::parameters[0] } -> std::convertible_to<Parameter>;
  { M::latents[0] } -> std::convertible_to<Latent>;
};

// A type with `features(x)` alone, for use with any model that has as many columns.
template <class F>
concept FeatureSet = std::is_class_v<F>;

template <Model M, FeatureSet F>
struct WithFeatures : M {
  ADVEST_HD static auto features(const auto& x) { return F::features(x); }
};

template <Model M>
inline constexpr std::size_t parameter_count_of = M::parameters.size();

template <Model M>
inline constexpr std::size_t latent_count_of = M::latents.size();

template <Model M>
inline constexpr std::size_t covariate_count_of = [] {
  if constexpr (requires { M::covariates; }) {
    return M::covariates.size();
  } else {
    return 0;
  }
}();

namespace detail {

template <class T, std::size_t count>
ADVEST_INLINE std::array<T, count> as_array(const std::array<T, count>& values) {
  return values;
}

template <class T>
ADVEST_INLINE std::array<T, 1> as_array(const T& value) {
  return {value};
}

}  // namespace detail

// The `count` values of `from` that begin at `first`, converted to T.
template <class T, std::size_t count, class From>
ADVEST_INLINE std::array<T, count> slice(const From& from, std::size_t first) {
  return array_of<count>([&](std::size_t i) ADVEST_FLATTEN { return T(from[first + i]); });
}

// G(theta, z) as an array of outcomes. `inputs` holds the latents, then the covariates.
template <Model M, class T, class Input>
ADVEST_INLINE auto generate(
    const std::array<T, parameter_count_of<M>>& theta,
    const std::array<Input, latent_count_of<M> + covariate_count_of<M>>& inputs) {
  const auto latents = slice<T, latent_count_of<M>>(inputs, 0);
  if constexpr (covariate_count_of<M> == 0) {
    return detail::as_array(M::generate(theta, latents));
  } else {
    const auto covariates = slice<T, covariate_count_of<M>>(inputs, latent_count_of<M>);
    return detail::as_array(M::generate(theta, latents, covariates));
  }
}

template <Model M>
inline constexpr std::size_t outcome_count_of =
    std::tuple_size_v<decltype(generate<M, Scalar<double>, Scalar<double>>({}, {}))>;

template <Model M>
inline constexpr std::size_t column_count_of = outcome_count_of<M> + covariate_count_of<M>;

template <class M>
using PlainRow = std::array<Scalar<double>, column_count_of<M>>;

template <class M>
concept ProposesStart = requires(DataSummary data) { M::start(data); };

template <Model M>
inline constexpr Density density_of = [] {
  using Theta = std::array<Scalar<double>, parameter_count_of<M>>;
  if constexpr (requires { M::density; }) {
    return M::density;
  } else if constexpr (requires(Theta theta, PlainRow<M> x) { M::log_density(theta, x); }) {
    return Density::normalised;
  } else {
    return Density::none;
  }
}();

// Besides the constant.
template <Model M>
inline constexpr std::size_t own_feature_count_of = [] {
  if constexpr (requires(PlainRow<M> x) { M::features(x); }) {
    return std::tuple_size_v<decltype(detail::as_array(M::features(PlainRow<M>{})))>;
  } else {
    return 0;
  }
}();

template <Model M>
ADVEST_HD std::array<double, parameter_count_of<M>> proposed_start(
    [[maybe_unused]] const DataSummary& data) {
  constexpr std::size_t p = parameter_count_of<M>;
  if constexpr (ProposesStart<M>) {
    const auto values = detail::as_array(M::start(data));
    static_assert(std::tuple_size_v<decltype(values)> == p,
                  "start needs a value for each parameter");
    return slice<double, p>(values, 0);
  } else {
    constexpr auto parameters = M::parameters;  // A copy, which device code can index.
    std::array<double, p> values{};
    ADVEST_UNROLL
    for (std::size_t j = 0; j < p; ++j) values[j] = parameters[j].neutral();
    return values;
  }
}

}  // namespace advest
