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
#include <string>
#include <vector>

#include "host/base/file.hpp"
#include "host/study/row.hpp"

namespace advest {

// Whose fits a journal may hold.
struct JournalOwner {
  std::string run_id;
  std::vector<std::size_t> estimate_counts;  // By cell.
  bool allows_unnamed_files = false;         // In format 1, a file does not name its run.
};

// The whole records in a journal's folder, as they stood when it was opened.
class Journal {
 public:
  // Throws BadInput for a file of another run.
  Journal(std::filesystem::path folder, JournalOwner owner);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] const std::string& run_id() const { return owner_.run_id; }
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  // The stretches of `wanted` that it lacks, and those that it has.
  [[nodiscard]] std::vector<Part> missing(Part wanted) const;
  [[nodiscard]] std::vector<Part> held(Part wanted) const;
  // The first record of each file.
  [[nodiscard]] const std::vector<Part>& first_records() const { return first_records_; }
  // In order of replication. None may be missing.
  void for_each_row(Part part, const RowReader& read) const;
  // Where the last whole record in a rank's file ends.
  [[nodiscard]] std::uint64_t intact_size(std::size_t rank) const;

  // Begins each file of format 1 with the run's id. This object is then out of date.
  void name_files() const;

  // Throws BadInput if a rank is still writing to the folder.
  static void require_idle(const std::filesystem::path& folder);
  static void erase(const std::filesystem::path& folder);

 private:
  struct Entry {
    std::size_t rank;
    std::uint64_t offset;  // Of its rows.
    std::uint32_t count;
    RowLayout layout;
  };

  void scan(std::size_t rank);
  // Calls `use(entry, its first replication, the stretch of it to take)`, with a null entry for a
  // gap.
  void walk(Part part, const std::function<void(const Entry*, std::uint32_t, Part)>& use) const;

  std::filesystem::path folder_;
  JournalOwner owner_;
  std::map<std::size_t, std::uint64_t> intact_sizes_;  // By rank.
  std::vector<std::size_t> unnamed_ranks_;
  std::vector<Part> first_records_;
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
  RowLayout layout_{};
  std::vector<double> rows_;
  std::chrono::steady_clock::time_point synced_ = std::chrono::steady_clock::now();
};

}  // namespace advest
