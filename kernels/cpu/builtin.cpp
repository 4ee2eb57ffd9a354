// The SIMD loops of the list ADVEST_MODELS, compiled once for each ADVEST_INSTRUCTION_SET.
#include "../builtin_models.hpp"
#include "model_loops.hpp"

namespace advest::cpu {

template <class List, InstructionSet instruction_set>
[[gnu::flatten]] void add_builtin_kernels(const ModelInfo* models) {
  const auto add = [&]<class Each>(Each) {
    constexpr auto index = static_cast<std::size_t>(instruction_set);
    ModelEntries& entries = *models++->entries;
    entries.in_single.on_cpu[index] = &model_kernels<typename Each::Type, float>;
    entries.in_double.on_cpu[index] = &model_kernels<typename Each::Type, double>;
  };
  std::apply([&](auto... each) { (add(each), ...); }, List{});
}

template void add_builtin_kernels<ADVEST_MODELS, InstructionSet::ADVEST_INSTRUCTION_SET>(
    const ModelInfo*);

}  // namespace advest::cpu
