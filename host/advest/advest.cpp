#include "host/advest/advest.hpp"

#include "host/base/bad_input.hpp"
#include "host/fit/result.hpp"
#include "host/fit/simulation.hpp"
#include "host/model/loader.hpp"
#include "host/request/options.hpp"
#include "host/study/study_run.hpp"
#include "host/study/tables.hpp"
#include "host/study/views.hpp"

namespace advest {
namespace {

// `name` is that of `source`, once it is in our spelling.
const ModelInfo& model_from(const ModelSource& source, const std::string& name,
                            const std::string& features) {
  if (source.compiled != nullptr) {
    if (!names_header(features)) return *source.compiled;
    throw BadOption("features", "a header cannot be added to a model that is already compiled");
  }
  if (name.empty()) throw BadInput("{} is required", spelled("model"));
  return load_model({name, names_header(features) ? features : ""});
}

}  // namespace

FitResult fit(const ModelSource& model, const Data& data, const Estimator& estimator,
              const Inference& inference, const Context& context) {
  Context own = context;
  // Only the caller knows whether a compiled model was also given its CUDA kernels.
  if (model.compiled != nullptr && own.resources.backend == BackendChoice::automatic)
    own.resources.backend = BackendChoice::cpu;
  const ContextScope scope(own);
  const UserRequest request =
      checked_request({context.resources, model.name, data, estimator, inference});
  return fit_data(request, model_from(model, request.model, request.estimator.features));
}

Table simulate(const ModelSource& model, const NamedValues& parameters,
               const SimulationOptions& simulation, const Context& context) {
  const ContextScope scope(context);
  const UserRequest request = checked_request(
      {.truth = model.name, .truth_parameters = parameters, .simulation = simulation});
  return simulate_table(request, model_from(model, request.truth, ""));
}

StudyResult run(const Study& study, const RunOptions& options, const Context& context) {
  const ContextScope scope(context);
  const UserRequest request = checked_request({.resources = context.resources, .run = options});
  const Ranks ranks(options.joins_mpi);
  Context shared = advest::context();
  shared.resources = ranks.share(shared.resources, context.resources.threads == 0);
  shared.shows_progress = context.shows_progress && ranks.leads();
  const ContextScope rank_scope(shared);
  StudyResult result = run_study(study, request.run, ranks);
  ranks.leave();
  return result;
}

Table theory(const Study& study, const Context& context) {
  const ContextScope scope(context);
  const LoadedStudy loaded = load_study(study);
  const std::vector<Limit> limits = find_limits(loaded.cells, advest::context().resources.threads);
  tell("{}", gaps_view(loaded.grid, limits));
  return theory_table(loaded.grid, limits);
}

}  // namespace advest
