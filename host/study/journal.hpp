// Finished fits, kept on disk: memory does not grow with their number, and a run that stops can go
// on from them. Each rank appends checksummed records to a file of its own, in any order.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "host/base/file.hpp"
#include "host/run/runner.hpp"

namespace advest {

struct Row {
  std::uint32_t replication;
  Report report;
  std::span<const double> estimates;
  std::span<const double> standard_errors;
};

using RowReader = std::function<void(const Row&)>;

void for_each_row(const FinishedBatch& batch, const RowReader& read);

// The whole records in a journal's folder, as they stood when it was opened.
class Journal {
 public:
  explicit Journal(std::filesystem::path folder);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  // The stretches of `wanted` that it lacks.
  [[nodiscard]] std::vector<Part> missing(Part wanted) const;
  // In order of replication. None may be missing.
  void for_each_row(Part part, const RowReader& read) const;
  // Where the last whole record in a rank's file ends.
  [[nodiscard]] std::uint64_t intact_size(std::size_t rank) const;

  static void erase(const std::filesystem::path& folder);

 private:
  struct Entry {
    std::size_t rank;
    std::uint64_t offset;  // Of its rows.
    std::uint32_t count;
    std::uint32_t estimate_count;
  };

  void scan(std::size_t rank);
  // Calls `use(entry, its first replication, the stretch of it to take)`, with a null entry for a
  // gap.
  void walk(Part part, const std::function<void(const Entry*, std::uint32_t, Part)>& use) const;

  std::filesystem::path folder_;
  std::map<std::size_t, std::uint64_t> intact_sizes_;  // By rank.
  // By cell and first replication.
  std::multimap<std::pair<std::size_t, std::uint32_t>, Entry> entries_;
};

class JournalWriter {
 public:
  // Cuts off any incomplete record at the end of the rank's file.
  JournalWriter(const Journal& so_far, std::size_t rank);

  // Until `commit`, rows are of one cell and follow one another.
  void add(std::size_t cell, const Row& row);
  // The rows then survive if the process is killed, and within ten seconds, a loss of power too.
  void commit();
  void close();

 private:
  File file_;
  Part open_{};
  std::vector<double> rows_;
  std::chrono::steady_clock::time_point synced_ = std::chrono::steady_clock::now();
};

}  // namespace advest
