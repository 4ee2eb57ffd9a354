#include <advest/advest.hpp>
#include <filesystem>
#include <numeric>

#include "tests/support/checks.hpp"

namespace advest {
namespace {

double mean_of(const Table& table) {
  const std::vector<double>& values = table.columns[0].values;
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

TEST_CASE("fit takes a model by name or compiled, and finds the closed-form root") {
  // With G = mean + z and the features (1, x), the root is mean(x) - mean(z).
  const Table x = simulate("normal", {{"mean", 2}, {"sd", 1}}, {.n = 100});
  const Table z = simulate("normal", {{"mean", 0}, {"sd", 1}}, {.n = 300, .seed = 2});
  for (const ModelSource& model :
       {ModelSource("Normal_Mean"), ModelSource(*find_model("normal-mean"))}) {
    const FitResult result = fit(model, {x}, {.features = "linear", .latents = z});
    REQUIRE(result.converged());
    CHECK(result.m == 300);
    CHECK(result.parameters[0].estimate == doctest::Approx(mean_of(x) - mean_of(z)).epsilon(1e-8));
  }
}

TEST_CASE("a typed request gets the same checks as flags do, and can be stopped") {
  const Table x = simulate("normal", {{"mean", 2}, {"sd", 1}}, {.n = 100});
  const auto refusal = [&](const Estimator& estimator, const Inference& inference = {}) {
    try {
      fit("normal", {x}, estimator, inference);
    } catch (const std::invalid_argument& error) {
      return std::string(error.what());
    }
    return std::string("none");
  };
  CHECK(refusal({.lambda = -1}).starts_with("lambda: must be a finite number above 0"));
  CHECK(refusal({.features = "linear"}).starts_with("features: these cannot identify"));
  CHECK(refusal({.features = "cubic"}).starts_with("features: must be one of"));
  CHECK(refusal({.layers = Layers{{4}}}) == "layers: needs features = mlp");
  CHECK(refusal({}, {.bootstrap = 1}).starts_with("bootstrap: must be a whole number from 2"));

  const Table ragged{{{"x", {1, 2, 3}}, {"y", {1}}}};
  CHECK_THROWS_AS(fit("normal", {ragged}), std::invalid_argument);
  const std::atomic<bool> stop = true;
  CHECK_THROWS_AS(fit("normal", {x}, {}, {}, {.stop = &stop}), Interrupted);
}

TEST_CASE("run and theory give tables, and a mean's variance is (1 + 1 / lambda) / n") {
  const Study study{.text =
                        "n = 100\nlambda = 4\ntruth = { model = 'normal', parameters = { mean = 1, "
                        "sd = 1 } }\nestimator = { model = 'normal-mean', features = 'linear' }"};
  const auto column = [](const Table& table, std::string_view heading) {
    return std::ranges::find(table.columns, heading, &Table::Column::name)->values;
  };
  CHECK(column(theory(study), "n_variance")[0] == doctest::Approx(1.25));

  std::string folder = std::filesystem::temp_directory_path() / "advest-XXXXXX";
  REQUIRE(mkdtemp(folder.data()) != nullptr);
  const StudyResult result = run(study, {.out = folder, .replications = 400},
                                 {.resources = {.backend = BackendChoice::cpu}});
  std::filesystem::remove_all(folder);
  CHECK(result.replications.rows() == 400);
  CHECK(std::abs(column(result.summary, "variance")[0] - 0.0125) <
        4 * column(result.summary, "variance_se")[0]);
}

}  // namespace
}  // namespace advest
