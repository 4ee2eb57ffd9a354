// A run's folder, read back and checked. Memory does not grow with the number of replications.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "host/report/results_file.hpp"
#include "host/study/plan.hpp"
#include "host/study/summary.hpp"

namespace advest {

struct SavedCell : CellSummary {
  // Summed over the estimates. These errors allow for the estimates' correlation.
  Measured total_variance;
  Measured total_squared_bias;
  CsvReader::Position end;  // Of its rows in replications.csv.
};

struct SavedRun {
  std::filesystem::path folder;
  std::string name;  // The folder's own.
  StudyGrid grid;
  std::vector<SavedCell> cells;
  RunPlan plan;  // As much of it as run.json holds.
};

// Throws BadInput if the folder is incomplete, of another format, or at odds with itself.
SavedRun read_run(const std::filesystem::path& folder);

// Reads a cell's rows of replications.csv, in order.
class FitReader {
 public:
  FitReader(const SavedRun& run, std::size_t cell);

  // False after the cell's last replication.
  bool next();

  [[nodiscard]] Status status() const { return status_; }
  [[nodiscard]] bool converged() const { return status_ == Status::converged; }
  // Of a converged fit.
  [[nodiscard]] std::span<const double> estimates() const { return estimates_; }
  [[nodiscard]] ResultsFile& csv() { return csv_; }

 private:
  const StudyGrid& grid_;
  const GridCell& cell_;
  ResultsFile csv_;
  std::uint32_t replication_ = 0;
  Status status_ = Status::not_run;
  std::vector<double> estimates_;
};

}  // namespace advest
