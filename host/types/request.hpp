// What a caller can ask for. Each option is explained in the table in host/request/options.cpp, and
// in the docs under the same name. Its default is the value that it has here.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "../../kernels/batch.hpp"
#include "table.hpp"

namespace advest {

// Values for parameters, such as {{"mean", 0}, {"sd", 1}}.
using NamedValues = std::vector<std::pair<std::string, double>>;

// A built-in model's name, the path of a header or a saved model, or a model from compile_model.
struct ModelSource {
  std::string name;
  const ModelInfo* compiled = nullptr;

  ModelSource(std::string name_or_path = "") : name(std::move(name_or_path)) {}
  ModelSource(const char* name_or_path) : name(name_or_path) {}
  ModelSource(const ModelInfo& model) : compiled(&model) {}
};

// A CSV file's path, or a table that outlives the call.
struct DataSource {
  std::string file;
  const Table* table = nullptr;

  DataSource(std::string path = "") : file(std::move(path)) {}
  DataSource(const char* path) : file(path) {}
  DataSource(const Table& in_memory) : file("the data"), table(&in_memory) {}

  [[nodiscard]] bool empty() const { return file.empty(); }
};

enum class FieldSeparator : std::uint8_t { automatic, comma, semicolon, tab, bar, space };

constexpr Names<6> names(FieldSeparator) {
  return {"auto", "comma", "semicolon", "tab", "bar", "space"};
}

enum class DecimalMark : std::uint8_t { automatic, point, comma };

constexpr Names<3> names(DecimalMark) { return {"auto", "point", "comma"}; }

// How the data is written. These settle what a file itself leaves in doubt.
struct DataFormat {
  std::optional<std::uint32_t> header_line{};  // From 1, or 0 if there is no header.
  FieldSeparator separator = FieldSeparator::automatic;
  DecimalMark decimal = DecimalMark::automatic;
  std::vector<std::string> missing{};  // Further spellings of a missing value.
  bool keep_totals = false;
};

struct Data {
  DataSource source{};
  std::vector<std::string> outcome{};
  std::vector<std::string> covariates{};
  bool drop_missing = false;
  // Outcomes in which a missing value means "not observed". It is read as NaN, and its row is kept.
  std::vector<std::string> unobserved{};
  DataFormat format{};
  std::string weights{};      // A column of sampling weights.
  std::string frequencies{};  // A column that says how many rows each one stands for.
};

// The precision of per-sample terms. `automatic` is double in `fit`. In a study it is single,
// unless that would be too coarse for the truth.
enum class Precision : std::uint8_t { automatic, single, double_ };

constexpr Names<3> names(Precision) { return {"auto", "single", "double"}; }

// Of the paper's methods in a study, and of a network.
inline constexpr std::int64_t default_lambda = 10;

// An option that only the paper's methods have turns `Method::automatic` into AGE, whatever its
// value. Otherwise that is `adapted`.
struct Estimator {
  Method method = Method::automatic;
  std::string features{};  // A name or a header's path. By default the model's own, or soft steps.
  std::optional<Layers> layers{};
  std::optional<Divergence> divergence{};
  std::optional<Scheme> scheme{};
  std::optional<double> lambda{};  // By default, enough draws that the seed hardly matters.
  std::uint64_t seed = 1;

  NamedValues start{};
  NamedValues fix{};
  NamedValues pilot{};                // By default, the estimate of AGE.
  std::optional<Algorithm> solver{};  // By default, adam for a network and otherwise newton.
  std::optional<std::uint32_t> steps{};
  std::optional<double> rate{};
  std::optional<std::uint32_t> updates{};
  std::optional<double> discriminator_rate{};

  NceLoss loss = Options{}.loss;
  Latent noise = Noise{}.latent;
  NamedValues noise_parameters{};
  DataSource latents{};
  DataSource second_latents{};
  Precision precision = Precision::automatic;
  Path path = Path::automatic;
  std::optional<Draws> draws{};  // Stratified, except for the paper's methods in a study.
  Differentiation derivatives = Differentiation::automatic;
};

// How standard errors and intervals are found. By default they come from the sandwich formula.
struct Inference {
  std::uint32_t bootstrap = 0;  // The number of resamples.
  std::uint32_t block = 0;      // The length of the runs of rows that they are made of.
  std::string cluster{};        // The column whose labels mark rows that may be dependent.
};

struct SimulationOptions {
  std::optional<std::uint32_t> n{};
  std::uint64_t seed = 1;
  DataSource covariates{};
  std::vector<std::string> columns{};
};

// A study's file. If `text` is given, it is the TOML, and `file` only names it in messages.
struct Study {
  std::string file = "study";
  std::optional<std::string> text{};
  // Models in memory that its `model` and `truth` may name. They come before the built-in ones.
  std::vector<std::pair<std::string, const ModelInfo*>> models{};
  // Tables that its `truth.covariates` may name. They come before files.
  std::vector<std::pair<std::string, const Table*>> tables{};
  // Functions for the keys of its [derived] that have the value { function = "any version" }. Each
  // gets a fit's values by name. Several threads may call one at once, and it must not throw.
  std::vector<std::pair<std::string, std::function<double(const NamedValues&)>>> functions{};
};

// Part `index`, from 0, of `count` nearly equal parts of the replications.
struct Shard {
  std::uint32_t index = 0;
  std::uint32_t count = 1;
};

struct RunOptions {
  std::string out{};  // The folder for the results. By default it is runs/STUDY.
  bool overwrite = false;
  std::optional<std::uint32_t> replications{};  // These two take the place of the study's own.
  std::optional<std::uint64_t> seed{};
  Shard shard{};
  std::optional<std::uint32_t> only{};
  bool dry_run = false;
  // Turn this off for a study whose fits would not all fit in memory.
  bool returns_replications = true;
  // Whether to share the work among the ranks of mpirun. Only one call in a process may do so.
  bool joins_mpi = false;
  // Whether a merge may compile and run the study's headers, to compare shards of different builds.
  bool trust_headers = false;
};

}  // namespace advest
