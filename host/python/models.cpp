// Models that are written in Python: the graphs of those that were traced, and black boxes.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "engine/math/solve.hpp"
#include "host/fit/simulation.hpp"
#include "host/model/declared_model.hpp"
#include "host/model/graph_model.hpp"
#include "host/model/loader.hpp"
#include "host/python/bindings.hpp"
#include "host/python/request_queue.hpp"
#include "kernels/cpu/backend.hpp"

namespace advest {
namespace {

using Matrix = nb::ndarray<const double, nb::ndim<2>, nb::device::cpu>;
using ByColumn = nb::ndarray<const double, nb::ndim<2>, nb::f_contig, nb::device::cpu>;
using Texts = std::vector<std::string>;

void require_shape(const auto& matrix, std::size_t rows, std::size_t columns) {
  if (matrix.shape(0) != rows || matrix.shape(1) != columns)
    throw std::invalid_argument("an array does not have the shape that the model needs");
}

void copy_columns(const Matrix& from, Columns<double> to) {
  const auto values = from.view();
  for (std::size_t c = 0; c < values.shape(1); ++c) {
    for (std::size_t i = 0; i < values.shape(0); ++i) to[c][i] = values(i, c);
  }
}

// Any state follows the latents.
nb::object evaluate(const ModelInfo& model, const Doubles& theta, const Matrix& latents,
                    const Matrix& covariates, bool with_slopes) {
  const std::size_t rows = latents.shape(0);
  require_shape(latents, rows, graph_input_count(model) - model.covariates);
  require_shape(covariates, rows, model.covariates);
  std::vector<double> inputs(rows * graph_input_count(model));
  copy_columns(latents, {inputs.data(), rows});
  copy_columns(covariates, {inputs.data() + rows * latents.shape(1), rows});
  const std::vector<double> results =
      evaluate_graph(model, {theta.data(), theta.size()}, inputs, with_slopes);
  return copy_of_columns(results.data(), rows, results.size() / std::max<std::size_t>(rows, 1));
}

// The outcomes that `simulate` would give with this seed, for each row of the covariates.
nb::object draw(const ModelInfo& model, const Doubles& theta, const ByColumn& covariates,
                std::uint64_t seed) {
  const std::size_t rows = covariates.shape(0);
  require_shape(covariates, rows, model.covariates);
  if (rows > n_max) throw std::invalid_argument("a sample may have 100,000,000 rows at most");
  const auto sample = std::make_unique_for_overwrite<double[]>(rows * model.columns());
  std::copy_n(covariates.data(), covariates.size(), sample.get() + rows * model.outcomes);
  {
    const nb::gil_scoped_release without_gil;
    const Draw<double> request{.model = &model,
                               .parameters = {theta.data(), theta.size()},
                               .n = static_cast<std::uint32_t>(rows),
                               .x = {sample.get(), rows * model.columns()},
                               .seed = seed};
    if (const Error error = cpu::Backend(1).draw(request)) throw std::runtime_error(error.message);
  }
  return copy_of_columns(sample.get(), rows, model.outcomes);
}

std::vector<std::tuple<double, double>> bounds_of(const ModelInfo& model) {
  std::vector<std::tuple<double, double>> bounds;
  for (const Parameter& each : model.parameters) bounds.emplace_back(each.lower, each.upper);
  return bounds;
}

void require_open(const SimulationRequest& request, std::size_t call = 0) {
  if (!request.is_open || call >= request.calls.size())
    throw std::logic_error("the engine is not waiting for this call");
}

// Python gets only copies, which it may change, and which a traceback may keep for a debugger.
nb::object theta_of(const SimulationRequest& request, std::size_t call) {
  require_open(request, call);
  return nb::cast(Doubles(request.calls[call].theta, {request.model->parameters.size()}),
                  nb::rv_policy::copy);
}

nb::tuple inputs_of(const SimulationRequest& request) {
  require_open(request);
  const CallInputs& inputs = request.inputs;
  return nb::make_tuple(
      copy_of_columns(inputs.latents, inputs.points, request.model->latents.size()),
      copy_of_columns(inputs.covariates, inputs.points, request.model->covariates), inputs.seed,
      inputs.paths);
}

void answer(const SimulationRequest& request, std::size_t call, const Matrix& outcomes) {
  require_open(request, call);
  require_shape(outcomes, request.inputs.points, request.model->outcomes);
  copy_columns(outcomes, {request.calls[call].outcomes, request.inputs.points});
  request.calls[call].failed = false;
}

// The root-finder's brackets for a function of whole arrays. Every matrix has a row for each.
class Brackets {
 public:
  using Bounds = Matrix;

  explicit Brackets(const Bounds& bounds) {
    require_shape(bounds, bounds.shape(0), 2);
    for (std::size_t i = 0; i < bounds.shape(0); ++i)
      brackets_.push_back(Bracket<Scalar<double>>::between(bounds(i, 0), bounds(i, 1)));
  }

  [[nodiscard]] nb::object points() const {
    std::vector<double> points(brackets_.size());
    std::ranges::transform(brackets_, points.begin(), [](const auto& each) { return each.x.raw; });
    return copy_of_columns(points.data(), points.size(), 1);
  }

  bool advance(const Matrix& values) {
    require_shape(values, brackets_.size(), 1);
    bool goes_on = false;
    for (std::size_t i = 0; i < brackets_.size(); ++i)
      goes_on |= brackets_[i].advance(pass_, values(i, 0));
    ++pass_;
    return goes_on;
  }

 private:
  std::vector<Bracket<Scalar<double>>> brackets_;
  int pass_ = 0;
};

// The black boxes of one call of the library, which share a queue.
class BlackBoxes : public RequestQueue {
 public:
  const ModelInfo& declare(const std::string& name,
                           const std::vector<std::tuple<std::string, double, double>>& parameters,
                           const Texts& latents, std::size_t outcomes, const Texts& outcome_names,
                           const Texts& covariates, std::optional<std::uint32_t> burn,
                           const std::string& digest) {
    Declaration declaration{.name = name,
                            .parameters = {},
                            .latents = {},
                            .outcomes = outcomes,
                            .outcome_names = outcome_names,
                            .covariate_names = covariates,
                            .is_series = burn.has_value(),
                            .state = {},
                            .burn = burn.value_or(0),
                            .digest = digest};
    for (const auto& [parameter, lower, upper] : parameters)
      declaration.parameters.push_back({parameter, lower, upper});
    constexpr auto families = names(Latent{});
    for (const std::string& latent : latents) {
      const auto* const found = std::ranges::find(families, latent);
      if (found == families.end()) throw std::invalid_argument("no such family: " + latent);
      declaration.latents.push_back(static_cast<Latent>(found - families.begin()));
    }
    return boxes_.emplace_back(*this, declaration).info();
  }

 private:
  std::deque<BlackBoxModel<RequestQueue>> boxes_;
};

}  // namespace

nb::object copy_of_columns(const double* values, std::size_t rows, std::size_t columns) {
  auto* const copy = new double[rows * columns];
  const nb::capsule owner(copy, [](void* data) noexcept { delete[] static_cast<double*>(data); });
  std::copy_n(values, rows * columns, copy);
  return nb::cast(nb::ndarray<nb::numpy, double, nb::f_contig>(copy, {rows, columns}, owner));
}

void bind_models(nb::module_& module) {
  constexpr auto lasting = nb::rv_policy::reference;
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  nb::class_<ModelInfo>(module, "Model")
      .def("evaluate", evaluate)
      .def("draw", draw)
      .def_prop_ro("bounds", bounds_of)
      .def_prop_ro("headings", simulated_headings)
      .def_prop_ro("is_series", [](const ModelInfo& model) { return model.series.has_value(); })
      .def_prop_ro("name", [](const ModelInfo& model) { return std::string(model.name); })
      .def_prop_ro("covariates", [](const ModelInfo& model) {
        return Texts(model.covariate_names.begin(), model.covariate_names.end());
      });
  module.def(
      "load_graph",
      [](const std::string& json, const std::string& source) { return &load_graph(json, source); },
      lasting);
  module.def(
      "load_model", [](const std::string& path) { return &load_model({path}); }, lasting,
      without_gil);
  nb::class_<Brackets>(module, "Brackets")
      .def(nb::init<const Brackets::Bounds&>())
      .def("points", &Brackets::points)
      .def("advance", &Brackets::advance);
  nb::class_<SimulationRequest>(module, "Request")
      .def_prop_ro(
          "model", [](const SimulationRequest& request) { return request.model; }, lasting)
      .def("__len__", [](const SimulationRequest& request) { return request.calls.size(); })
      .def("theta", theta_of)
      .def("inputs", inputs_of)
      .def("answer", answer);
  nb::class_<BlackBoxes>(module, "BlackBoxes")
      .def(nb::init<>())
      .def("declare", &BlackBoxes::declare, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg().none(), nb::arg(), nb::rv_policy::reference_internal)
      .def("take", &BlackBoxes::take, without_gil)
      .def("close", &BlackBoxes::close)
      .def("wake", &BlackBoxes::wake)
      .def("shut", &BlackBoxes::shut);
}

}  // namespace advest
