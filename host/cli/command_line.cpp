// The options of every command, and the mapping from failures to exit statuses.
#include "host/cli/command_line.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <csignal>
#include <limits>
#include <sstream>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "host/base/bad_input.hpp"
#include "host/base/console.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/report_command.hpp"
#include "host/cli/reproduce_command.hpp"
#include "host/cli/run_command.hpp"
#include "host/cli/views.hpp"

namespace advest {
namespace {

constexpr int exit_failure = 1;
constexpr int exit_bad_input = 2;

constexpr const char* examples = R"(Examples:
  advest fit returns.csv --model g-and-k              estimates, errors and a test of fit
  advest fit data.csv --model my.hpp --bootstrap 999  your own simulator, with a bootstrap
  advest simulate --model gev --parameters location=0,scale=1,shape=0.2 --n 1000
  advest run examples/studies/gaussian2.toml          run a study into runs/gaussian2, or go on
  advest run study.toml --dry-run                     list the cells and the memory needed
  advest run study.toml --only 17                     replay replication 17, with its trace
  advest merge runs/study-shard-* --out runs/study    join the runs of --shard I/N
  advest theory study.toml                            each cell's target and limiting variance
  advest report runs/gaussian2 --baseline method=age  a page of tables and figures
  advest reproduce 9 10                               two of the paper's tables, beside ours
  advest models                                       list the models and features

A study file:
  n = [100, 1000]
  lambda = 10
  [truth]
  model = "normal"
  parameters = { mean = 1, sd = 1 }
  [estimator]
  model = "normal-scale"
  method = ["age", "fgan"]

Exit status: 0 for success, 2 for bad input, 1 for any other failure.)";

// The processors that this process may use, which on a cluster are not all of the machine's.
std::size_t available_threads() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return std::thread::hardware_concurrency();
  return static_cast<std::size_t>(CPU_COUNT(&allowed));
}

// CLI11's own conversion reads 010 as octal, and saturates on overflow.
CLI::Validator whole_number(std::int64_t min, std::int64_t max) {
  const auto check = [=](std::string& text) -> std::string {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || value < min || value > max) {
      return fmt::format("must be a whole number from {} to {}, not {}", min, max, text);
    }
    text = std::to_string(value);
    return "";
  };
  return {check, ""};
}

// A size such as 512MiB or 1.5GB, as a number of bytes.
CLI::Validator byte_count() {
  const auto check = [](std::string& text) -> std::string {
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    std::string unit = "1" + text.substr(static_cast<std::size_t>(end - text.data()));
    if (error != std::errc{} || !(number >= 0) || !CLI::AsSizeValue(true)(unit).empty()) {
      return fmt::format("must be a size such as 512MiB or 2GiB, not {}", text);
    }
    text = fmt::format("{:.0f}", std::fmin(number * std::stod(unit), 0x1p62));
    return "";
  };
  return {check, ""};
}

CLI::Option* add_threads_option(CLI::App& command, std::size_t& threads) {
  threads = available_threads();
  return command
      .add_option("--threads", threads, "CPU threads (default: all that this process may use)")
      ->type_name("N")
      ->transform(whole_number(1, 1024));
}

CLI::Option* add_list(CLI::App& command, const char* name, std::vector<std::string>& items,
                      const char* type, const char* help) {
  return command.add_option(name, items, help)
      ->type_name(type)
      ->allow_extra_args(false)
      ->delimiter(',');
}

CLI::Option* add_seed_option(CLI::App& command, auto& seed, const char* help) {
  return command.add_option("--seed", seed, help)
      ->type_name("S")
      ->transform(whole_number(0, std::numeric_limits<std::int64_t>::max()));
}

void add_resource_options(CLI::App& command, Resources& resources) {
  const auto sets = names(cpu::InstructionSet{});
  command.add_option("--backend", resources.backend, "auto (a GPU if there is one), cpu or cuda")
      ->type_name("NAME")
      ->transform(CLI::IsMember({"auto", "cpu", "cuda"}, CLI::ignore_case).description(""));
  add_threads_option(command, resources.threads);
  command.add_option("--memory", resources.memory, "Budget for buffers (default: 512MiB)")
      ->type_name("SIZE")
      ->transform(byte_count());
  command
      .add_option("--instruction-set", resources.instruction_set,
                  "The widest to use: baseline, avx2 or avx512")
      ->type_name("NAME")
      ->transform(
          CLI::IsMember(std::vector<std::string>(sets.begin(), sets.end()), CLI::ignore_case)
              .description(""));
}

// Those that `run` and `reproduce` share.
void add_fitting_options(CLI::App& run, RunArguments& arguments, const char* out_help) {
  run.add_option("--out", arguments.out, out_help)->type_name("DIR");
  run.add_flag("--overwrite", arguments.overwrite, "Replace results that the folder already holds");
  run.add_option("--replications", arguments.overrides.replications,
                 "In place of the study's number")
      ->type_name("R")
      ->transform(whole_number(1, replications_max));
  add_seed_option(run, arguments.overrides.seed, "In place of the study's seed");
  add_resource_options(run, arguments.resources);
}

Shard read_shard_option(const std::string& text) {
  Shard shard;
  const char* const end = text.data() + text.size();
  const auto [slash, error] = std::from_chars(text.data(), end, shard.index);
  if (error == std::errc{} && slash != end && *slash == '/') {
    const auto [last, second_error] = std::from_chars(slash + 1, end, shard.count);
    if (second_error == std::errc{} && last == end && shard.index < shard.count) return shard;
  }
  throw BadInput("--shard: must be I/N, with I from 0 to N - 1, not {}", text);
}

void add_run_options(CLI::App& run, RunArguments& arguments) {
  run.add_option("study", arguments.study, "The study, in TOML")->type_name("FILE")->required();
  add_fitting_options(run, arguments, "Folder for the results (default: runs/STUDY)");
  run.add_option_function<std::string>(
         "--shard", [&](const std::string& text) { arguments.shard = read_shard_option(text); },
         "Run only part I of N of the replications, from 0")
      ->type_name("I/N");
  run.add_option("--only", arguments.only, "Replay one replication of each cell; writes no folder")
      ->type_name("R")
      ->transform(whole_number(0, replications_max - 1));
  run.add_flag("--quiet", arguments.quiet, "Print no summary");
  run.add_flag("--dry-run", arguments.dry_run, "List the cells and the memory needed, and stop");
}

void add_fit_options(CLI::App& fit, FitArguments& arguments) {
  FitRequest& request = arguments.request;
  const auto add = [&](const char* name, auto& variable, const char* type, const char* help) {
    return fit.add_option(name, variable, help)->type_name(type);
  };
  add("data", request.data, "FILE", "The data, in CSV")->required();
  add("--model", request.model, "NAME|FILE.hpp", "A built-in model, or your own")->required();
  add_list(fit, "--outcome", request.outcomes, "COLUMN,...",
           "Default: the model's own names, or the one column left");
  add_list(fit, "--covariates", request.covariates, "COLUMN,...",
           "In the model's order (default: its own names)");
  fit.add_flag("--drop-missing", request.drop_missing,
               "Leave out rows that lack a number in a column in use");
  add_list(fit, "--start", request.start, "NAME=VALUE,...", "Default: from the data");
  add_list(fit, "--fix", request.fix, "NAME=VALUE,...", "Parameters to hold");
  add("--lambda", request.lambda, "L", "Generated points for each real one (default: 10)");
  add_seed_option(fit, request.seed, "Of the latents and the bootstrap (default: 1)");
  CLI::Option* const latents =
      add("--latents", request.latents, "FILE", "Your own draws, in CSV: a column for each latent");
  add("--second-latents", request.second_latents, "FILE",
      "Those of the two-sample scheme's second sample")
      ->needs(latents);
  CLI::Option* const bootstrap =
      add("--bootstrap", request.bootstrap, "B", "Errors and intervals from B resamples")
          ->transform(whole_number(2, 1'000'000));
  CLI::Option* const cluster = add("--cluster", request.cluster, "COLUMN",
                                   "Rows with the same value there are not independent");
  add("--block", request.block, "LENGTH", "Resample runs of this many rows")
      ->transform(whole_number(1, n_max))
      ->needs(bootstrap)
      ->excludes(cluster);
  fit.add_flag("--json", arguments.json, "Print JSON in place of the table");
  add("--report", arguments.report, "FILE.html",
      "Write a page of the data against fitted simulations");
  add("--features", request.features, "NAME|FILE.hpp",
      "Default: the model's own, or soft-steps. mlp is a network");
  add("--layers", request.layers, "WIDTH,...", "Of mlp (default: 16,16)")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->transform(whole_number(1, Layers::width_max));
  add("--method", request.method, "NAME",
      "age (the default), fgan, local-gan, mle, one-step or nce");
  add("--divergence", request.divergence, "NAME", "js (the default), kl, reverse-kl or hellinger");
  add("--scheme", request.scheme, "NAME", "one-sample (the default) or two-sample");
  add("--solver", request.solver, "NAME",
      "newton, descent or adam (default: newton, or adam for mlp)");
  add("--steps", request.steps, "T", "Of descent and adam")->transform(whole_number(1, steps_max));
  add("--rate", request.rate, "R", "Of those steps");
  add("--updates", request.updates, "U", "Of adam's discriminator, before each step")
      ->transform(whole_number(1, updates_max));
  add("--discriminator-rate", request.discriminator_rate, "R", "Of those updates");
  add_list(fit, "--pilot", request.pilot, "NAME=VALUE,...",
           "Of local-gan and one-step (default: age)");
  add("--loss", request.loss, "NAME", "Of nce: logistic (the default), or a divergence");
  add("--noise", request.noise, "NAME", "Of nce: normal (the default), laplace or logistic");
  add_list(fit, "--noise-parameters", request.noise_parameters, "NAME=VALUE,...",
           "Default: the data's mean and spread");
  add("--precision", request.precision, "NAME", "double (the default) or single");
  add_resource_options(fit, request.resources);
}

void add_simulate_options(CLI::App& simulate, SimulateArguments& arguments) {
  simulate.add_option("--model", arguments.model, "A built-in model, or your own")
      ->type_name("NAME|FILE.hpp")
      ->required();
  add_list(simulate, "--parameters", arguments.parameters, "NAME=VALUE,...", "A value for each");
  simulate.add_option("--n", arguments.n, "Rows (default: as many as the covariates have)")
      ->type_name("N")
      ->transform(whole_number(1, data_rows_max));
  add_seed_option(simulate, arguments.seed, "Default: 1");
  simulate
      .add_option("--covariates", arguments.covariates,
                  "In CSV. Its rows are used in order, and again if n is larger")
      ->type_name("FILE");
  add_list(simulate, "--columns", arguments.columns, "COLUMN,...",
           "The covariates in that file (default: the model's own names)");
}

void add_reproduce_options(CLI::App& reproduce, ReproduceArguments& arguments) {
  reproduce.add_option("tables", arguments.tables, "From 4 to 11 and 14 to 21 (default: all)")
      ->type_name("NUMBER")
      ->delimiter(',');
  add_fitting_options(reproduce, arguments.run,
                      "Folder for the results (default: runs/reproduction)");
  CLI::Option* const full =
      reproduce.add_flag("--full", arguments.full, "Run every cell, however costly");
  reproduce
      .add_option("--lambda-max", arguments.lambda_max,
                  "Leave out cells with a larger lambda (default: 1000)")
      ->type_name("L")
      ->transform(whole_number(lambda_max_least, m_max))
      ->excludes(full);
}

}  // namespace

int execute(const Invocation& invocation) {
  CLI::App app("Adversarial estimation: fit a simulator to data, or study how well that works",
               "advest");
  app.set_version_flag("--version", "advest " ADVEST_VERSION);
  app.require_subcommand(0, 1);

  FitArguments fitting;
  CLI::App* const fit = app.add_subcommand("fit", "Fit a model to your data");
  add_fit_options(*fit, fitting);

  SimulateArguments simulation;
  CLI::App* const simulate = app.add_subcommand("simulate", "Print a sample from a model, as CSV");
  add_simulate_options(*simulate, simulation);

  RunArguments arguments;
  arguments.study_text = invocation.study_text;
  arguments.joins_mpi = invocation.joins_mpi;
  CLI::App* const run = app.add_subcommand("run", "Run a study, or go on with one that stopped");
  add_run_options(*run, arguments);

  std::vector<std::string> shards;
  CLI::App* const merge = app.add_subcommand("merge", "Join a study's shards");
  merge->add_option("folders", shards, "Written by run --shard")->type_name("DIR")->required();
  merge->add_option("--out", arguments.out, "Folder for the results")->type_name("DIR")->required();
  merge->add_flag("--overwrite", arguments.overwrite,
                  "Replace results that the folder already holds");

  CLI::App* const theory = app.add_subcommand("theory", "Print targets and limiting variances");
  theory->add_option("study", arguments.study, "The study, in TOML")->type_name("FILE")->required();
  add_threads_option(*theory, arguments.resources.threads);

  ReproduceArguments reproduction;
  CLI::App* const reproduce =
      app.add_subcommand("reproduce", "Run the paper's tables, and compare");
  add_reproduce_options(*reproduce, reproduction);

  std::string folder;
  std::vector<std::string> baseline;
  CLI::App* const report =
      app.add_subcommand("report", "Write a folder's results as HTML and LaTeX");
  report->add_option("folder", folder, "Written by run or reproduce")->type_name("DIR")->required();
  add_list(*report, "--baseline", baseline, "KEY=VALUE",
           "Add paired ratios of mean squared error to these cells");

  const CLI::App* const list = app.add_subcommand("models", "List the models and features");
  app.footer(examples);
  try {
    app.parse(std::vector(invocation.words.rbegin(), invocation.words.rend()));
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    console().results(text.str());
    return 0;
  } catch (const CLI::ParseError& error) {
    throw BadInput("{}", error.what());
  }

  if (fit->parsed()) return fit_command(fitting, invocation.data) ? 0 : exit_failure;
  if (simulate->parsed()) {
    simulate_command(simulation, invocation.data);
  } else if (run->parsed()) {
    arguments.threads_given = run->count("--threads") > 0;
    run_command(arguments);
  } else if (merge->parsed()) {
    merge_command(shards, arguments.out, arguments.overwrite);
  } else if (theory->parsed()) {
    theory_command(arguments);
  } else if (reproduce->parsed()) {
    reproduce_command(reproduction);
  } else if (report->parsed()) {
    report_command(folder, baseline);
  } else if (list->parsed()) {
    console().results(models_view());
  } else {
    console().messages(app.help());
    return exit_bad_input;
  }
  return 0;
}

int run_as_program(std::vector<std::string> words) {
  // A file-size limit then fails the write, as a full disk does, instead of killing us.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  try {
    return execute({.words = std::move(words), .joins_mpi = true});
  } catch (const std::exception& error) {
    tell("advest: {}\n", error.what());
    return dynamic_cast<const BadInput*>(&error) != nullptr ? exit_bad_input : exit_failure;
  }
}

}  // namespace advest
