#include "host/study/study.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <set>
#include <stdexcept>

#include "host/base/digest.hpp"
#include "host/base/expression.hpp"
#include "host/data/model_data.hpp"
#include "host/fit/estimate.hpp"
#include "host/fit/simulation.hpp"
#include "host/model/loader.hpp"
#include "kernels/cpu/whole_samples.hpp"
#include "kernels/validate.hpp"

namespace advest {
namespace {

// A cell's steps, noise, precision and start are chosen from a reference sample of the truth. Its
// seed is fixed, so that every replication, seed and machine gets the same choices.
constexpr std::uint32_t reference_rows = 2048;

RealSample reference_sample(const ModelInfo& truth, std::span<const double> parameters,
                            const GivenRows* given) {
  std::optional<GivenRows> covariates;
  if (given != nullptr)
    covariates.emplace(thinned(given->sample(), reference_rows - 2 * truth.covariates));
  return draw_sample(truth, parameters, reference_rows, 0, covariates ? &*covariates : nullptr,
                     cpu::InstructionSet::baseline);
}

Precision suitable_precision(const ModelInfo& truth, const RealSample& reference) {
  // A regression's parameters are often too nearly collinear for single precision.
  if (truth.covariates > 0) return Precision::double_;
  for (std::size_t c = 0; c < reference.columns(); ++c) {
    // Beyond these limits, single precision rounds the outcomes too coarsely, or squares overflow.
    const auto [centre, sd] = spread_of(reference.column(c));
    if (!(std::abs(centre) <= 100 * sd && sd > 1e-9 && sd < 1e9)) return Precision::double_;
  }
  return Precision::single;
}

// A study hands the truth's columns to the model by position, whatever they are called.
void require_same_order(const ModelInfo& model, const ModelInfo& truth) {
  if (model.route == Route::compiled && truth.route == Route::compiled) return;
  for (const auto names : {&ModelInfo::outcome_names, &ModelInfo::covariate_names}) {
    const TextList given((truth.*names).begin(), (truth.*names).end());
    if (given.size() != (model.*names).size()) continue;
    if (std::ranges::is_sorted(match_by_name(given, model.*names))) continue;
    throw BadOption("model", fmt::format("{} has the columns {}, but the truth {} has the order {}",
                                         model.name, model.*names, truth.name, given));
  }
}

void require_same_columns(const ModelInfo& model, const ModelInfo& truth) {
  if (model.outcomes == truth.outcomes && model.covariates == truth.covariates) return;
  const auto shape = [](const ModelInfo& of) {
    return fmt::format("{} is {}-dimensional with {} covariates", of.name, of.outcomes,
                       of.covariates);
  };
  throw BadOption("model", shape(model) + ", but the truth " + shape(truth));
}

void require_likelihood(const UserRequest& request, const ModelInfo& model,
                        const ModelInfo& truth) {
  if (request.nll_points == 1) throw BadOption("nll_points", "must be 0, or at least 2");
  if (cpu::makes_whole_samples(truth))
    throw BadOption("nll_points", "the truth cannot be a series or a black box");
  if (model.density != Density::normalised) {
    throw BadOption(
        "nll_points",
        fmt::format("a likelihood needs a normalised density, and {} has none", model.name));
  }
  if (request.estimand == Estimand::discriminator)
    throw BadOption("nll_points", "a discriminator has no likelihood");
}

// A model's names are checked as it is loaded, but only adapted adds these columns to the results.
void refuse_taken_columns(const StudyGrid& grid) {
  std::set<std::string> added{"fit_p_value"};
  for (const GridCell& cell : grid.cells) {
    for (const std::string& name : cell.estimate_names)
      added.insert({name + "_lower", name + "_upper"});
  }
  for (const GridCell& cell : grid.cells) {
    const auto taken = std::ranges::find_if(
        cell.estimate_names, [&](const std::string& name) { return added.contains(name); });
    if (taken == cell.estimate_names.end()) continue;
    grid.refuse(
        cell,
        BadOption(
            "model",
            fmt::format(
                "rename the parameter {}, since adapted gives the results a column of that name",
                *taken)));
  }
}

// A name is a key in the results and in the run's folder, where it must not pass for a file's.
void check_models_in_memory(const Study& study) {
  TextList seen;
  for (const auto& [name, model] : study.models) {
    const auto is_control = [](unsigned char letter) { return letter < ' '; };
    if (name.empty() || name.find_first_of("=+-@ ") == 0 || names_model_file(name) ||
        std::ranges::any_of(name, is_control))
      throw BadInput("{}: a model in memory cannot be called {:?}", study.file, name);
    if (find_spelling(name, seen))
      throw BadInput("{}: two models in memory are called {}", study.file, name);
    if (model == nullptr) throw BadInput("{}: the model {} is null", study.file, name);
    seen.push_back(name);
  }
}

// Makes cells. It reads each file that they name only once.
class StudyLoader {
 public:
  LoadedStudy load_all(const Study& source, const RunOptions& overrides, const Defaults& defaults) {
    check_models_in_memory(source);
    in_memory_ = {source.models.begin(), source.models.end()};
    tables_ = {source.tables.begin(), source.tables.end()};
    functions_ = {source.functions.begin(), source.functions.end()};
    const auto compile = [&](const auto& folder, const std::string& model, const auto& features) {
      return outline_as(model, load(folder, model, features));
    };
    study_.grid = read_grid(source, overrides, compile, defaults);
    if (study_.grid.has_adapted) refuse_taken_columns(study_.grid);
    for (const GridCell& cell : study_.grid.cells) study_.cells.push_back(make(study_.grid, cell));
    study_.grid.identity.merge(digests_);
    return std::move(study_);
  }

  Cell make(const StudyGrid& grid, const GridCell& point) try {
    const UserRequest& request = point.request;
    const Estimator& estimator = request.estimator;
    const ModelInfo& truth = load(grid.folder, request.truth, "");
    const ModelInfo& model = load(grid.folder, request.model, estimator.features);
    const auto parameters = all_values("truth.parameters", request.truth_parameters, truth);
    const auto given = covariates(grid.folder, truth, request.simulation);
    require_same_columns(model, truth);
    require_same_order(model, truth);
    const RealSample reference = reference_sample(truth, parameters, given.get());

    Cell cell{specify(request, model, reference, request.n),
              &truth,
              parameters,
              given,
              point.estimate_names,
              point.score_count,
              request.nll_points};
    for (const std::size_t i : point.derived)
      cell.derived.push_back(function_of(grid.derived[i], point.fitted_names()));
    const bool adapted = is_adaptive(estimator.method);
    // Unlike `fit`, a study has no checks that would need features or a generated sample.
    if (!fits_features(estimator) && !adapted) cell.problem = {&model};
    if (!fits_features(estimator) && uses_likelihood(estimator.method)) cell.m = 0;
    if (request.estimand == Estimand::discriminator && uses_features(estimator.method)) {
      if (cell.problem.plan().by_quantiles()) {
        throw BadOption("features",
                        "soft steps and networks move with each sample, so psi would have no fixed "
                        "meaning; choose other features");
      }
      cell.start = all_values("parameters", request.held_parameters, model);
    }
    require_valid(cell);
    if (request.nll_points > 0) require_likelihood(request, model, truth);

    std::vector<Parameter> fitted(cell.fitted_count());
    for (std::size_t j = 0; j < fitted.size(); ++j) fitted[j].name = point.estimate_names[j];
    cell.stated_target = some_values("target", request.target, fitted);
    // Adapted simulates in double precision anyway, so single would only round its data.
    if (cell.precision == Precision::automatic)
      cell.precision = adapted ? Precision::double_ : suitable_precision(truth, reference);
    const bool is_users = names_model_file(request.model) || in_memory_.contains(request.model);
    if (is_users && !adapted) try_on_reference(cell, reference);
    return cell;
  } catch (const BadOption& error) {
    grid.refuse(point, error);
  }

 private:
  [[nodiscard]] ModelOutline outline_as(const std::string& name, const ModelInfo& model) const {
    ModelOutline outline = outline_of(model);
    if (in_memory_.contains(name)) outline.name = name;
    return outline;
  }

  [[nodiscard]] ParameterFunction function_of(const DerivedSetting& derived,
                                              const TextList& parameters) const {
    if (!derived.is_in_memory) return ParameterExpression(derived.setting.text, parameters);
    const auto found = functions_.find(derived.setting.column);
    if (found == functions_.end())
      derived.setting.refuse("only the program that has this function can run the study");
    return [function = found->second, parameters](std::span<const double> values) {
      NamedValues named;
      for (std::size_t j = 0; j < values.size(); ++j) named.emplace_back(parameters[j], values[j]);
      return function(named);
    };
  }

  // So that the run's folder can be read without the model, and can tell if it changes.
  void record(const std::string& key, const ModelInfo& model) {
    study_.outlines[key] = outline_as(key, model);
    digests_["the content of " + key] = model_and_features_digest(model);
  }

  // The model, compiled for these features. If `features` is empty, any form of it will do.
  const ModelInfo& load(const std::filesystem::path& folder, const std::string& model,
                        const std::string& features) {
    if (const auto given = in_memory_.find(model); given != in_memory_.end()) {
      if (names_header(features))
        throw BadOption("features", "a header cannot be added to a model in memory");
      record(model, *given->second);
      return *given->second;
    }
    const std::string files = model_files(model, features);
    if (files.empty()) return load_model({model});
    if (features.empty() && models_.contains(model)) return *models_[model];

    ModelChoice choice{model, names_header(features) ? features : "", folder};
    if (const Features kind = features_of({.features = features}, 0); kind < Features::soft_steps)
      choice.fused = kind;
    const ModelInfo*& found = models_[fmt::format("{}\n{}", files, choice.fused ? features : "")];
    if (found != nullptr) return *found;
    found = &load_model(choice);
    models_.emplace(model, found);
    record(files, *found);
    return *found;
  }

  // Null if the truth has no covariates.
  std::shared_ptr<const GivenRows> covariates(const std::filesystem::path& folder,
                                              const ModelInfo& truth,
                                              SimulationOptions simulation) {
    const std::string file = simulation.covariates.file;
    std::shared_ptr<const GivenRows>& rows =
        covariates_[fmt::format("{}\n{}\n{}\n{}", file, fmt::join(simulation.columns, ","),
                                truth.name, truth.covariate_names)];
    if (rows != nullptr || truth.covariates == 0) return rows;
    if (const auto table = tables_.find(file); table != tables_.end()) {
      if (table->second == nullptr) throw BadInput("the table {} is null", file);
      simulation.covariates = *table->second;
    } else if (!file.empty()) {
      simulation.covariates.file = folder / file;
    }
    rows = covariates_for(truth, simulation);
    const auto bytes = std::as_bytes(std::span(rows->sample().values));
    digests_["the content of " + file] +=
        digest({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    return rows;
  }

  // For the paper's methods: refuses a user's model that jumps, and finds a start for one that
  // proposes none.
  void try_on_reference(Cell& cell, const RealSample& reference) {
    const ModelInfo& model = *cell.problem.model;
    const bool generates = form_of(cell.options.method) != Form::density || cell.pilot;
    if (cell.options.estimand == Estimand::discriminator || (model.proposes_start && !generates))
      return;
    Task task{{.problem = cell.problem, .n = reference_rows, .m = 2 * reference_rows}, &reference};
    task.problem.steps = choose_steps(model, reference.values, reference_rows);
    task.problem = without_network(task.problem);
    task.start.assign(model.parameters.size(), not_a_number);
    if (validate_estimator(task.batch<double>())) task.problem.features = Features::linear;
    const auto [place, added] = rough_estimates_.try_emplace(
        fmt::format("{} {} {} {} {}", fmt::ptr(cell.truth), cell.truth_parameters,
                    fmt::ptr(cell.given.get()), fmt::ptr(&model), name(task.problem.features)));
    if (added) {
      Fitter fitter(
          {.threads = 1, .memory = 1 << 30, .instruction_set = context().resources.widest()});
      place->second = rough_estimate(fitter, task);
    }
    std::vector<double>& start = cell.pilot ? cell.pilot->start : cell.start;
    for (std::size_t j = 0; j < place->second.size() && !model.proposes_start; ++j) {
      if (std::isnan(start[j])) start[j] = place->second[j];
    }
  }

  LoadedStudy study_;
  Identity digests_;
  std::map<std::string, const ModelInfo*> in_memory_;
  std::map<std::string, const Table*> tables_;
  std::map<std::string, std::function<double(const NamedValues&)>> functions_;
  std::map<std::string, const ModelInfo*> models_;
  std::map<std::string, std::shared_ptr<const GivenRows>> covariates_;
  std::map<std::string, std::vector<double>> rough_estimates_;  // Cells share them where they can.
};

}  // namespace

LoadedStudy load_study(const Study& study, const RunOptions& overrides, const Defaults& defaults) {
  return StudyLoader().load_all(study, overrides, defaults);
}

Cell builtin_cell(const StudyGrid& grid, const GridCell& cell) {
  if (!cell.is_built_in) throw std::logic_error("a report must not run a user's model");
  return StudyLoader().make(grid, cell);
}

}  // namespace advest
