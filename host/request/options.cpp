#include "host/request/options.hpp"

#include <fmt/ranges.h>

#include <limits>

#include "host/base/wording.hpp"
#include "host/data/data.hpp"

namespace advest {
namespace {

template <class Member>
Field whole_number(Member& member, std::int64_t min, std::int64_t max) {
  Field field(FieldType::whole, member);
  field.min = min;
  field.max = max;
  // A count such as that of resamples is 0 when it is not set.
  if (std::is_integral_v<Member> && min > 0 && member == Member{}) field.value = {};
  return field;
}

Field seed_number(auto& member) {
  return whole_number(member, 0, std::numeric_limits<std::int64_t>::max());
}

// One of the first `count` names of an enumeration.
template <class Enumeration>
Field one_of(auto& member, std::size_t count = names(Enumeration{}).size(),
             FieldType type = FieldType::choice) {
  Field field(type, member);
  const auto all = names(Enumeration{});
  field.choices.assign(all.begin(), all.begin() + count);
  return field;
}

Field model_name(std::string& member) {
  Field field(FieldType::model_or_file, member);
  field.choices = names_of(models());
  return field;
}

Field defaulting_to(OptionValue unset, Field field) {
  field.unset = std::move(unset);
  return field;
}

// Which cells of a study each option affects.

bool estimates_generator(const UserRequest& cell) { return cell.estimand == Estimand::generator; }
bool holds_model(const UserRequest& cell) { return !estimates_generator(cell); }
bool has_covariates(const UserRequest& cell) { return !cell.simulation.covariates.empty(); }
bool has_features(const UserRequest& cell) { return fits_features(cell.estimator); }
bool is_adapted(const UserRequest& cell) { return is_adaptive(cell.estimator.method); }
bool takes_features(const UserRequest& cell) { return has_features(cell) || is_adapted(cell); }
bool has_path(const UserRequest& cell) { return !is_adapted(cell); }
bool has_layers(const UserRequest& cell) { return trains_network(cell.estimator); }
bool has_pilot(const UserRequest& cell) { return uses_pilot(cell.estimator.method); }
bool has_noise(const UserRequest& cell) { return cell.estimator.method == Method::nce; }

bool has_start(const UserRequest& cell) {
  return estimates_generator(cell) && (!has_pilot(cell) || has_features(cell));
}

bool has_lambda(const UserRequest& cell) {
  return has_features(cell) || !uses_likelihood(cell.estimator.method);
}

// AGE's discriminator is the same for every divergence.
bool has_divergence(const UserRequest& cell) {
  return has_features(cell) && (estimates_generator(cell) || cell.estimator.method == Method::fgan);
}

bool trains_generator(const UserRequest& cell) {
  return estimates_generator(cell) &&
         (has_features(cell) || cell.estimator.method == Method::local_gan);
}

bool uses_adam(const UserRequest& cell) {
  const std::optional<Algorithm> solver = cell.estimator.solver;
  return trains_generator(cell) && (solver ? solver == Algorithm::adam : has_layers(cell));
}

bool takes_steps(const UserRequest& cell) {
  return uses_adam(cell) || (trains_generator(cell) && cell.estimator.solver == Algorithm::descent);
}

}  // namespace

std::vector<Option> options_of(UserRequest& request, unsigned places) {
  using enum FieldType;
  DataFormat& format = request.data.format;
  Estimator& estimator = request.estimator;
  Inference& inference = request.inference;
  SimulationOptions& simulation = request.simulation;
  RunOptions& running = request.run;
  Resources& resources = request.resources;
  constexpr Options defaults;
  constexpr unsigned fitting = in::fit | in::estimator;
  constexpr unsigned drawing = in::simulate | in::truth;
  constexpr unsigned studies = in::run | in::reproduce;
  std::vector<Option> table{
      {"seed", in::fit | in::top, seed_number(estimator.seed),
       "Seed of the latents and the bootstrap"},
      {"replications", in::top, whole_number(request.replications, 1, replications_max),
       "Samples to draw and fit for each combination of settings"},
      {"nll_points", in::top, whole_number(request.nll_points, 0, n_max),
       "Fresh points on which to measure each fit's negative log-likelihood"},
      {"directory", in::top, Field(text, request.directory),
       "The folder that relative paths start from (default: the study's own)"},

      {"model", drawing, model_name(request.truth),
       "A C++ header, a saved model, or a built-in model's name"},
      {"parameters", drawing, Field(named_values, request.truth_parameters),
       "The true value of each parameter"},
      {"covariates", drawing, Field(data, simulation.covariates),
       "Rows of covariates, used in order, and again if n is larger", has_covariates},
      {"columns", drawing, Field(list, simulation.columns),
       "The covariates' columns (default: the model's own names)", has_covariates},
      {"n", in::simulate, whole_number(simulation.n, 1, data_rows_max),
       "Rows (default: as many as the covariates have)"},
      {"seed", in::simulate, seed_number(simulation.seed), "Seed of the sample"},

      {"model", fitting, model_name(request.model),
       "A C++ header, a saved model, or a built-in model's name"},
      {"outcome", in::fit, Field(list, request.data.outcome),
       "The outcomes' columns (default: the model's own names, or those left)"},
      {"covariates", in::fit, Field(list, request.data.covariates),
       "The covariates' columns, in the model's order (default: its own names)"},
      {"drop_missing", in::fit, Field(flag, request.data.drop_missing),
       "Leave out rows with a missing value in a column in use"},
      {"unobserved", in::fit, Field(list, request.data.unobserved),
       "Outcomes in which a missing value means not observed, so that its row is kept"},
      {"weights", in::fit, Field(text, request.data.weights),
       "A column of sampling weights, as a survey has"},
      {"frequencies", in::fit, Field(text, request.data.frequencies),
       "A column that counts how often each row occurred"},
      {"missing", in::fit, Field(list, format.missing),
       "Further spellings of a missing value, such as -9999"},
      {"header_line", in::fit, defaulting_to("auto", whole_number(format.header_line, 0, 100'000)),
       "The line that names the columns, from 1, or 0 if there is none"},
      {"separator", in::fit, one_of<FieldSeparator>(format.separator),
       "The character between the file's fields"},
      {"decimal", in::fit, one_of<DecimalMark>(format.decimal),
       "The decimal mark; once it is given, thousands separators are read too"},
      {"keep_totals", in::fit, Field(flag, format.keep_totals),
       "Fit rows that look like totals or means of the others"},
      {"estimate", in::estimator, one_of<Estimand>(request.estimand),
       "Whether to estimate the model's parameters, or only the discriminator's"},
      {"parameters", in::estimator, Field(named_values, request.held_parameters),
       "The model's parameters, held fixed while only the discriminator is estimated", holds_model},
      {"target", in::estimator, Field(named_values, request.target),
       "The values that bias and coverage are measured against (default: from theory)"},
      {"features", fitting,
       one_of<Features>(estimator.features, names(Features{}).size(), choice_or_header),
       "The functions of an outcome that are compared; by default the model's own, or else "
       "soft-steps",
       takes_features},
      {"layers", fitting, defaulting_to(Layers{}, Field(widths, estimator.layers)),
       "Widths of the hidden layers of the network mlp, such as 8,8", has_layers},
      {"solver", fitting, defaulting_to("auto", one_of<Algorithm>(estimator.solver)),
       "The solver of the paper's methods; auto is adam for mlp, and otherwise newton",
       trains_generator},
      {"steps", fitting,
       defaulting_to(std::int64_t{defaults.steps}, whole_number(estimator.steps, 1, steps_max)),
       "Steps that the solvers descent and adam take", takes_steps},
      {"rate", fitting, defaulting_to("auto", Field(positive, estimator.rate)),
       "The learning rate of the model's parameters; auto is 0.5 for descent and 0.2 for adam",
       takes_steps},
      {"updates", fitting,
       defaulting_to(std::int64_t{defaults.updates},
                     whole_number(estimator.updates, 1, updates_max)),
       "Updates of the discriminator before each step of adam", uses_adam},
      {"discriminator_rate", fitting,
       defaulting_to(defaults.discriminator_rate, Field(positive, estimator.discriminator_rate)),
       "The learning rate of the discriminator under adam", uses_adam},
      {"precision", fitting, one_of<Precision>(estimator.precision),
       "Floating-point precision of each point's terms; in a fit, auto is double"},
      {"path", fitting, one_of<Path>(estimator.path),
       "How the paper's methods sum over a sample in the bootstrap and in studies; auto may "
       "compress it, exact uses every point, and wide does so by matrix products",
       has_path},
      {"start", fitting, Field(named_values, estimator.start),
       "Starting values of some or all parameters (default: from the data)", has_start},
      {"fix", in::fit, Field(named_values, estimator.fix), "Parameters to hold at these values"},
      // The last family of latents is the uniform, which cannot be a noise.
      {"noise", fitting, one_of<Latent>(estimator.noise, static_cast<std::size_t>(Latent::uniform)),
       "The reference distribution of nce, noise-contrastive estimation", has_noise},
      {"noise_parameters", fitting, Field(named_values, estimator.noise_parameters),
       "The parameters of nce's noise (default: to match the data's mean and spread)", has_noise},
      {"scheme", fitting,
       defaulting_to(std::string(name(defaults.scheme)), one_of<Scheme>(estimator.scheme)),
       "With two-sample, the model and the discriminator are trained on separate latents",
       trains_generator},
      {"divergence", fitting,
       defaulting_to(std::string(name(defaults.divergence)),
                     one_of<Divergence>(estimator.divergence)),
       "The divergence between the data and the model that age and fgan minimise", has_divergence},
      {"n", in::top, whole_number(request.n, 2, n_max), "Rows in each sample"},
      {"lambda", in::fit | in::top, defaulting_to("auto", Field(positive, estimator.lambda)),
       "Simulated points for each real one; with auto, adapted chooses, and the paper's methods "
       "take 10, or in a fit up to 100",
       has_lambda},
      {"method", fitting, one_of<Method>(estimator.method),
       "The estimator; auto is adapted, or age if an option of the paper's methods is given"},
      {"draws", fitting, defaulting_to("auto", one_of<Draws>(estimator.draws)),
       "How the latents are drawn; auto is stratified, except for the paper's methods in a study",
       has_lambda},
      {"derivatives", fitting, one_of<Differentiation>(estimator.derivatives),
       "How adapted differentiates the simulator; auto uses exact derivatives where they hold",
       is_adapted},
      {"pilot", fitting, defaulting_to("age", Field(named_values, estimator.pilot)),
       "The first estimate, which local-gan and one-step improve on", has_pilot},
      {"loss", fitting, one_of<NceLoss>(estimator.loss), "The classification loss of nce",
       has_noise},
      {"latents", in::fit, Field(data, estimator.latents),
       "Your own draws for the paper's methods, with a column for each latent"},
      {"second_latents", in::fit, Field(data, estimator.second_latents),
       "Your own second set of draws, for the two-sample scheme"},

      {"bootstrap", in::fit, whole_number(inference.bootstrap, 2, 1'000'000),
       "Take errors and intervals from this many resamples"},
      {"block", in::fit, whole_number(inference.block, 1, n_max),
       "In the bootstrap, resample blocks of this many consecutive rows"},
      {"cluster", in::fit, Field(text, inference.cluster),
       "A column of labels; rows with the same label may be dependent"},
      {"json", in::fit | in::shell_only, Field(flag, request.json),
       "Print JSON in place of the table"},
      {"moments", in::fit | in::shell_only, Field(flag, request.moments),
       "Also print the data's means, spreads, shares and correlations beside the model's"},
      {"figures", in::fit | in::shell_only, Field(flag, request.figures),
       "Add the points of the report's figures to the JSON"},
      {"report", in::fit, Field(text, request.report),
       "Write this HTML file, with the table and figures of the data against the fitted model"},

      {"out", studies | in::merge, Field(text, running.out),
       "Folder for the results (default: runs/STUDY, or runs/reproduction; merge needs one)"},
      {"overwrite", studies | in::merge, Field(flag, running.overwrite),
       "Replace results that the folder already holds"},
      {"trust_headers", in::merge, Field(flag, running.trust_headers),
       "Run the study's headers, if shards of different builds must be compared"},
      {"replications", studies, whole_number(running.replications, 1, replications_max),
       "Run this many replications, in place of the study's number"},
      {"seed", studies, seed_number(running.seed), "Use this seed, in place of the study's"},
      {"shard", in::run, Field(shard, running.shard),
       "Run only part I of N of the replications, from 0"},
      {"only", in::run, whole_number(running.only, 0, replications_max - 1),
       "Replay this replication of each cell; writes no folder"},
      {"dry_run", in::run, Field(flag, running.dry_run),
       "List the cells and the memory needed, and stop"},
      {"quiet", in::run, Field(flag, request.quiet), "Show no progress"},
      {"full", in::reproduce, Field(flag, request.full), "Run every cell, however costly"},
      {"lambda_max", in::reproduce,
       defaulting_to(std::int64_t{default_lambda_max},
                     whole_number(request.lambda_max, lambda_max_least, m_max)),
       "Leave out cells with a larger lambda"},
      {"baseline", in::report, Field(list, request.baseline),
       "Add paired ratios of mean squared error to the cells with these KEY=VALUE"},

      {"backend", in::fit | studies, one_of<BackendChoice>(resources.backend),
       "Where the work runs; auto takes a GPU if that should be faster"},
      {"threads", in::fit | in::theory | studies, whole_number(resources.threads, 1, 1024),
       "CPU threads (default: all that this process may use)"},
      {"memory", in::fit | studies, Field(bytes, resources.memory),
       "The most memory to work in, such as 2GiB"},
      {"instruction_set", in::fit | studies, one_of<cpu::InstructionSet>(resources.instruction_set),
       "The widest SIMD instruction set to use"},
  };
  std::erase_if(table, [&](const Option& option) { return (option.places & places) == 0; });
  return table;
}

std::string Option::description() const {
  std::string result(help);
  if (!field.choices.empty()) result += fmt::format(". One of {}", fmt::join(field.choices, ", "));
  if (!is_set(field.fallback()) || field.type == FieldType::flag) return result;
  return fmt::format("{} (default: {})", result,
                     field.type == FieldType::bytes
                         ? format_bytes(std::get<std::int64_t>(field.value))
                         : value_text(field.fallback()));
}

std::string_view Option::section() const {
  if ((places & in::truth) != 0) return "truth";
  return (places & in::estimator) != 0 ? "estimator" : "";
}

UserRequest checked_request(UserRequest request) {
  for (const Option& option : options_of(request)) {
    if (is_set(option.field.value)) option.set(option.field.value);
  }
  request.estimator.method = resolved_method(request);
  return request;
}

}  // namespace advest
