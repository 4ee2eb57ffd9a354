// Arithmetic on named parameters, such as "b_educ / s" or "exp(a + s^2 / 2)".
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "host/base/spelling.hpp"

namespace advest {

// It has numbers, brackets, + - * /, powers as ^ or **, and exp, log, sqrt, abs and tanh.
class ParameterExpression {
 public:
  // Throws BadInput for a mistake, or for a name that is not among `parameters`.
  ParameterExpression(std::string_view text, const TextList& parameters);

  // `values` are in the order of the parameters.
  [[nodiscard]] double operator()(std::span<const double> values) const;

 private:
  class Parser;

  // In postfix order. A step that is neither a function nor a parameter is a number.
  struct Step {
    double (*unary)(double) = nullptr;
    double (*binary)(double, double) = nullptr;
    std::ptrdiff_t parameter = -1;
    double number = 0;
  };

  std::vector<Step> steps_;
};

}  // namespace advest
