// The `advest` command. It turns flags into a request, calls the library, and prints the result.
#include <fmt/ranges.h>
#include <malloc.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <advest/advest.hpp>
#include <csignal>
#include <cstdio>
#include <new>
#include <sstream>
#include <system_error>

#include "host/base/bad_input.hpp"
#include "host/base/csv.hpp"
#include "host/base/text_table.hpp"
#include "host/cli/serve.hpp"
#include "host/report/fit_figures.hpp"
#include "host/report/report.hpp"
#include "host/request/options.hpp"
#include "host/run/ranks.hpp"
#include "host/study/axes.hpp"
#include "host/study/stored_run.hpp"
#include "host/study/study_run.hpp"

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
  advest run study.toml --only 17                     replay replication 17
  advest merge runs/study-shard-* --out runs/study    join the runs of --shard I/N
  advest theory study.toml                            each cell's target and limiting variance
  advest report runs/gaussian2 --baseline method=age  a page of tables and figures
  advest reproduce 9 10                               two of the paper's tables, beside ours
  advest models                                       list the models and features

A study file:
  replications = 100
  n = [100, 1000]
  [truth]
  model = "normal"
  parameters = { mean = 1, sd = 1 }
  [estimator]
  model = "normal"
  method = ["adapted", "mle"]

Exit status: 0 for success, 2 for bad input, 1 for any other failure.)";

bool write_to(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

void print(std::string_view text) {
  if (write_to(stdout, text)) return;
  throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

void print_study(const StudyResult& result) {
  print(result.text);
  if (!result.account.empty()) tell("\n{}\n", result.account);
}

std::string models_view() {
  page::Table model_table{"", {{"model"}, {"parameters"}, {"generates"}, {"density"}}};
  for (const ModelInfo& model : models()) {
    TextList parameters;
    for (const Parameter& parameter : model.parameters) {
      std::string& text = parameters.emplace_back(parameter.name);
      if (parameter.lower > -infinity) text += fmt::format(" > {}", parameter.lower);
      if (parameter.upper < infinity) text += fmt::format(" < {}", parameter.upper);
    }
    if (parameters.size() > 4) parameters = {parameters.front() + " ... " + parameters.back()};
    model_table.rows.push_back({{std::string(model.name)},
                                {fmt::to_string(fmt::join(parameters, ", "))},
                                {std::string(model.formula)},
                                {std::string(name(model.density))}});
  }
  constexpr Names<names(Features{}).size()> terms{"1, x",
                                                  "1, x, x^2, then cross products",
                                                  "1, |x|, x^2",
                                                  "1, and smooth steps at quantiles (the default)",
                                                  "a small network on x, trained by adam",
                                                  "those in the model's header, if it has any"};
  page::Table feature_table{"", {{"features"}, {"terms"}}};
  for (std::size_t i = 0; i < terms.size(); ++i)
    feature_table.rows.push_back({{std::string(names(Features{})[i])}, {std::string(terms[i])}});
  return terminal_text(model_table) + '\n' + terminal_text(feature_table) +
         "\nEither may also be a header of your own: --model my_model.hpp\n"
         "A model may also be one that Python has saved: --model my_model.json\n";
}

std::string spell_flag(std::string_view name, std::string_view value) {
  std::string flag = fmt::format("--{}", name);
  std::ranges::replace(flag, '_', '-');
  return value.empty() || value == "true" ? flag : fmt::format("{} {}", flag, value);
}

// How the help shows a value of this type.
const char* placeholder(FieldType type) {
  // In the order of FieldType.
  constexpr std::array placeholders{"",
                                    "N",
                                    "X",
                                    "SIZE",
                                    "NAME",
                                    "NAME|FILE.hpp",
                                    "NAME|FILE.hpp|FILE.json",
                                    "TEXT",
                                    "FILE.csv",
                                    "A,B,...",
                                    "NAME=VALUE,...",
                                    "WIDTH,...",
                                    "I/N"};
  return placeholders.at(static_cast<std::size_t>(type));
}

// The keys of a study's file, section by section, laid out as the flags are.
std::string study_keys(const std::vector<Option>& options) {
  std::string text = "Keys of the study:";
  for (const unsigned section : {in::top, in::truth, in::estimator}) {
    for (const Option& option : options) {
      if ((option.places & section) != 0)
        text += fmt::format("\n  {:30}  {}", key_of(option), option.description());
    }
  }
  return text;
}

// Adds a command, with a flag for each option that it has in the table.
CLI::App* add_command(CLI::App& app, const char* name, const char* help, unsigned place,
                      const std::vector<Option>& options) {
  CLI::App* const command = app.add_subcommand(name, help);
  for (const Option& option : options) {
    if ((option.places & place) == 0) continue;
    const std::string flag = spell_flag(option.name, "");
    const FieldType type = option.field.type;
    if (type == FieldType::flag) {
      command->add_flag_callback(flag, [&option] { option.set(true); }, option.description());
      continue;
    }
    CLI::Option* const added = command->add_option_function<std::string>(
        flag, [&option](const std::string& text) { option.set(text); }, option.description());
    added->type_name(placeholder(type));
    // A list may also be given by repeating its flag.
    if (type == FieldType::list || type == FieldType::named_values || type == FieldType::widths)
      added->join(',');
  }
  return command;
}

// Faulting pages in takes up to a third of a small fit's time, so later stages reuse those that
// earlier ones freed. Huge pages would be slower, since a virtual machine must first fetch each.
void keep_freed_pages(std::size_t budget) {
  constexpr int kept = 32 << 20;
  if (budget / 16 < kept) return;
  mallopt(M_MMAP_THRESHOLD, kept / 2);
  mallopt(M_TRIM_THRESHOLD, kept);
}

// Returns the exit status, unless it throws.
int execute(int count, const char* const* words) {
  CLI::App app("Fit a simulator to data without a likelihood, or study how well that works",
               "advest");
  app.set_version_flag("--version", "advest " ADVEST_VERSION);
  app.require_subcommand(0, 1);
  UserRequest request{.run = {.returns_replications = false}};
  const std::vector<Option> options = options_of(request);
  const auto add = [&](const char* name, unsigned place, const char* help) {
    return add_command(app, name, help, place, options);
  };
  auto* const fitting = add("fit", in::fit, "Fit a model to your data");
  auto* const simulating = add("simulate", in::simulate, "Print a sample from a model, as CSV");
  auto* const running = add("run", in::run, "Run a study, or go on with one that stopped");
  auto* const merging = add("merge", in::merge, "Join a study's shards");
  auto* const exporting = add("rows", 0, "Print the fits that a run has made, as CSV");
  auto* const limits = add("theory", in::theory, "Print targets and limiting variances");
  auto* const reproducing = add("reproduce", in::reproduce, "Run the paper's tables, and compare");
  auto* const reporting = add("report", in::report, "Write a folder's results as HTML and LaTeX");
  const auto* const listing = add("models", 0, "List the models and features");
  auto* const serving = add("serve", 0, "Answer requests in JSON from R or another language");
  app.footer(examples);
  running->footer(study_keys(options));

  std::string path;
  std::vector<std::string> items;
  fitting->add_option("data", path, "The data, in CSV")->type_name("FILE")->required();
  for (CLI::App* const command : {running, limits})
    command->add_option("study", path, "The study, in TOML")->type_name("FILE")->required();
  merging->add_option("folders", items, "Written by run --shard")->type_name("DIR")->required();
  exporting->add_option("folder", path, "Written by run, finished or not")
      ->type_name("DIR")
      ->required();
  reproducing->add_option("tables", items, "From 4 to 11 and 14 to 21 (default: all)")
      ->type_name("NUMBER")
      ->delimiter(',');
  reporting->add_option("folder", path, "Written by run or reproduce")
      ->type_name("DIR")
      ->required();
  serving->add_option("folder", path, "Where arrays are exchanged")->type_name("DIR")->required();
  try {
    app.parse(count, words);
  } catch (const CLI::Success& asked) {  // For help, or for the version.
    std::ostringstream text;
    app.exit(asked, text);
    print(text.str());
    return 0;
  } catch (const CLI::ParseError& error) {
    throw BadInput("{}", error.what());
  }

  Context chosen = context();
  chosen.resources = request.resources;
  if (request.quiet) chosen.shows_progress = false;
  const ContextScope scope(chosen);
  if (fitting->parsed()) {
    keep_freed_pages(request.resources.memory);
    request.data.source = path;
    check_fit_report_path(request.report);
    if (request.figures && !request.json) {
      throw BadOption("figures", fmt::format("needs {}; to see them, use {}", spelled("json"),
                                             spelled("report", "FILE.html")));
    }
    const FitResult result =
        fit(request.model, request.data, request.estimator, request.inference, chosen);
    print(request.json ? page::json_with(result, request.moments, request.figures) : result.text());
    if (request.moments && !request.json && check::has_every_estimate(result))
      print('\n' + terminal_text(page::moment_table(check::copies_of_all_rows(result))));
    write_fit_report(request.report, result);
    return result.converged() ? 0 : exit_failure;
  }
  if (simulating->parsed()) {
    const Table sample =
        simulate(request.truth, request.truth_parameters, request.simulation, chosen);
    print(csv_header(sample));
    write_csv_rows(sample, print, "nan");
  } else if (running->parsed()) {
    // Under a launcher whose processes cannot be joined, each may still run a shard of its own.
    request.run.joins_mpi = request.run.shard.count == 1 || Ranks::can_join();
    print_study(run({path}, request.run, chosen));
  } else if (merging->parsed()) {
    print_study(merge_shards(items, request.run));
  } else if (exporting->parsed()) {
    write_stored_rows(path, print);
  } else if (limits->parsed()) {
    print(csv_text(theory({path}, chosen)));
  } else if (reproducing->parsed()) {
    reproduce(items, request, print);
  } else if (reporting->parsed()) {
    write_folder_report(path, request.baseline);
  } else if (serving->parsed()) {
    serve(path);
  } else if (listing->parsed()) {
    print(models_view());
  } else {
    tell("{}", app.help());
    return exit_bad_input;
  }
  return 0;
}

}  // namespace
}  // namespace advest

// The wheel links this file into Python's extension module, and its command calls this by name.
extern "C" [[gnu::visibility("default")]] int advest_main(int count, const char* const* words) {
  using namespace advest;
  // A limit on file size then fails the write, as a full disk does, instead of killing us.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  // A terminal that has gone must not end a run, so a message that cannot be written is dropped.
  const ContextScope scope({.messages = [](std::string_view text) { write_to(stderr, text); },
                            .shows_progress = isatty(STDERR_FILENO) != 0,
                            .spell_option = spell_flag});
  try {
    return execute(count, words);
  } catch (const std::bad_alloc&) {
    tell("advest: out of memory; lower --memory or --threads, or raise the limit (ulimit -v)\n");
    return exit_failure;
  } catch (const std::exception& error) {
    tell("advest: {}\n", error.what());
    return dynamic_cast<const BadInput*>(&error) != nullptr ? exit_bad_input : exit_failure;
  }
}

int main(int count, char** words) { return advest_main(count, words); }
