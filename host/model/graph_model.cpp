#include "host/model/graph_model.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <system_error>

#include "host/base/bad_input.hpp"
#include "host/base/file.hpp"
#include "host/model/traced_model.hpp"
#include "kernels/cpu/kernels.hpp"

namespace advest {

const ModelInfo& load_graph(std::string_view json, const std::string& source) {
  static std::mutex mutex;
  // By name and digest. It is never destroyed, since a thread may be fitting as the process ends.
  static auto& loaded = *new std::map<std::pair<std::string, std::string>, traced::TracedModel>;

  traced::GraphFile file = traced::read_graph(json, source);
  const std::pair key{file.declaration.name, file.declaration.digest};
  const std::scoped_lock lock(mutex);
  return loaded.try_emplace(key, std::move(file), source).first->second.info();
}

const ModelInfo& load_graph_file(const std::filesystem::path& file) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(file, error))
    throw BadInput("cannot read {}: {}", file.string(),
                   error ? error.message() : "it is not a file");
  try {
    // One byte more than the limit is enough to refuse it.
    return load_graph(file_start(file, traced::GraphFile::bytes_max + 1), file.string());
  } catch (const std::system_error& failure) {
    throw BadInput("cannot read {}: {}", file.string(), failure.code().message());
  }
}

std::size_t graph_input_count(const ModelInfo& model) {
  return model.latents.size() + (model.series ? model.series->state.size() : 0) + model.covariates;
}

std::vector<double> evaluate_graph(const ModelInfo& model, std::span<const double> theta,
                                   std::span<const double> inputs, bool with_slopes) {
  if (theta.size() != model.parameters.size() || model.route != Route::traced)
    throw BadInput("only a graph can be evaluated, with a value for each of its parameters");
  const std::size_t given = graph_input_count(model);
  const std::size_t rows = inputs.size() / given;
  const std::size_t values = model.outcomes + (model.series ? model.series->state.size() : 0);
  const std::size_t outputs = values * (with_slopes ? 1 + theta.size() : 1);
  std::vector<double> results(outputs * rows, not_a_number);
  std::vector<double> tile((given + outputs) * tile_size);
  const auto from = [&](std::size_t column) {
    return Columns<double>{tile.data() + column * tile_size, tile_size};
  };
  const auto kernels = cpu::Kernels<double>::of(model, cpu::best_instruction_set());
  for (std::size_t first = 0; first < rows; first += tile_size) {
    const std::size_t count = std::min<std::size_t>(tile_size, rows - first);
    for (std::size_t c = 0; c < given; ++c)
      std::copy_n(&inputs[c * rows + first], count, from(c).first);
    Block<double> block{static_cast<std::uint32_t>(count), from(0), from(given - model.covariates),
                        from(given)};
    if (with_slopes) block.slopes = from(given + values);
    if (!kernels.model.simulator(theta.data(), block)) continue;
    for (std::size_t c = 0; c < outputs; ++c)
      std::copy_n(from(given + c).first, count, &results[c * rows + first]);
  }
  return results;
}

}  // namespace advest
