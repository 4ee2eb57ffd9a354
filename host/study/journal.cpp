#include "host/study/journal.hpp"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>
#include <set>

#include "host/base/bad_input.hpp"

namespace advest {
namespace {

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

constexpr std::uint32_t record_rows_max = 4096;

// Then come its rows, as doubles: status, passes, the estimates, their standard errors.
struct RecordHead {
  std::uint32_t checksum;  // CRC-32 of the rest of the record.
  std::uint32_t cell;
  std::uint32_t first;
  std::uint32_t count;
  std::uint32_t estimate_count;

  [[nodiscard]] std::uint32_t checksum_with(std::span<const double> rows) const {
    const auto* const rest = reinterpret_cast<const Bytef*>(this) + sizeof checksum;
    const uLong so_far = crc32_z(0, rest, sizeof(RecordHead) - sizeof checksum);
    return static_cast<std::uint32_t>(
        crc32_z(so_far, reinterpret_cast<const Bytef*>(rows.data()), rows.size_bytes()));
  }
};

constexpr std::size_t row_size(std::size_t estimate_count) { return 2 + 2 * estimate_count; }

std::string rank_file(std::size_t rank) { return fmt::format("rank-{}.bin", rank); }

std::set<std::size_t> ranks_in(const std::filesystem::path& folder) {
  std::set<std::size_t> ranks;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    const std::string name = file.path().filename();
    std::size_t rank = 0;
    std::from_chars(name.data() + std::min<std::size_t>(name.size(), 5), name.data() + name.size(),
                    rank);
    if (name == rank_file(rank)) ranks.insert(rank);
  }
  return ranks;
}

}  // namespace

void for_each_row(const FinishedBatch& batch, const RowReader& read) {
  const Results& results = batch.results;
  const std::size_t p = results.estimates.size() / results.reports.size();
  for (std::uint32_t i = 0; i < results.reports.size(); ++i) {
    read({batch.first_replication + i, results.reports[i], results.estimates.subspan(i * p, p),
          results.standard_errors.subspan(i * p, p)});
  }
}

Journal::Journal(std::filesystem::path folder) : folder_(std::move(folder)) {
  for (const std::size_t rank : ranks_in(folder_)) scan(rank);
}

void Journal::scan(std::size_t rank) {
  const File file(folder_ / rank_file(rank), File::Mode::read);
  std::vector<double> rows;
  std::uint64_t offset = 0;
  for (RecordHead head{}; file.read(offset, std::as_writable_bytes(std::span(&head, 1)));) {
    check_interrupt();
    if (head.count == 0 || head.count > record_rows_max || head.estimate_count > feature_count_max)
      break;
    rows.resize(head.count * row_size(head.estimate_count));
    if (!file.read(offset + sizeof head, std::as_writable_bytes(std::span(rows))) ||
        head.checksum != head.checksum_with(rows))
      break;
    entries_.insert(
        {{head.cell, head.first}, {rank, offset + sizeof head, head.count, head.estimate_count}});
    offset += sizeof head + rows.size() * sizeof(double);
  }
  intact_sizes_[rank] = offset;
}

void Journal::walk(Part part,
                   const std::function<void(const Entry*, std::uint32_t, Part)>& use) const {
  std::uint32_t next = part.first;
  const auto end = entries_.lower_bound({part.cell, part.end()});
  for (auto place = entries_.lower_bound({part.cell, 0}); place != end; ++place) {
    const std::uint32_t first = place->first.second;
    const std::uint32_t last = std::min(first + place->second.count, part.end());
    if (last <= next) continue;
    if (first > next) use(nullptr, 0, {part.cell, next, first - next});
    next = std::max(next, first);
    use(&place->second, first, {part.cell, next, last - next});
    next = last;
  }
  if (next < part.end()) use(nullptr, 0, {part.cell, next, part.end() - next});
}

std::vector<Part> Journal::missing(Part wanted) const {
  std::vector<Part> gaps;
  walk(wanted, [&](const Entry* entry, std::uint32_t, Part stretch) {
    if (entry == nullptr) gaps.push_back(stretch);
  });
  return gaps;
}

void Journal::for_each_row(Part part, const RowReader& read) const {
  std::vector<double> rows;
  std::optional<File> file;  // One at a time, since there may be thousands of ranks.
  std::size_t open_rank = 0;
  walk(part, [&](const Entry* entry, std::uint32_t first, Part stretch) {
    check_interrupt();
    if (entry == nullptr)
      throw std::runtime_error(
          "the journal lacks replications that were fitted; every rank must see the same folder");
    const std::filesystem::path path = folder_ / rank_file(entry->rank);
    if (!file || open_rank != entry->rank) file.emplace(path, File::Mode::read);
    open_rank = entry->rank;
    const std::size_t size = row_size(entry->estimate_count);
    rows.resize(stretch.count * size);
    if (!file->read(entry->offset + (stretch.first - first) * size * sizeof(double),
                    std::as_writable_bytes(std::span(rows)))) {
      throw std::runtime_error(path.string() + " has been cut short");
    }
    for (std::uint32_t i = 0; i < stretch.count; ++i) {
      const auto values = std::span(rows).subspan(i * size, size);
      read({stretch.first + i,
            {static_cast<Status>(values[0]), static_cast<std::uint32_t>(values[1])},
            values.subspan(2, entry->estimate_count),
            values.last(entry->estimate_count)});
    }
  });
}

std::uint64_t Journal::intact_size(std::size_t rank) const {
  return intact_sizes_.contains(rank) ? intact_sizes_.at(rank) : 0;
}

void Journal::erase(const std::filesystem::path& folder) {
  for (const std::size_t rank : ranks_in(folder)) std::filesystem::remove(folder / rank_file(rank));
}

JournalWriter::JournalWriter(const Journal& so_far, std::size_t rank)
    : file_(so_far.folder() / rank_file(rank), File::Mode::append) {
  if (!file_.lock())
    throw BadInput("{}: a rank of another run is still writing here", so_far.folder().string());
  file_.truncate(so_far.intact_size(rank));
}

void JournalWriter::add(std::size_t cell, const Row& row) {
  if (open_.count == 0) open_ = {cell, row.replication, 0};
  rows_.insert(rows_.end(),
               {static_cast<double>(row.report.status), static_cast<double>(row.report.passes)});
  rows_.insert(rows_.end(), row.estimates.begin(), row.estimates.end());
  rows_.insert(rows_.end(), row.standard_errors.begin(), row.standard_errors.end());
  if (++open_.count == record_rows_max || rows_.size() > 100'000) commit();
}

void JournalWriter::commit() {
  if (open_.count == 0) return;
  RecordHead head{0, static_cast<std::uint32_t>(open_.cell), open_.first, open_.count,
                  static_cast<std::uint32_t>(rows_.size() / open_.count / 2 - 1)};
  head.checksum = head.checksum_with(rows_);
  file_.write(std::as_bytes(std::span(&head, 1)));
  file_.write(std::as_bytes(std::span(rows_)));
  file_.flush();
  open_.count = 0;
  rows_.clear();
  if (std::chrono::steady_clock::now() - synced_ < std::chrono::seconds(10)) return;
  file_.sync();
  synced_ = std::chrono::steady_clock::now();
}

void JournalWriter::close() {
  commit();
  file_.close();
}

}  // namespace advest
