// Any bytes are a saved model or a BadInput, and a model's programs stay within their rows.
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "engine/model/interpreter.hpp"
#include "host/base/bad_input.hpp"
#include "host/model/traced_model.hpp"

namespace advest {
namespace {

// One point, in buffers of exactly the right size. It returns the outcomes.
std::vector<double> run_point(const traced::TracedModel& traced, int order, bool weighted) {
  const ModelInfo& model = traced.info();
  const std::size_t state = model.series.value_or(Series{}).state.size();
  const std::size_t d = model.outcomes + state;
  const std::size_t p = model.parameters.size();
  const traced::Program& program = traced.bytecode().program_for(order, weighted);
  const auto column = [](std::vector<double>& values) { return Columns<double>{values.data(), 1}; };
  std::vector<double> latents(model.latents.size() + state, 0.3);
  std::vector<double> covariates(model.covariates, 2);
  std::vector<double> outcomes(weighted ? 0 : d);
  std::vector<double> slopes(order > 0 && !weighted ? d * p : 0);
  std::vector<double> curvature(order > 1 ? (weighted ? 1 : d) * triangle(p) : 0);
  std::vector<double> weights(weighted ? d : 0, 1);
  std::vector<double> scalars(program.scalar_count());
  std::vector<double> rows(program.row_count);

  find_scalars(program, std::vector(p, 0.7).data(), scalars.data());
  const Block<double> block{1,
                            column(latents),
                            column(covariates),
                            column(outcomes),
                            column(slopes),
                            column(curvature),
                            column(weights)};
  traced::Interpreter<Scalar<double>>(block, 0, 1, scalars.data(), column(rows)).run(program);
  return outcomes;
}

void read_model(std::string_view text) try {
  const traced::TracedModel model(traced::read_graph(text, "m.json"), "m.json");
  const std::vector<double> plain = run_point(model, 0, false);
  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  for (int order = 1; order <= model.bytecode().order_max; ++order) {
    if (!std::ranges::equal(run_point(model, order, false), plain, same)) std::abort();
    if (order == 2) run_point(model, order, true);
  }
} catch (const BadInput&) {
  return;
}

}  // namespace
}  // namespace advest

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  advest::read_model({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
