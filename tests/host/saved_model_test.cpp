// Reading saved models: what opens, what is refused, and what makes two of them the same.
#include <unistd.h>

#include <advest/advest.hpp>
#include <filesystem>

#include "host/model/graph_model.hpp"
#include "host/study/stored_run.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/graphs.hpp"

namespace advest::testing {
namespace {

constexpr std::string_view line_model = R"({"format": "advest-model", "version": 1, "name": "line",
  "parameters": [{"name": "a", "lower": null, "upper": null}, {"name": "s", "lower": 0}],
  "latents": ["normal"], "covariates": [], "outcomes": ["y"],
  "nodes": [["theta", 0], ["theta", 1], ["latent", 0], ["multiply", 1, 2], ["add", 0, 3]],
  "results": [4]})";

std::string line_with(std::string_view old, std::string_view replacement) {
  std::string text(line_model);
  return text.replace(text.find(old), old.size(), replacement);
}

template <class Call>
std::string refusal_of(Call call) {
  try {
    call();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "none";
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST_CASE("a stored series opens, and takes a step") {
  const ModelInfo& model = load_graph_file("tests/stored/model-1/garch.json");
  const Series series = model.series.value_or(Series{});
  CHECK(model.route == Route::traced);
  CHECK(model.latents.size() == 1);
  CHECK(model.outcomes == 1);
  CHECK(model.parameters[1].upper == 1);
  CHECK(series.burn == 200);
  REQUIRE(series.state.size() == 1);
  CHECK(series.state[0] == 1.5);
  // A run's folder records this, so another value would refuse to go on with it.
  CHECK(model.digest == "183b3d39-edda-551e-b9cb-268082558989");

  const Simulated<double> step(model, {}, {0.125, 0.25, 0.5}, {{-3, 4}}, 0);
  CHECK(step.outcomes[0] == -6);
  CHECK(step.outcomes[step.stride] == 0.125 + 0.25 * 36 + 0.5 * 4);
}

TEST_CASE("a digest follows a model's meaning, and not how it is written") {
  const ModelInfo& model = load_graph(line_model, "a.json");
  CHECK(&load_graph(line_model, "b.json") == &model);
  const auto digest_with = [](std::string_view old, std::string_view replacement) {
    return load_graph(line_with(old, replacement), "m.json").digest;
  };
  CHECK(digest_with("\"line\"", "\n\"other\"") == model.digest);
  CHECK(digest_with("0, 3]", "0, 3], [\"exp\", 4]") == model.digest);
  CHECK(digest_with(R"(["theta", 1], ["latent", 0], ["multiply", 1, 2])",
                    R"(["latent", 0], ["theta", 1], ["multiply", 2, 1])") == model.digest);
  CHECK(digest_with("\"add\"", "\"subtract\"") != model.digest);
  CHECK(digest_with("[\"theta\", 0]", "[\"theta\", 1]") != model.digest);
  CHECK(digest_with("\"lower\": 0", "\"lower\": 1e-300") != model.digest);
  CHECK(digest_with("normal", "logistic") != model.digest);
  CHECK(digest_with("\"y\"", "\"x\"") != model.digest);
  CHECK(digest_with("\"nodes\"", R"("series": {"state": [], "burn": 0}, "nodes")") != model.digest);
}

TEST_CASE("a damaged, huge or newer file is refused, with the place at fault") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "not JSON"},
      {std::string(line_model.substr(0, 150)), "stopped at byte 151"},
      {"[1]", "not a saved model"},
      {line_with("advest-model", "onnx"), "not a saved model"},
      {line_with("\"version\": 1", R"("version": 3, "loops": [])"), "use a newer advest"},
      {line_with("\"version\": 1", "\"version\": 0"), "version must be 1"},
      {line_with("\"results\"", "\"resluts\""), "did you mean \"results\""},
      {line_with("\"name\": \"line\",", ""), "has no \"name\""},
      {line_with("\"y\"", R"("y\u001b")"), "outcomes[0] must have from 1 to 200 characters"},
      {line_with("\"y\"", R"("y", "z")"), "name all of its outcomes"},
      {line_with("[]", "[\"y\"]"), "covariates[0] repeats the name y"},
      {line_with("\"lower\": 0", R"("lower": "0")"), "parameters[1].lower must be a number"},
      {line_with("\"lower\": 0", "\"lower\": 1e999"), "number that is too large"},
      {line_with("\"lower\": 0", R"("lower": 0, "upper": 0)"), "leave it no value"},
      {line_with("\"s\"", "\"a\""), "rename the parameter a"},
      {line_with("normal", "cauchy"), "latents[0] must be one of"},
      {line_with("\"add\"", "\"ad\""), "nodes[4] has the unknown operation \"ad\""},
      {line_with("\"add\"", "\"log_magnitude\""), "unknown operation"},
      {line_with("\"add\"", "\"exp\""), "nodes[4] has 2 operands, and exp takes 1"},
      {line_with("0, 3]", "0, 4]"), "nodes[4][2] must be an earlier node"},
      {line_with("0, 3]", "0, -1]"), "nodes[4][2] must be an earlier node"},
      {line_with("0, 3]", "0, 4294967296]"), "nodes[4][2] must be an earlier node"},
      {line_with("[\"theta\", 1]", "[\"theta\", 2]"), "must be a parameter"},
      {line_with("\"latent\"", "\"state\""), "must be a state variable"},
      {line_with("[\"latent\", 0]", R"(["constant", "pi"])"), "nodes[2][1] must be one of"},
      {line_with("[\"latent\", 0]", "[]"), "nodes[2] must have a kind"},
      {line_with("\"latent\"", "\"unknown\""), "results[0] depends on the unknown"},
      {line_with("0, 3]", R"(0, 3], ["unknown", 0], ["solve", 5, 5, 0])"),
       "nodes[6][2] depends on"},
      {line_with("[4]", "[5]"), "results[0] must be a node"},
      {line_with("[4]", "[]"), "results must have an outcome"},
      {line_with("[4]", "[4" + repeated(",4", 64) + "]"), "at most 64 entries"},
      {line_with("[4]", R"([4], "results": [0])"), R"(the key "results" twice)"},
      {repeated("[", 100'000), "nested too deeply"},
      {"[" + repeated("{},", 100'000) + "{}]", "too many objects"},
      {"[" + repeated("0,", 1'500'000) + "0]", "at most 200000 nodes"},
      {std::string((16 << 20) + 1, ' '), "at most 16 MiB"}};
  for (const auto& [text, reason] : cases) {
    const std::string message = refusal_of([&text = text] { load_graph(text, "m.json"); });
    INFO(message, " should say: ", reason);
    CHECK(message.starts_with("m.json: "));
    CHECK(message.find(reason) != std::string::npos);
  }
}

// mean + z, after `count` terms that are all kept, and then cancel.
WrittenGraph wide_location(int count) {
  WrittenGraph graph(1, 1);
  const int y = graph("add", {graph("theta", {0}), graph("latent", {0})});
  std::vector<int> terms;
  int forwards = y;
  for (int t = 1; t <= count; ++t) {
    terms.push_back(graph("subtract", {graph("abs", {y}), graph.constant(1000 + t)}));
    terms.back() = graph("multiply", {terms.back(), graph("abs", {terms.back()})});
    forwards = graph("maximum", {forwards, terms.back()});
  }
  for (const int term : terms) forwards = graph("maximum", {forwards, term});
  graph.results = {forwards};
  return graph;
}

TEST_CASE("derivatives that are too large are refused only where they are needed") {
  CHECK(refusal_of([] {
          static_cast<void>(wide_location(5000).load());
        }).starts_with("written.json: the model is too large: its graph needs 500"));

  const ModelInfo& model = wide_location(2500).load();
  REQUIRE(model.entries->order_max == 0);
  CHECK_FALSE(Simulated<double>(model, {}, {0}, {{0}}, 1).succeeded);
  const Table x = simulate("normal", {{"mean", 2}, {"sd", 1}}, {.n = 40});
  const auto refusal = [&](const Estimator& estimator) {
    return refusal_of([&] { advest::fit(model, {x}, estimator); });
  };
  CHECK(refusal({.method = Method::age}).starts_with("method: the model's graph is too large"));
  CHECK(refusal({.derivatives = Differentiation::exact}).starts_with("derivatives: the model's"));
  const FitResult found = advest::fit(model, {x}, {.lambda = 10});
  const FitResult expected = advest::fit("normal-mean", {x}, {.lambda = 10});
  REQUIRE(found.converged());
  CHECK(found.derivatives == Differentiation::secant);
  CHECK_NEAR(found.parameters[0].estimate, expected.parameters[0].estimate, 0.01);
}

TEST_CASE("a study takes models in memory, before the built-in ones, and notices a change") {
  const std::filesystem::path out =
      std::filesystem::temp_directory_path() / ("advest-in-memory-" + std::to_string(getpid()));
  Study study{.text =
                  "n = 50\nreplications = 3\n[truth]\nmodel = 'normal'\n"
                  "parameters = { a = 1, s = 2 }\n[estimator]\nmodel = ['Normal', 'logistic']\n"
                  "method = 'age'\nfeatures = 'quadratic'\n",
              .models = {{"normal", &load_graph(line_model, "line")}}};
  const Context on_cpu{.resources = {.backend = BackendChoice::cpu}};
  const auto attempt = [&] { return refusal_of([&] { run(study, {.out = out}, on_cpu); }); };
  CHECK(run(study, {.out = out}, on_cpu).replications.rows() == 6);
  CHECK(attempt() == "none");
  // The folder opens without the model, and does not take it for the built-in one.
  const GridCell stored = stored_grid(out, stored_plan(out)).cells.at(0);
  CHECK(stored.estimate_names == TextList{"a", "s"});
  CHECK_FALSE(stored.is_built_in);

  study.models[0].second = &load_graph(line_with("\"add\"", "\"subtract\""), "line");
  CHECK(attempt().find("the content of normal has changed") != std::string::npos);
  study.models.emplace_back("Normal", study.models[0].second);
  CHECK(attempt() == "study: two models in memory are called Normal");
  study.models[1].first = "mine.json";
  CHECK(attempt() == "study: a model in memory cannot be called \"mine.json\"");
  std::filesystem::remove_all(out);
}

}  // namespace
}  // namespace advest::testing
