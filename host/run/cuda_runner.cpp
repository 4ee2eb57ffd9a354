// Two channels take batches in turn, each on its own stream, so one batch is fitted while the last
// is copied out and consumed.
#include <cuda_runtime.h>

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "host/run/batch_buffers.hpp"
#include "host/run/runner.hpp"
#include "kernels/cuda/graph.hpp"
#include "kernels/cuda/runtime.hpp"

namespace advest {
namespace {

constexpr std::size_t channel_count = 2;

void require(cudaError_t result, const char* doing) {
  if (const Error error = cuda::check(result)) {
    throw std::runtime_error(std::string("CUDA failed while ") + doing + ": " + error.message);
  }
}

template <class T, auto release>
using Owned = std::unique_ptr<T, decltype([](T* resource) { release(resource); })>;

// The bytecode of a cell's model and of its truth, if they are traced.
struct GraphBuffers {
  std::span<std::byte> model;
  std::span<std::byte> truth;

  static GraphBuffers carve(Arena& arena, const Cell& cell) {
    const auto take = [&](const ModelInfo* of) {
      return arena.take<std::byte>(of == nullptr ? 0 : cuda::DeviceGraph::bytes(*of));
    };
    return {take(cell.problem.model), take(cell.truth)};
  }
};

template <class Real>
struct DeviceBuffers {
  BatchBuffers<Real> batch;
  GraphBuffers graphs;

  static DeviceBuffers carve(Arena& arena, const BatchShape& shape) {
    return {
        BatchBuffers<Real>::carve(arena, shape, shape.largest<Real>(cuda::workspace_size<Real>)),
        GraphBuffers::carve(arena, shape.cell)};
  }
};

// In pinned memory: a batch's results, its real samples if any columns come from data, and graphs.
template <class Real>
struct Staging {
  Results results;
  std::size_t result_bytes;  // From the arena's start.
  std::span<Real> given;
  std::span<Real> weights;
  GraphBuffers graphs;

  static Staging carve(Arena& arena, const BatchShape& shape) {
    const std::size_t count = shape.cell.given == nullptr ? 0 : shape.count;
    return {carve_results(arena, shape), arena.bytes_used(),
            arena.take<Real>(count * shape.sample_size()),
            arena.take<Real>(count * shape.weight_count()), GraphBuffers::carve(arena, shape.cell)};
  }
};

class Channel {
 public:
  Channel(std::size_t device_bytes, std::size_t pinned_bytes)
      : device_bytes_(device_bytes), pinned_bytes_(pinned_bytes) {
    void* memory = nullptr;
    require(cudaMalloc(&memory, device_bytes),
            "setting aside memory (try a smaller memory budget)");
    device_.reset(static_cast<std::byte*>(memory));
    require(cudaMallocHost(&memory, pinned_bytes), "setting aside pinned memory");
    pinned_.reset(static_cast<std::byte*>(memory));
    cudaStream_t stream = nullptr;
    require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    stream_.reset(stream);
  }
  // After an error elsewhere, this channel's work may still be using its buffers.
  ~Channel() { static_cast<void>(cudaStreamSynchronize(stream_.get())); }

  template <class Real>
  void enqueue(const BatchShape& on_host, std::size_t cell, std::uint32_t first) {
    Arena device({device_.get(), device_bytes_});
    const auto [buffers, graphs] = DeviceBuffers<Real>::carve(device, on_host);
    Arena pinned({pinned_.get(), pinned_bytes_});
    const auto [results, result_bytes, given, weights, staged] =
        Staging<Real>::carve(pinned, on_host);
    cell_ = on_host.cell;
    upload(cell_.problem.model, model_, staged.model, graphs.model);
    upload(cell_.truth, truth_, staged.truth, graphs.truth);
    const BatchShape shape{on_host.work, cell_, on_host.count};
    std::ranges::fill(given, Real(0));
    shape.fill_given(first, given, weights);
    send(given, buffers.x, "copying data");
    send(weights, buffers.weights, "copying weights");
    if (shape.cell.truth != nullptr)
      advest::require(cuda::draw(buffers.draw(shape, first), stream_.get()));
    buffers.fit(shape, first,
                [&](const auto&... call) { return cuda::fit(call..., stream_.get()); });

    // Both arenas carve the results first and alike, so they are one run of bytes on each side.
    auto* const begin = reinterpret_cast<std::byte*>(results.reports.data());
    const auto size = static_cast<std::size_t>(pinned_.get() + result_bytes - begin);
    require(cudaMemcpyAsync(begin, buffers.results.reports.data(), size, cudaMemcpyDeviceToHost,
                            stream_.get()),
            "copying results");
    pending_ = {cell, first, results};
  }

  void deliver(const Consumer& consume) {
    if (!pending_) return;
    require(cudaStreamSynchronize(stream_.get()), "fitting");
    const cuda::ProfiledRange range("advest results");
    for (const Report& report : pending_->results.reports) {
      if (report.status == Status::not_run) throw std::runtime_error("the GPU left a fit undone");
    }
    consume(*pending_);
    pending_.reset();
  }

 private:
  // Puts a copy that the kernels can read in the place of a traced model.
  void upload(const ModelInfo*& model, std::optional<cuda::DeviceGraph>& copy,
              std::span<std::byte> staged, std::span<std::byte> on_device) {
    if (staged.empty()) return;
    model = &copy.emplace(*model, staged, on_device).info();
    send(staged, on_device, "copying a model");
  }

  template <class T>
  void send(std::span<T> staged, std::span<T> on_device, const char* doing) {
    if (staged.empty()) return;
    require(cudaMemcpyAsync(on_device.data(), staged.data(), staged.size_bytes(),
                            cudaMemcpyHostToDevice, stream_.get()),
            doing);
  }

  std::size_t device_bytes_;
  std::size_t pinned_bytes_;
  Owned<std::byte, cudaFree> device_;
  Owned<std::byte, cudaFreeHost> pinned_;
  Owned<CUstream_st, cudaStreamDestroy> stream_;
  std::optional<FinishedBatch> pending_;
  Cell cell_;  // The latest batch's, with these two for any traced models.
  std::optional<cuda::DeviceGraph> model_;
  std::optional<cuda::DeviceGraph> truth_;
};

// A batch takes tens of milliseconds on a large card, and has enough fits to fill it several times.
std::uint32_t best_batch_size(const Work& work, const Cell& cell) {
  const bool spans_grid =
      !is_adaptive(cell.options.method) && std::max(cell.n, cell.m) >= cuda::shared_fit_size_min;
  return std::min(batch_size(work, cell, 1e9, spans_grid ? 1 : 2048), 1U << 16);
}

std::size_t channel_bytes(const BatchShape& shape) {
  return with_precision(shape.cell,
                        [&]<class Real>(Real) { return bytes_needed<DeviceBuffers<Real>>(shape); });
}

class CudaRunner final : public Runner {
 public:
  explicit CudaRunner(const cuda::Device& device) : device_(device) {}

  [[nodiscard]] Hardware hardware() const override {
    return {"cuda", device_.name.data(), "sm_" + std::to_string(device_.compute_capability), 0};
  }

  [[nodiscard]] MemoryNeed need(const Work& work, const Cell& cell) const override {
    return {channel_count * channel_bytes({work, cell, 1}),
            channel_count * channel_bytes({work, cell, best_batch_size(work, cell)})};
  }

  double run(const Work& work, std::size_t bytes, const Consumer& consume) override {
    const std::size_t bytes_each = bytes / channel_count;
    const auto batch_size_of = [&](const Cell& cell) {
      std::uint32_t size = best_batch_size(work, cell);
      while (size > 1 && channel_bytes({work, cell, size}) > bytes_each) size /= 2;
      return size;
    };
    std::size_t pinned_bytes = 0;
    for (const Cell& cell : work.cells) {
      const BatchShape largest{work, cell, batch_size_of(cell)};
      pinned_bytes = std::max(pinned_bytes, with_precision(cell, [&]<class Real>(Real) {
                                return bytes_needed<Staging<Real>>(largest);
                              }));
    }
    std::array<Channel, channel_count> channels{Channel(bytes_each, pinned_bytes),
                                                Channel(bytes_each, pinned_bytes)};

    const auto began = std::chrono::steady_clock::now();
    std::size_t turn = 0;
    for (const Part part : work.parts) {
      const Cell& cell = work.cells[part.cell];
      const cuda::ProfiledRange range("advest cell");
      const auto submit = [&](const BatchShape& shape, std::uint32_t first) {
        Channel& channel = channels[turn++ % channel_count];
        channel.deliver(consume);
        with_precision(cell,
                       [&]<class Real>(Real) { channel.enqueue<Real>(shape, part.cell, first); });
      };
      for_each_batch(work, part, batch_size_of(cell), submit);
    }
    for (std::size_t i = 0; i < channel_count; ++i)
      channels[turn++ % channel_count].deliver(consume);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  }

 private:
  cuda::Device device_;
};

}  // namespace

void choose_gpu(std::size_t index) {
  // find_device then reports any failure.
  int count = 0;
  if (index == 0 || cuda::check(cudaGetDeviceCount(&count)) || count == 0) return;
  static_cast<void>(cuda::check(cudaSetDevice(static_cast<int>(index) % count)));
}

std::unique_ptr<Runner> make_cuda_runner(const cuda::Device& device) {
  return std::make_unique<CudaRunner>(device);
}

}  // namespace advest
