#include "host/study/study.hpp"

#include "host/base/bad_input.hpp"
#include "tests/support/checks.hpp"

namespace advest {
namespace {

const char* const normal_truth = "model = 'normal'\nparameters = { mean = 1, sd = 1 }";

// `top` starts on line 1. With one line of it, [truth] is line 2 and [estimator] line 5.
std::string study_text(const std::string& top, const std::string& estimator,
                       const std::string& truth = normal_truth) {
  return top + "\n[truth]\n" + truth + "\n[estimator]\n" + estimator + "\n";
}

LoadedStudy study_of(const std::string& top, const std::string& estimator,
                     const std::string& truth = normal_truth) {
  return load_study({"s.toml", study_text(top, estimator, truth)});
}

std::vector<std::string> descriptions(const LoadedStudy& study) {
  std::vector<std::string> all;
  all.reserve(study.cells.size());
  for (const GridCell& cell : study.grid.cells) all.push_back(study.grid.describe(cell));
  return all;
}

TEST_CASE("a minimal study gets the documented defaults") {
  const LoadedStudy study = study_of("n = 100", "model = 'normal'");
  REQUIRE(study.cells.size() == 1);
  const Cell& cell = study.cells[0];
  CHECK(study.grid.seed == 1);
  CHECK(study.grid.replications == 500);
  CHECK(cell.m == 0);
  CHECK(cell.options.stratified());
  CHECK(cell.problem.features == Features::soft_steps);
  CHECK(cell.precision == Precision::double_);
  CHECK(descriptions(study)[0] == "method adapted, n 100, lambda auto");
}

TEST_CASE("the paper's methods have defaults of their own") {
  const LoadedStudy study = study_of("n = 100", "model = 'normal'\nmethod = 'age'");
  const Cell& cell = study.cells.at(0);
  CHECK(cell.m == 1000);
  CHECK_FALSE(cell.options.stratified());
  CHECK(cell.problem.features == Features::soft_steps);
  CHECK(cell.options.solver == Algorithm::newton);
  CHECK(descriptions(study)[0] == "method age, divergence js, scheme one-sample, n 100, lambda 10");
}

TEST_CASE("auto is one method in the whole study, and the filled-in study names it") {
  const std::vector<std::pair<std::string, Method>> cases{
      {"features = ['soft-steps', 'quadratic']", Method::age},
      {"divergence = 'js'", Method::age},
      {"method = 'Auto'\npath = ['auto', 'exact']", Method::age},
      {"method = ['auto']\nfeatures = 'soft-steps'", Method::adapted},
      {"draws = ['stratified', 'independent']", Method::adapted}};
  for (const auto& [keys, method] : cases) {
    INFO(keys);
    const LoadedStudy study = study_of("n = 100", "model = 'normal'\n" + keys);
    for (const Cell& cell : study.cells) CHECK(cell.options.method == method);
    CHECK(descriptions(load_study({"s.toml", study.grid.text})) == descriptions(study));
  }
}

TEST_CASE("beside the paper's methods, adapted keeps its own lambda and features") {
  const std::string keys = "model = 'normal'\nmethod = ['adapted', 'age']\nfeatures = ";
  const std::string age = "method age, divergence js, scheme one-sample, n 100, lambda 10";
  const LoadedStudy one = study_of("n = 100\nlambda = ['auto', 10]", keys + "'quadratic'");
  CHECK(descriptions(one) ==
        TextList{"method adapted, n 100, lambda auto", age, "method adapted, n 100, lambda 10"});
  CHECK(one.cells[0].problem.features == Features::soft_steps);
  CHECK(one.cells[1].problem.features == Features::quadratic);
  CHECK(descriptions(study_of("n = 100", keys + "['quadratic', 'soft-steps']")) ==
        TextList{"method adapted, n 100, lambda auto, features soft-steps",
                 age + ", features quadratic", age + ", features soft-steps"});
}

TEST_CASE("lists are crossed, and an axis that a cell ignores collapses") {
  const LoadedStudy study = study_of(
      "n = 10\nlambda = [0.55, 2]",
      "model = 'normal'\nfeatures = 'quadratic'\nsolver = ['newton', 'descent']\nsteps = [5, 6]",
      "model = 'normal'\nparameters = { mean = [0, 1], sd = 1 }");
  REQUIRE(study.cells.size() == 2 * 3 * 2);
  CHECK(study.cells[0].m == 6);
  CHECK(study.grid.cells[0].keys ==
        std::vector<std::string>{"age", "js", "one-sample", "10", "0.55", "0", "newton", ""});
  CHECK(study.cells.back().options.steps == 6);
  CHECK(study.cells.back().truth_parameters == std::vector<double>{1, 1});
}

TEST_CASE("each model takes its own parameters from a table or a list of tables") {
  const LoadedStudy study =
      study_of("n = 10", "model = 'normal'\nstart = [{ sd = 2 }, { mean = 3 }]",
               "model = ['normal-mean', 'laplace']\n"
               "parameters = { mean = 4, location = 5, scale = [6, 7] }");
  REQUIRE(study.cells.size() == 6);
  CHECK(study.cells[0].truth_parameters == std::vector<double>{4});
  CHECK(std::isnan(study.cells[0].start[0]));
  CHECK(study.cells[0].start[1] == 2);
  CHECK(study.cells[5].truth_parameters == std::vector<double>{5, 7});
  CHECK(study.cells[5].start[0] == 3);
}

TEST_CASE("automatic precision is single unless that would be too coarse") {
  const auto precision = [](const std::string& parameters) {
    const std::string truth = "model = 'normal'\nparameters = { " + parameters + " }";
    return study_of("n = 10", "model = 'normal'\nmethod = 'age'", truth).cells[0].precision;
  };
  CHECK(precision("mean = 80, sd = 1") == Precision::single);
  CHECK(precision("mean = 1e-6, sd = 1e-6") == Precision::single);
  CHECK(precision("mean = -120, sd = 1") == Precision::double_);
  CHECK(precision("mean = 0, sd = 1e-20") == Precision::double_);
  CHECK(precision("mean = 0, sd = 1e20") == Precision::double_);
}

TEST_CASE("a study as people type it means the same as a clean one") {
  const LoadedStudy clean = study_of(
      "n = [100, 1000]", "model = 'normal-scale'\nmethod = 'fgan'\ndivergence = 'reverse-kl'");
  const LoadedStudy typed = load_study(
      {"s.toml",
       "\xEF\xBB\xBF# My study\r\n\r\nN = [ 100.0, 1e3, ]\r\n[Estimator]\r\n"
       "\tModel = \"Normal_Scale\"\r\nmethod = \"f-GAN\"\r\nDIVERGENCE = 'reverse KL'\r\n"
       "[truth]\r\nmodel = 'normal'\r\n[truth.parameters]\r\nMean = 1\r\nSD = 1"});
  CHECK(descriptions(typed) == descriptions(clean));
  CHECK(typed.cells[1].problem == clean.cells[1].problem);
  CHECK(typed.cells[1].truth_parameters == clean.cells[1].truth_parameters);
}

TEST_CASE("the filled-in study reads back as the same study") {
  const std::string text = study_text("n = [10, 20]\nlambda = 0.70000000000000007",
                                      "model = 'normal'\nstart = [{ sd = 1e-7 }, { sd = 2 }]");
  const LoadedStudy first =
      load_study({"s.toml", text}, {.replications = 3, .seed = 9'007'199'254'740'993});
  const LoadedStudy again = load_study({"s.toml", first.grid.text});
  CHECK(again.grid.seed == 9'007'199'254'740'993);
  CHECK(again.grid.replications == 3);
  CHECK(descriptions(again) == descriptions(first));
  CHECK(again.grid.text == first.grid.text);
}

TEST_CASE("a recorded default stands in for today's, but not for a key that is given") {
  const Defaults recorded{{"lambda", "3"}, {"estimator.method", "'fgan'"}, {"nll_points", "0"}};
  const LoadedStudy study =
      load_study({"s.toml", study_text("n = 10\nlambda = 5", "model = 'normal'")}, {}, recorded);
  CHECK(study.cells[0].options.method == Method::fgan);
  CHECK(study.cells[0].m == 50);
  CHECK(study.grid.former_defaults == Defaults{{"estimator.method", "'fgan'"}});
}

TEST_CASE("a mistake is refused with its file, line and key") {
  struct Mistake {
    std::string text;
    std::string start;
    std::string detail;
  };
  const std::string model = "model = 'normal'\n";
  const auto truth = [&](const std::string& parameters) {
    return study_text("n = 10", model, model + "parameters = " + parameters);
  };
  std::string long_list = "[10";
  for (int i = 11; i < 111; ++i) long_list += "," + std::to_string(i);
  long_list += "]";
  std::string deep_key = "1";
  for (int i = 0; i < 400'000; ++i) deep_key += ".1";
  const std::vector<Mistake> mistakes{
      {deep_key + " = 1", "s.toml: a study", "dots"},
      {study_text("n = 10\nlamda = 1", model), "s.toml:2: lamda", R"(did you mean "lambda"?)"},
      {study_text("n = 10", model + "divergance = 'kl'"), "s.toml:7: estimator.divergance",
       R"(did you mean "divergence"?)"},
      {study_text("n = 10", model + "lambda = 1"), "s.toml:7: estimator.lambda", "top of the file"},
      {study_text("n = 10\nmethod = 'age'", model), "s.toml:2: method", "belongs in [estimator]"},
      {study_text("n = 10\nN = 20", model), "s.toml:", "n: also given at"},
      {study_text("n = '10'", model), "s.toml:1: n", "whole number"},
      {study_text("n = true", model), "s.toml:1: n", "whole number"},
      {study_text("n = 10.5", model), "s.toml:1: n", "whole number"},
      {study_text("n = 1e30", model), "s.toml:1: n", "to 100000000"},
      {study_text("n = []", model), "s.toml:1: n", "an empty list"},
      {study_text("n = [[10]]", model), "s.toml:1: n", "not a list"},
      {study_text("n = [10,\n10]", model), "s.toml:2: n", "listed twice"},
      {study_text("n = 2", model + "method = 'age'"), "s.toml:1: n", "number of features"},
      {study_text("n = 2", model), "s.toml:1: n", "number of parameters"},
      {study_text("n = 10", model + "method = 'adapted'\nfeatures = 'quadratic'"),
       "s.toml:8: estimator.features", "use age"},
      {study_text("n = 10\nlambda = 0", model), "s.toml:2: lambda", "above 0"},
      {study_text("n = 10\nlambda = nan", model), "s.toml:2: lambda", "finite"},
      {study_text("n = 10\nlambda = 1e9", model), "s.toml:2: lambda", "at most 1,000,000,000"},
      {study_text("n = 10\nseed = -1", model), "s.toml:2: seed", "from 0"},
      {study_text("n = 10\nreplications = [1]", model), "s.toml:2: replications", "not a list"},
      {study_text("n = " + long_list + "\nlambda = " + long_list, model), "s.toml:2: lambda",
       "over 10000 cells"},
      {study_text("", model), "s.toml: n", "required"},
      {study_text("n = 10", ""), "s.toml:5: estimator.model", "required"},
      {study_text("n = 10", "model = 'nromal'"), "s.toml:6: estimator.model", "mean \"normal\"?"},
      {study_text("n = 10", "model = 'normal-2d'"), "s.toml:6: estimator.model", "2-dimensional"},
      {study_text("n = 10", model + "features = 'linear'"), "s.toml:7: estimator.features",
       "normal has 2 parameters to estimate and 2 features"},
      {study_text("n = 10", model + "start = { sd = 0 }"), "s.toml:7: estimator.start.sd",
       "between 0 and inf"},
      {study_text("n = 10", model + "start = { sigma = 1 }"), "s.toml:7: estimator.start.sigma",
       R"(one of ["mean", "sd"])"},
      {study_text("n = 10", model + "start = 1"), "s.toml:7: estimator.start", "must be a table"},
      {truth("{ mean = 1 }"), "s.toml:4: truth.parameters", "needs a value for sd"},
      {truth("{ mean = 1, sd = -1 }"), "s.toml:4: truth.parameters.sd", "between 0 and inf"},
      {truth("{ mean = 1, sd = 1, SD = 2 }"), "s.toml:4: truth.parameters.sd", "twice"},
      {study_text("n = 10\nlambda = 1,5", model), "s.toml:2: this is not TOML", "lambda = 1,5"},
      {study_text("n = 10\nλ = 1", model), "s.toml:2: this is not TOML", "saw 'λ'"},
      {"[# truth]", "s.toml:1: this is not TOML", "saw '#'"},
      {"n = 10\ntruth = 'normal'", "s.toml:2: truth", "must be a section"}};
  for (const Mistake& mistake : mistakes) {
    std::string message = "no error";
    try {
      load_study({"s.toml", mistake.text});
    } catch (const BadInput& error) {
      message = error.what();
    }
    INFO(mistake.text, "\ngave: ", message);
    CHECK(message.starts_with(mistake.start));
    CHECK(message.find(mistake.detail) != std::string::npos);
  }
}

}  // namespace
}  // namespace advest
