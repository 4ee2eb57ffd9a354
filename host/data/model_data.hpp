// Chooses the columns that a model needs, and reads them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/data/data.hpp"
#include "kernels/catalog.hpp"

namespace advest {

struct ModelData {
  std::vector<std::string> column_names;  // The outcomes', then the covariates'.
  Selected selected;
};

// The position in `given` of each of a model's `own` columns, of which there are as many. A heading
// that is one of those names is that column, and the others fill the gaps in order.
std::vector<std::size_t> match_by_name(std::span<const std::string> given,
                                       std::span<const std::string_view> own);

// An outcome that nobody named is chosen only if no other column could have been meant. `cluster`
// names a column of labels, unless it is empty. With `allows_gaps`, a row may lack some of its
// outcomes. Every refusal is a BadInput.
ModelData read_model_data(const Data& data, const ModelInfo& model, const std::string& cluster,
                          bool allows_gaps = false);

// The covariates alone, to simulate from. `columns` take the place of the model's own names.
RealSample read_covariates(const DataSource& source, const std::vector<std::string>& columns,
                           const ModelInfo& model);

}  // namespace advest
