// Fits a normal distribution to clustered data, with everything that `advest fit` does: starts,
// checks, cluster-robust errors and a bootstrap.
//
//   g++ -std=c++20 estimator.cpp $(pkg-config --cflags --libs advest)
#include <advest/advest.hpp>
#include <exception>
#include <iostream>

int main() try {
  // 200 people, each observed 5 times. Here they never change, so there are only 200 observations.
  const advest::Table people = advest::simulate("normal", {{"mean", 3}, {"sd", 2}}, {.n = 200});
  advest::Table panel{{{"income"}, {"person"}}};
  for (int row = 0; row < 1000; ++row) {
    panel.columns[0].values.push_back(people.columns[0].values[row % 200]);
    panel.columns[1].values.push_back(row % 200);
  }

  const advest::FitResult result =
      advest::fit("normal", {.source = panel, .outcome = {"income"}},
                  {.features = "quadratic", .lambda = 20}, {.bootstrap = 500, .cluster = "person"});
  std::cout << result.status << '\n';
  for (const advest::ParameterResult& each : result.parameters)
    std::cout << each.name << ' ' << each.estimate << ' ' << each.sandwich_se << ' ' << each.se
              << '\n';
  return result.converged() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
