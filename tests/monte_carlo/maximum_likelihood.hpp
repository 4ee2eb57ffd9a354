// The MLE, by Berndt, Hall, Hall and Hausman's method with scores from differences.
#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

#include "engine/math/decompositions.hpp"
#include "problems.hpp"

namespace advest::monte_carlo {

struct Maximum {
  Values theta;
  double log_likelihood;
};

// The one that `theta` leads to. `free` lists the parameters that are not held.
inline Maximum maximum_likelihood(const Problem& problem, const std::vector<Values>& rows,
                                  const std::vector<std::size_t>& free, Values theta) {
  const std::size_t p = free.size();
  std::vector<std::byte> memory(sizeof(double) * (rows.size() + 8 * p) * (p + 1));
  Arena arena(memory, alignof(double));
  Dense axes = dense(arena, p, p);  // Each comes to be one standard error long.
  Dense root = dense(arena, p, p);
  Dense turned = dense(arena, p, p);
  Dense scores = dense(arena, rows.size(), p);
  Column slope = column(arena, p);
  Column step = column(arena, p);
  Spectrum spectrum(arena, p);

  const auto moved = [&](const auto& move) {
    Values point = theta;
    for (std::size_t j = 0; j < p; ++j) point[free[j]] += move(j, 0);
    return point;
  };
  const auto terms = [&](const Values& point) {
    const auto of_row = problem.log_likelihood(point);
    Values found;
    for (const Values& row : rows) found.push_back(of_row(row));
    return found;
  };
  const auto total = [](const Values& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
  };

  axes = 1e-5 * identity(p);
  Values base = terms(theta);
  for (int round = 0; round < 100; ++round) {
    for (std::size_t j = 0; j < p; ++j) {
      const Values near = terms(moved(1e-3 * column_of(axes, j)));
      for (std::size_t i = 0; i < rows.size(); ++i) scores(i, j) = 1e3 * (near[i] - base[i]);
      step[j] = 1e3 * (total(near) - total(base));
    }
    spectrum.find(transposed(scores) * scores);
    spectrum.apply(root, [](double value) { return 1 / std::sqrt(std::fmax(value, 1e-10)); });
    axes = turned = axes * root;
    slope = root * step;
    if (norm(root) > 1e3) continue;
    if (norm(slope) < 0.05) break;
    step = axes * slope;
    double share = 1;
    Values next = terms(moved(step));
    while (!(total(next) > total(base) + 0.2 * share * squared_norm(slope)) && share > 1e-3)
      next = terms(moved((share /= 2) * step));
    if (!(total(next) > total(base))) break;
    theta = moved(share * step);
    base = next;
  }
  return {theta, total(base)};
}

}  // namespace advest::monte_carlo
