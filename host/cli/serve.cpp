#include "host/cli/serve.hpp"

#include <advest/advest.hpp>
#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "host/base/bad_input.hpp"
#include "host/cli/serve_channel.hpp"
#include "host/data/data.hpp"
#include "host/fit/intervals.hpp"
#include "host/fit/result.hpp"
#include "host/model/graph_file.hpp"
#include "host/model/graph_model.hpp"
#include "host/model/loader.hpp"
#include "host/report/fit_figures.hpp"
#include "host/report/report.hpp"
#include "host/request/options.hpp"

namespace advest {
namespace {

constexpr int protocol_version = 1;

std::string spell_argument(std::string_view name, std::string_view value) {
  if (value.empty()) return std::string(name);
  const bool is_bare = value == "true" || value.find_first_not_of("0123456789") == value.npos;
  return is_bare ? fmt::format("{} = {}", name, value) : fmt::format("{} = {:?}", name, value);
}

// Every option may be given as text, which a number in JSON survives exactly.
OptionValue option_value(const Option& option, const Message& given) {
  const auto text = [](const Message& each) {
    return each.is_string() ? each.get<std::string>() : each.dump();
  };
  if (given.is_array()) {
    TextList items;
    for (const Message& each : given) items.push_back(text(each));
    return items;
  }
  if (!given.is_object()) return text(given);
  NamedValues values;
  for (const auto& item : given.items()) {
    if (!item.value().is_number())
      throw BadOption(option.name, "must be a finite number", item.key());
    values.emplace_back(item.key(), item.value());
  }
  return values;
}

double number_or(const Message& value, double absent) {
  return value.is_null() ? absent : value.get<double>();
}

Message intervals_of(const Message& fit, double level) {
  if (!(level > 0 && level < 1)) throw BadOption("level", "must lie strictly between 0 and 1");
  Message ends = Message::array();
  if (const Message& bootstrap = fit.at("bootstrap"); !bootstrap.is_null()) {
    for (const Message& estimates : bootstrap.at("estimates"))
      ends.push_back(percentile_interval(estimates, 1 - level));
    return ends;
  }
  std::optional<double> degrees;
  if (!fit.at("degrees_of_freedom").is_null()) degrees = fit.at("degrees_of_freedom").get<double>();
  for (const Message& each : fit.at("parameters")) {
    const auto number = [&](const char* key) { return number_or(each.at(key), not_a_number); };
    const Message& bounds = each.at("interval_bounds");
    const Interval usual{number("estimate"),
                         {number("lower"), number("upper")},
                         {number_or(bounds.at(0), -infinity), number_or(bounds.at(1), infinity)},
                         degrees};
    ends.push_back(usual.at_level(1 - level));
  }
  return ends;
}

Message description_of(const ModelInfo& model) {
  return {{"name", model.name},
          {"parameters", names_of(model.parameters)},
          {"outcome_count", model.outcomes},
          {"outcomes", TextList(model.outcome_names.begin(), model.outcome_names.end())},
          {"covariates", TextList(model.covariate_names.begin(), model.covariate_names.end())},
          {"is_series", model.series.has_value()}};
}

// One call of the library, with the tables that its options point to.
struct ServedCall {
  UserRequest request;
  Context context = advest::context();
  std::deque<Table> tables;

  ServedCall(const Channel& channel, const Message& message, unsigned place) {
    std::vector<Option> options = options_of(request, place);
    std::erase_if(options, [](const Option& each) { return (each.places & in::shell_only) != 0; });
    const Message given = message.value("options", Message::object());
    for (const auto& item : given.items()) {
      const auto found = std::ranges::find(options, item.key(), &Option::name);
      if (found == options.end())
        throw BadInput("there is no option {}{}", item.key(),
                       suggestion(item.key(), names_of(options)));
      if (found->field.type == FieldType::data && item.value().is_object()) {
        found->set(&std::as_const(tables.emplace_back(channel.read_table(item.value()))));
      } else {
        found->set(option_value(*found, item.value()));
      }
    }
    if (message.contains("data")) {
      const Message& data = message.at("data");
      request.data.source = data.is_string()
                                ? DataSource(data.get<std::string>())
                                : DataSource(tables.emplace_back(channel.read_table(data)));
    } else if (place == in::fit) {
      throw BadInput("data is required");
    }
    context.resources = request.resources;
    context.shows_progress = message.value("progress", false);
  }
};

class Server {
 public:
  explicit Server(Channel& channel) : channel_(channel) {}

  Message answer(const Message& message) {
    const std::string call = message.at("call");
    if (call == "declare") return description_of(declare(message));
    if (call == "describe") return description_of(describe(message));
    if (call == "evaluate") return evaluate(message);
    if (call == "fit") return fit(message);
    if (call == "forget") return forget();
    if (call == "moments") return compare(message, page::moments_json);
    if (call == "figures") return compare(message, page::figures_json);
    if (call == "intervals") return intervals_of(message.at("fit"), message.at("level"));
    if (call == "simulate") return simulate(message);
    if (call == "run" || call == "theory") return study(message, call == "run");
    throw BadInput("there is no call {:?}", call);
  }

 private:
  const ModelInfo& declare(const Message& message) {
    const Message& model = message.at("model");
    const std::string name = model.at("name");
    if (model.contains("nodes")) return *(declared_[name] = &load_graph(model.dump(), name));
    Declaration declaration = traced::read_declaration(model.dump(), name);
    declaration.outcomes = message.at("outcome_count");
    declaration.digest = message.at("digest");
    return *(declared_[name] = &boxes_.emplace_back(channel_, declaration).info());
  }

  Message forget() {
    declared_.clear();
    boxes_.clear();
    return nullptr;
  }

  [[nodiscard]] ModelSource source_of(const Message& message) const {
    const std::string name = message.at("model");
    const auto found = declared_.find(name);
    return found == declared_.end() ? ModelSource(name) : ModelSource(*found->second);
  }

  [[nodiscard]] const ModelInfo& describe(const Message& message,
                                          const std::string& features = "") const {
    const ModelSource source = source_of(message);
    if (source.compiled != nullptr) return *source.compiled;
    return load_model({checked_request({.model = source.name}).model, features});
  }

  Message evaluate(const Message& message) {
    const ModelInfo& model = describe(message);
    const auto rows = message.at("rows").get<std::size_t>();
    if (rows > data_rows_max) throw BadInput("a graph takes at most 10,000,000 rows");
    const std::vector<double> inputs =
        channel_.read_numbers(message.at("inputs"), rows * graph_input_count(model));
    const std::vector<double> theta = message.at("theta");
    const std::vector<double> results = evaluate_graph(model, theta, inputs, false);
    return {{"file", channel_.write_numbers({results})}};
  }

  Message fit(const Message& message) {
    const ServedCall call(channel_, message, in::fit);
    const UserRequest& request = call.request;
    const ContextScope scope(call.context);
    check_fit_report_path(request.report);
    const FitResult result = advest::fit(source_of(message), request.data, request.estimator,
                                         request.inference, call.context);
    write_fit_report(request.report, result);
    return Message::parse(result.json());
  }

  // A client may keep a fit for longer than this process lasts, so it hands everything back.
  Message compare(const Message& message, std::string (*view)(const FitResult&)) {
    const ServedCall call(channel_, message, in::fit);
    const ContextScope scope(call.context);
    const UserRequest request = checked_request(call.request);
    const Message& fit = message.at("fit");
    std::vector<double> estimates;
    for (const Message& each : fit.at("parameters"))
      estimates.push_back(number_or(each.at("estimate"), not_a_number));
    const std::string& features = request.estimator.features;
    FitResult result =
        restore_fit(request, describe(message, names_header(features) ? features : ""), estimates);
    result.rows_seem_dependent =
        fit.at("test").is_object() && fit.at("test").value("rows_seem_dependent", false);
    return Message::parse(view(result));
  }

  Message simulate(const Message& message) {
    const ServedCall call(channel_, message, in::simulate);
    return channel_.write_table(advest::simulate(source_of(message), call.request.truth_parameters,
                                                 call.request.simulation, call.context));
  }

  Message study(const Message& message, bool runs) {
    ServedCall call(channel_, message, runs ? in::run : in::theory);
    Study study{.file = message.value("file", "study"),
                .models = {declared_.begin(), declared_.end()}};
    if (message.contains("text")) study.text = message.at("text").get<std::string>();
    const Message tables = message.value("tables", Message::object());
    for (const auto& item : tables.items())
      study.tables.emplace_back(item.key(),
                                &call.tables.emplace_back(channel_.read_table(item.value())));
    if (!runs) return channel_.write_table(theory(study, call.context));
    const StudyResult result = run(study, call.request.run, call.context);
    return {{"summary", channel_.write_table(result.summary)},
            {"replications", channel_.write_table(result.replications)},
            {"text", result.text}};
  }

  Channel& channel_;
  std::map<std::string, const ModelInfo*> declared_;
  std::deque<BlackBoxModel<Channel>> boxes_;
};

}  // namespace

void serve(const std::filesystem::path& folder) {
  Channel channel(folder);
  const ContextScope scope(
      {.messages = [&](std::string_view text) { channel.send({{"message", text}}); },
       .stop = &channel.broken(),
       .spell_option = spell_argument});
  Server server(channel);
  channel.send({{"protocol", protocol_version}, {"version", ADVEST_VERSION}});
  while (true) {
    Message reply;
    try {
      const std::optional<Message> request = channel.receive();
      if (!request) return;
      reply = {{"result", server.answer(*request)}};
    } catch (const Message::exception& error) {
      reply = {{"error", fmt::format("bad request: {}", error.what())}, {"is_bad_input", true}};
    } catch (const std::exception& error) {
      reply = {{"error", error.what()},
               {"is_bad_input", dynamic_cast<const std::invalid_argument*>(&error) != nullptr}};
    }
    channel.check_answers();
    channel.send(reply);
  }
}

}  // namespace advest
