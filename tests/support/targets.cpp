#include "tests/support/targets.hpp"

#include <algorithm>
#include <random>

#include "host/run/find_cublas.hpp"
#include "tests/support/models.hpp"

#ifndef ADVEST_WITHOUT_CUDA
#include "tests/support/device_buffer.hpp"
#endif

namespace advest {

doctest::String toString(Status status) {  // NOLINT(readability-identifier-naming)
  return std::string(name(status)).c_str();
}

}  // namespace advest

namespace advest::testing {
namespace {

void require(Error error) { REQUIRE_MESSAGE(!error, std::string(error.message)); }

template <class Real>
void fit_on_gpu([[maybe_unused]] Batch<Real> batch, [[maybe_unused]] Fits& fits) {
#ifndef ADVEST_WITHOUT_CUDA
  const DeviceStream stream;
  const DeviceBuffer<Real> x(batch.x, stream);
  const DeviceBuffer<Real> z(batch.z, stream);
  const DeviceBuffer<Real> z2(batch.z2, stream);
  const DeviceBuffer<double> pilots(batch.pilots, stream);
  const DeviceBuffer<Real> weights(batch.weights, stream);
  const DeviceBuffer<std::uint32_t> clusters(batch.clusters, stream);
  batch.weights = weights.span();
  batch.clusters = clusters.span();
  batch.pilots = pilots.span();
  batch.x = x.span();
  batch.z = z.span();
  batch.z2 = z2.span();
  const DeviceBuffer<std::byte> workspace(cuda::workspace_size(batch));
  const DeviceBuffer<Report> reports(fits.reports.size());
  const DeviceBuffer<double> estimates(fits.estimates.size());
  const DeviceBuffer<double> errors(fits.standard_errors.size());
  const DeviceBuffer<double> covariances(fits.covariances.size());
  const DeviceBuffer<double> discriminators(fits.discriminators.size());
  const DeviceBuffer<double> gradients(fits.gradients.size());
  const DeviceBuffer<Misfit> misfits(fits.misfits.size());
  const DeviceBuffer<double> intervals(fits.intervals.size());
  const DeviceBuffer<Findings> findings(fits.findings.size());
  require(cuda::fit(batch,
                    {reports.span(),
                     estimates.span(),
                     errors.span(),
                     covariances.span(),
                     discriminators.span(),
                     gradients.span(),
                     {},
                     {},
                     misfits.span(),
                     {},
                     intervals.span(),
                     findings.span()},
                    workspace.span(), stream.handle()));
  reports.download(fits.reports, stream);
  estimates.download(fits.estimates, stream);
  errors.download(fits.standard_errors, stream);
  covariances.download(fits.covariances, stream);
  discriminators.download(fits.discriminators, stream);
  gradients.download(fits.gradients, stream);
  misfits.download(fits.misfits, stream);
  intervals.download(fits.intervals, stream);
  findings.download(fits.findings, stream);
#endif
}

template <class Real>
void draw_on_gpu([[maybe_unused]] Draw<Real> draw) {
#ifndef ADVEST_WITHOUT_CUDA
  const DeviceStream stream;
  const std::span<Real> on_host = draw.x;
  const DeviceBuffer<Real> x(on_host, stream);
  draw.x = x.span();
  require(cuda::draw(draw, stream.handle()));
  x.download(on_host, stream);
#endif
}

}  // namespace

bool has_gpu() {
  cuda::Device device;
#ifndef ADVEST_WITHOUT_CUDA
  add_pair_cuda_kernels(pair_model());
#endif
  if (cuda::find_device(device)) return false;
  find_cublas();  // Without it, only the tests of the wide path fail.
  return true;
}

std::vector<Target> cpu_targets() {
  std::vector<Target> all;
  for (int i = 0; i <= static_cast<int>(cpu::best_instruction_set()); ++i) {
    all.push_back({.instruction_set = static_cast<cpu::InstructionSet>(i)});
  }
  return all;
}

std::vector<Target> targets() {
  std::vector<Target> all = cpu_targets();
  all.push_back({.instruction_set = cpu::best_instruction_set(), .path = Path::wide});
  if (has_gpu()) all.push_back(gpu);
  return all;
}

std::vector<Target> wide_targets() {
  std::vector<Target> all = cpu_targets();
  if (has_gpu()) all.push_back(gpu);
  for (Target& target : all) target.path = Path::wide;
  return all;
}

std::vector<Options> every_estimator() {
  using enum Divergence;
  std::vector<Options> all;
  for (const Scheme scheme : {Scheme::one_sample, Scheme::two_sample}) {
    for (const Method method : {Method::age, Method::fgan}) {
      for (const Divergence divergence : {kl, reverse_kl, js, hellinger}) {
        all.push_back({.method = method, .divergence = divergence, .scheme = scheme});
      }
    }
  }
  return all;
}

std::string label(const Options& options) {
  return std::string(name(options.scheme)) + "," + std::string(name(options.method)) + "," +
         std::string(name(options.divergence));
}

template <class Real>
Fits fit(Target target, Batch<Real> batch) {
  REQUIRE(batch.problem.model != nullptr);
  if (batch.path == Path::automatic) batch.path = target.path;
  Fits fits(batch);
  if (target.on_gpu) {
    fit_on_gpu(batch, fits);
  } else {
    cpu::Backend backend(1, target.instruction_set);
    // It is full of NaNs, which show any value that is read before it is written.
    std::vector workspace(backend.workspace_size(batch).useful, std::byte{0xFF});
    require(backend.fit(batch, fits.results(), workspace));
  }
  return fits;
}

template <class Real>
std::vector<Real> draw(Target target, const ModelInfo& model, const std::vector<double>& parameters,
                       std::uint32_t n, std::uint32_t count, std::vector<Real> x) {
  x.resize(model.columns() * n * count);
  const Draw<Real> request{
      .model = &model, .parameters = parameters, .count = count, .n = n, .x = x};
  if (target.on_gpu) {
    draw_on_gpu(request);
  } else {
    require(cpu::Backend(1, target.instruction_set).draw(request));
  }
  return x;
}

std::vector<double> normal_sample(std::size_t size, unsigned seed, double mean, double sd) {
  std::mt19937 generator(seed);
  std::normal_distribution<double> normal(mean, sd);
  std::vector<double> sample(size);
  std::ranges::generate(sample, [&] { return normal(generator); });
  return sample;
}

std::vector<double> sample_of_pair(std::uint32_t n) {
  return draw<double>(portable_cpu, pair_model(), {0.5, 1.5}, n, 1,
                      normal_sample(std::size_t{3} * n, 1, 1));
}

template Fits fit(Target, Batch<float>);
template Fits fit(Target, Batch<double>);
template std::vector<float> draw(Target, const ModelInfo&, const std::vector<double>&,
                                 std::uint32_t, std::uint32_t, std::vector<float>);
template std::vector<double> draw(Target, const ModelInfo&, const std::vector<double>&,
                                  std::uint32_t, std::uint32_t, std::vector<double>);

}  // namespace advest::testing
