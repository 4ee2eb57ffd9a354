// A study that is ready to run: its models are loaded, and each cell is checked.
#pragma once

#include <vector>

#include "host/run/cell.hpp"
#include "host/study/grid.hpp"

namespace advest {

struct LoadedStudy {
  StudyGrid grid;           // Its identity also has a digest of each file that it names.
  std::vector<Cell> cells;  // One for each cell of the grid.
  Outlines outlines;
};

// Loads any saved models, and compiles any headers. Throws BadInput, which names the file, the line
// and the key.
LoadedStudy load_study(const Study& study, const RunOptions& overrides = {},
                       const Defaults& defaults = {});

// One cell, so that a report can work out its theory. Its models must be built in.
Cell builtin_cell(const StudyGrid& grid, const GridCell& cell);

}  // namespace advest
