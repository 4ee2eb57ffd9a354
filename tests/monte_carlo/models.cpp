#include "models.hpp"

#include <map>

#include "kernels/cpu/model_loops.hpp"
#include "kernels/describe.hpp"
#include "series.hpp"
#include "simulators.hpp"

namespace advest::monte_carlo {
namespace {

template <class M>
ModelInfo compiled() {
  constexpr auto simulate = [](const void*, const double* theta, const Block<double>& block) {
    (block.order() == 0 ? cpu::simulate_to_order<M, 0, double>
                        : cpu::simulate_to_order<M, 1, double>)(theta, block);
    return true;
  };
  static constexpr cpu::ModelKernels<double> kernels{{nullptr, simulate}, nullptr, nullptr};
  const ModelInfo info = describe<M>();
  info.entries->in_double.on_cpu.fill(&kernels);
  return info;
}

template <class M>
ModelInfo stepped() {
  const ModelInfo info = describe_series<M>();
  info.entries->in_double.on_cpu.fill(&cpu::step_kernels<M>);
  return info;
}

}  // namespace

const ModelInfo& model_named(std::string_view name) {
  using namespace simulators;
  static const std::map<std::string_view, ModelInfo> all{
      {"regression", compiled<Regression>()},
      {"line", compiled<Line>()},
      {"power law", compiled<PowerLaw>()},
      {"weibull", compiled<Weibull>()},
      {"normal", compiled<Gaussian>()},
      {"log-normal", compiled<LogNormal>()},
      {"g-and-k", compiled<GAndK>()},
      {"panel", compiled<Panel>()},
      {"income", compiled<Income>()},
      {"price", compiled<Price>()},
      {"mixture", compiled<Mixture<false>>()},
      {"smoothed mixture", compiled<Mixture<true>>()},
      {"probit", compiled<Probit<false>>()},
      {"smoothed probit", compiled<Probit<true>>()},
      {"choice", compiled<Choice>()},
      {"counts", compiled<Counts>()},
      {"tobit", compiled<Tobit>()},
      {"heckman", compiled<Heckman>()},
      {"roy", compiled<Roy<false>>()},
      {"smoothed roy", compiled<Roy<true>>()},
      {"ma2", stepped<MovingAverage>()},
      {"ar1", stepped<Autoregression>()},
      {"dynamic line", stepped<DynamicLine>()},
      {"garch", stepped<Garch>()},
      {"volatility", stepped<Volatility>()},
      {"loose garch", stepped<LooseGarch>()},
      {"ricker", stepped<Ricker>()},
      {"var", stepped<VectorAutoregression>()}};
  return all.at(name);
}

}  // namespace advest::monte_carlo
