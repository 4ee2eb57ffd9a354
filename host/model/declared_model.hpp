// A model that is described while the program runs, as a graph or a black box is.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/entries.hpp"

namespace advest {

struct Declaration {
  struct Bounded {
    std::string name;
    double lower = -infinity;
    double upper = infinity;
  };

  std::string name;
  std::vector<Bounded> parameters;
  std::vector<Latent> latents;  // None, for a black box that draws its own numbers.
  std::size_t outcomes = 1;
  std::vector<std::string> outcome_names;  // Empty if the model gives none.
  std::vector<std::string> covariate_names;
  bool is_series = false;
  std::vector<double> state;  // Before the first step, if the engine takes the steps.
  std::uint32_t burn = 0;
  std::string digest;  // Equal for the same model, so that a run can go on.
};

// It owns what its ModelInfo points to. The maker fills in `entries`.
class DeclaredModel {
 public:
  ModelEntries entries{};

  // Throws BadInput for a name or a size that no model may have. `source` begins the message.
  DeclaredModel(Declaration declaration, Route route, const std::string& source);
  // A black box, which must outlive this.
  DeclaredModel(const Declaration& declaration, BlackBox black_box);
  DeclaredModel(const DeclaredModel&) = delete;
  DeclaredModel& operator=(const DeclaredModel&) = delete;

  [[nodiscard]] const ModelInfo& info() const { return info_; }

 private:
  Declaration declaration_;
  std::vector<Parameter> parameters_;
  std::vector<std::string_view> outcome_names_;
  std::vector<std::string_view> covariate_names_;
  ModelInfo info_{};
};

// A black box whose calls `owner.simulate(model, inputs, calls)` answers. That must outlive this.
template <class Owner>
class BlackBoxModel {
 public:
  BlackBoxModel(Owner& owner, const Declaration& declaration)
      : owner_(owner), model_(declaration, BlackBox{this, simulate}) {}

  [[nodiscard]] const ModelInfo& info() const { return model_.info(); }

 private:
  static void simulate(void* context, const CallInputs& inputs, BlackBoxCall* calls,
                       std::uint32_t count) {
    const auto& box = *static_cast<const BlackBoxModel*>(context);
    box.owner_.simulate(box.info(), inputs, {calls, count});
  }

  Owner& owner_;
  DeclaredModel model_;
};

// Parameters head columns of CSV files, and are keys in studies and options.
void check_parameters(const ModelInfo& model, const std::string& source);

}  // namespace advest
