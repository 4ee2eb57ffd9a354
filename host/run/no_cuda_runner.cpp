// Takes the place of card.cpp and cuda_runner.cpp in a build without nvcc.
#include <stdexcept>

#include "host/run/card.hpp"
#include "host/run/runner.hpp"

namespace advest {

CardTraits card_traits() { return {}; }
int cublas_version() { return 0; }
bool can_open_cublas() { return false; }

void choose_gpu(std::size_t) {}

std::unique_ptr<Runner> make_cuda_runner(const cuda::Device&) {
  throw std::logic_error("a build without CUDA finds no device");
}

}  // namespace advest
