// The compiled part of the Python package. It turns keywords into a request, and calls the library
// with the GIL released.
#include <nanobind/stl/array.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <advest/advest.hpp>
#include <map>
#include <mutex>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "host/base/bad_input.hpp"
#include "host/base/expression.hpp"
#include "host/data/cells.hpp"
#include "host/data/data.hpp"
#include "host/data/model_data.hpp"
#include "host/fit/intervals.hpp"
#include "host/fit/views.hpp"
#include "host/python/bindings.hpp"
#include "host/report/fit_figures.hpp"
#include "host/report/page.hpp"
#include "host/report/report.hpp"
#include "host/request/options.hpp"

namespace advest {
namespace {

using Argument =
    std::variant<bool, std::int64_t, double, std::string, TextList, NamedValues, const Table*>;
// A file's name, or a table that outlives its use.
using Source = std::variant<std::string, const Table*>;

DataSource source_of(const Source& data) {
  const auto* const table = std::get_if<const Table*>(&data);
  return table != nullptr ? DataSource(**table) : std::get<std::string>(data);
}

std::string spell_keyword(std::string_view name, std::string_view value) {
  std::string keyword(name == "lambda" ? "lambda_" : name);
  if (value.empty()) return keyword;
  if (value == "true") return keyword + "=True";
  const bool is_number = value.find_first_not_of("0123456789") == std::string_view::npos;
  return is_number ? fmt::format("{}={}", keyword, value) : fmt::format("{}={:?}", keyword, value);
}

void add_column(Table& table, const std::string& name, const Doubles& values,
                const TextList& labels) {
  table.columns.push_back({name, {values.data(), values.data() + values.size()}, labels});
}

nb::list all_decoded(const TextList& texts) {
  nb::list all;
  for (const std::string& text : texts) all.append(decoded(text));
  return all;
}

nb::list columns_of(const Table& table) {
  nb::list columns;
  for (const auto& [name, values, labels, is_count] : table.columns) {
    const nb::object array = nb::cast(Doubles(values.data(), {values.size()}), nb::rv_policy::copy);
    columns.append(nb::make_tuple(decoded(name), array, labels, is_count));
  }
  return columns;
}

// A call of the library. One thread makes it, while another takes its messages and may stop it.
class Call {
 public:
  Call(const std::string& function, bool shows_progress)
      : context_{.shows_progress = shows_progress, .stop = &stop_, .spell_option = spell_keyword} {
    context_.messages = [this](std::string_view text) {
      const std::scoped_lock lock(mutex_);
      messages_ += text;
    };
    const std::map<std::string, unsigned> places{
        {"fit", in::fit}, {"simulate", in::simulate}, {"run", in::run}, {"theory", in::theory}};
    options_ = options_of(request_, places.at(function));
    std::erase_if(options_, [](const Option& each) { return (each.places & in::shell_only) != 0; });
  }

  // Each option's keyword, default and help, and whether it takes a table.
  [[nodiscard]] nb::list keywords() const {
    const auto as_object = []<class T>(const T& value) -> nb::object {
      if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>)
        return nb::cast(value);
      return nb::none();
    };
    nb::list all;
    for (const Option& option : options_) {
      all.append(nb::make_tuple(spell_keyword(option.name, ""),
                                std::visit(as_object, option.field.value), option.description(),
                                option.field.type == FieldType::data));
    }
    return all;
  }

  // `position` is in the list of keywords. A table must outlive the call.
  void set(std::size_t position, const Argument& argument) {
    const ContextScope scope(context_);
    std::visit([&](const auto& value) { options_.at(position).set(value); }, argument);
    context_.resources = request_.resources;
  }

  // In place of one that is named. It must outlive the call.
  void use_model(const ModelInfo& model) { model_ = &model; }

  // A model in Python is tried on its covariates first. The fit itself then judges the rows.
  [[nodiscard]] std::unique_ptr<DataReader> open(const Source& data, const TextList& wanted) const {
    const ContextScope scope(context_);
    DataFormat format = request_.data.format;
    format.keep_totals = true;
    return open_data(source_of(data), wanted, format);
  }

  // It leaves out the rows with a missing label, or a missing number that is not `optional`.
  [[nodiscard]] RealSample read(DataReader& reader, const std::vector<std::size_t>& columns,
                                const std::vector<std::size_t>& optional,
                                std::optional<std::size_t> labels) const {
    const ContextScope scope(context_);
    const Selection selection{
        .numbers = columns, .groups = labels, .drop_missing = true, .unobserved = optional};
    return reader.read(selection).sample;
  }

  std::string fit(const Source& data) {
    const ContextScope scope(context_);
    request_.data.source = source_of(data);
    check_fit_report_path(request_.report);
    fitted_ = advest::fit(model_or(request_.model), request_.data, request_.estimator,
                          request_.inference, context_);
    return fitted_.json();
  }

  // Adds Python's own notes to the last fit, and only then writes any report of it.
  std::string conclude(const TextList& notes) {
    if (fitted_.model == nullptr) throw std::logic_error("there is no fit to conclude");
    const ContextScope scope(context_);
    fitted_.notes.insert(fitted_.notes.end(), notes.begin(), notes.end());
    write_fit_report(request_.report, fitted_);
    return fitted_.json();
  }

  [[nodiscard]] const FitResult& fitted() const { return fitted_; }

  [[nodiscard]] Table simulate() const {
    return advest::simulate(model_or(request_.truth), request_.truth_parameters,
                            request_.simulation, context_);
  }

  [[nodiscard]] std::tuple<Table, Table, std::string> run(const Study& study) const {
    StudyResult result = advest::run(study, request_.run, context_);
    return {std::move(result.summary), std::move(result.replications), std::move(result.text)};
  }

  [[nodiscard]] Table theory(const Study& study) const { return advest::theory(study, context_); }

  void stop() { stop_ = true; }

  nb::object take_messages() {
    const std::scoped_lock lock(mutex_);
    return decoded(std::exchange(messages_, ""));
  }

 private:
  [[nodiscard]] ModelSource model_or(const std::string& name) const {
    return model_ != nullptr ? ModelSource(*model_) : ModelSource(name);
  }

  UserRequest request_;
  const ModelInfo* model_ = nullptr;
  FitResult fitted_{};
  std::vector<Option> options_;
  Context context_;
  std::atomic<bool> stop_ = false;
  std::mutex mutex_;
  std::string messages_;
};

// What a pickle keeps of a fit: enough to compare its data with its model again.
using Numbers = std::vector<double>;
using FitState = std::tuple<Numbers, Numbers, Numbers, std::vector<std::uint32_t>, TextList,
                            std::uint64_t, bool>;

nb::tuple state_of(const FitResult& fit) {
  Numbers estimates;
  estimates.reserve(fit.parameters.size());
  for (const ParameterResult& each : fit.parameters) estimates.push_back(each.estimate);
  return nb::make_tuple(estimates, fit.sample.values, fit.sample.weights, fit.clusters,
                        all_decoded(fit.column_names), fit.seed, fit.rows_seem_dependent);
}

void restore(FitResult& room, const FitState& state) {
  FitResult& fit = *new (&room) FitResult{};
  Numbers estimates;
  std::tie(estimates, fit.sample.values, fit.sample.weights, fit.clusters, fit.column_names,
           fit.seed, fit.rows_seem_dependent) = state;
  for (const double estimate : estimates) fit.parameters.emplace_back().estimate = estimate;
  fit.n = fit.sample.rows = fit.sample.values.size() / fit.column_names.size();
}

// A black box is declared anew for each call that serves it, so the model is given again.
std::string compare(FitResult fit, const ModelInfo& model, bool figures) {
  if (model.columns() != fit.column_names.size() || model.parameters.size() > fit.parameters.size())
    throw BadInput("{} has changed since it was fitted", model.name);
  fit.model = &model;
  return figures ? page::figures_json(fit) : page::moments_json(fit);
}

// nanobind would raise ValueError too, but it cannot decode every message.
void raise_in_python(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const BadInput& error) {
    PyErr_SetObject(PyExc_ValueError, decoded(error.what()).ptr());
  }
}

}  // namespace
}  // namespace advest

NB_MODULE(_core, module) {  // NOLINT
  using namespace advest;
  nb::register_exception_translator(raise_in_python);
  module.attr("version") = ADVEST_VERSION;
  bind_models(module);
  using Pair = std::array<double, 2>;
  module.def(
      "interval_at_level",
      [](double estimate, Pair ends, Pair bounds, std::optional<double> degrees, double alpha) {
        return Interval{estimate, ends, bounds, degrees}.at_level(alpha);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("percentile_interval", percentile_interval);
  module.def("symmetric_interval", symmetric_interval, nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg());
  module.def("wald_p_value", wald_p_value, nb::arg(), nb::arg(), nb::arg().none());
  module.def("latex_text", [](const std::string& text) { return page::latex_text(text); });
  nb::class_<ParameterExpression>(module, "Expression")
      .def(nb::init<std::string, TextList>())
      .def("__call__", [](const ParameterExpression& expression, const Doubles& values) {
        return expression({values.data(), values.size()});
      });
  module.def("estimate_texts", estimate_texts);
  module.attr("estimate_headings") = TextList(estimate_headings.begin(), estimate_headings.end());
  module.def("same_heading",
             [](const std::string& a, const std::string& b) { return same_heading(a, b); });
  module.def("match_by_name", [](const TextList& given, const TextList& own) {
    return match_by_name(given, std::vector<std::string_view>(own.begin(), own.end()));
  });
  nb::class_<Table>(module, "Table")
      .def(nb::init<>())
      .def("add_column", add_column)
      .def("columns", columns_of);
  nb::class_<Study>(module, "Study")
      .def(nb::init<std::string>())
      .def(nb::init<std::string, std::string>())
      .def("add_model", [](Study& study, const std::string& name,
                           const ModelInfo& model) { study.models.emplace_back(name, &model); })
      .def("add_function",
           [](Study& study, const std::string& name,
              const std::function<double(const NamedValues&)>& function) {
             study.functions.emplace_back(name, function);
           })
      .def(
          "add_table",
          [](Study& study, const std::string& name, const Table& table) {
            study.tables.emplace_back(name, &table);
          },
          nb::keep_alive<1, 3>());
  nb::class_<RealSample>(module, "Sample")
      .def("weights",
           [](const RealSample& sample) {
             return nb::cast(Doubles(sample.weights.data(), {sample.weights.size()}),
                             nb::rv_policy::copy);
           })
      .def("values", [](const RealSample& sample) {
        return copy_of_columns(sample.values.data(), sample.rows, sample.columns());
      });
  nb::class_<FitResult>(module, "Fit")
      .def_prop_ro(
          "model", [](const FitResult& fit) { return fit.model; }, nb::rv_policy::reference)
      .def_ro("sample", &FitResult::sample)
      .def("compare", compare, nb::call_guard<nb::gil_scoped_release>())
      .def("__getstate__", state_of)
      .def("__setstate__", restore)
      .def_prop_ro("headings", [](const FitResult& fit) { return all_decoded(fit.column_names); });
  nb::class_<DataReader>(module, "Reader")
      .def_prop_ro("is_array", &DataReader::is_array)
      .def_prop_ro("numeric_columns", &DataReader::numeric_columns)
      .def_prop_ro("headings",
                   [](const DataReader& reader) { return all_decoded(reader.headings()); })
      .def("find", [](const DataReader& reader, const TextList& headings) {
        return reader.find_all(headings);
      });
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  nb::class_<Call>(module, "Call")
      .def(nb::init<std::string, bool>())
      .def("keywords", &Call::keywords)
      .def("set", &Call::set)
      .def("use_model", &Call::use_model)
      .def("open", &Call::open, nb::keep_alive<0, 2>())
      .def("read", &Call::read, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), without_gil)
      .def("fitted", &Call::fitted, nb::rv_policy::reference_internal)
      .def("fit", &Call::fit, without_gil)
      .def("conclude", &Call::conclude, without_gil)
      .def("simulate", &Call::simulate, without_gil)
      .def("run", &Call::run, without_gil)
      .def("theory", &Call::theory, without_gil)
      .def("stop", &Call::stop)
      .def("take_messages", &Call::take_messages);
}
