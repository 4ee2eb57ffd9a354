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
constexpr std::size_t record_values_max = 100'000;  // A record ends with the row that passes this.

// A file begins with this, the run's id and a line's end. Then come its records.
constexpr std::string_view heading_start = "advest journal ";

std::string heading_of(const std::string& run_id) {
  return fmt::format("{}{}\n", heading_start, run_id);
}

// Then come its rows.
struct RecordHead {
  std::uint32_t checksum;  // CRC-32 of the rest of the record.
  std::uint32_t cell;
  std::uint32_t first;
  std::uint32_t count;
  RowLayout layout;

  [[nodiscard]] std::uint32_t checksum_with(std::span<const double> rows) const {
    const auto* const rest = reinterpret_cast<const Bytef*>(this) + sizeof checksum;
    const uLong so_far = crc32_z(0, rest, sizeof(RecordHead) - sizeof checksum);
    return static_cast<std::uint32_t>(
        crc32_z(so_far, reinterpret_cast<const Bytef*>(rows.data()), rows.size_bytes()));
  }
};

static_assert(sizeof(RecordHead) == 20);

// Whether the run could have written this record.
bool suits(const JournalOwner& owner, const RecordHead& head, std::span<const double> rows) {
  if (head.cell >= owner.estimate_counts.size() || head.first >= replications_max ||
      head.layout.estimate_count != owner.estimate_counts[head.cell])
    return false;
  for (std::size_t at = 0; at < rows.size(); at += head.layout.size()) {
    if (!has_valid_report(rows.subspan(at))) return false;
  }
  return true;
}

[[noreturn]] void refuse_foreign(const std::filesystem::path& path) {
  throw BadInput(
      "{} does not belong to the run in this folder. Move it away, and the run's command will fit "
      "what is then missing",
      path.string());
}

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

File locked_file(const std::filesystem::path& folder, std::size_t rank) {
  File file(folder / rank_file(rank), File::Mode::append);
  if (!file.lock())
    throw BadInput("{}: a rank of another run is still writing here", folder.string());
  return file;
}

}  // namespace

Journal::Journal(std::filesystem::path folder, JournalOwner owner)
    : folder_(std::move(folder)), owner_(std::move(owner)) {
  for (const std::size_t rank : ranks_in(folder_)) scan(rank);
}

void Journal::scan(std::size_t rank) {
  const std::filesystem::path path = folder_ / rank_file(rank);
  const std::string heading = heading_of(owner_.run_id);
  if (!std::filesystem::is_regular_file(path)) throw BadInput("{} is not a file", path.string());
  const std::string start = file_start(path, heading.size());
  if (start.size() < heading.size()) return;
  const bool unnamed = owner_.allows_unnamed_files && !start.starts_with(heading_start);
  if (!unnamed && start != heading) refuse_foreign(path);
  if (unnamed) unnamed_ranks_.push_back(rank);

  const File file(path, File::Mode::read);
  const std::uint64_t size = std::filesystem::file_size(path);
  const std::size_t earlier_entries = entries_.size();
  std::vector<double> rows;
  std::uint64_t offset = unnamed ? 0 : heading.size();
  for (RecordHead head{}; file.read(offset, std::as_writable_bytes(std::span(&head, 1)));) {
    check_interrupt();
    const std::size_t value_count = head.count * head.layout.size();
    if (head.count == 0 || head.count > record_rows_max || value_count > 2 * record_values_max ||
        offset + sizeof head + value_count * sizeof(double) > size)
      break;
    rows.resize(value_count);
    if (!file.read(offset + sizeof head, std::as_writable_bytes(std::span(rows))) ||
        head.checksum != head.checksum_with(rows))
      break;
    if (!suits(owner_, head, rows)) refuse_foreign(path);
    if (entries_.size() == earlier_entries)
      first_records_.push_back({head.cell, head.first, head.count});
    entries_.insert(
        {{head.cell, head.first}, {rank, offset + sizeof head, head.count, head.layout}});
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

std::vector<Part> Journal::held(Part wanted) const {
  std::vector<Part> stretches;
  walk(wanted, [&](const Entry* entry, std::uint32_t, Part stretch) {
    if (entry == nullptr || stretch.count == 0) return;
    if (stretches.empty() || stretches.back().end() != stretch.first)
      stretches.push_back({stretch.cell, stretch.first, 0});
    stretches.back().count += stretch.count;
  });
  return stretches;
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
    const std::size_t size = entry->layout.size();
    rows.resize(stretch.count * size);
    if (!file->read(entry->offset + (stretch.first - first) * size * sizeof(double),
                    std::as_writable_bytes(std::span(rows)))) {
      throw std::runtime_error(path.string() + " has been cut short");
    }
    for (std::uint32_t i = 0; i < stretch.count; ++i)
      read(entry->layout.unpack(stretch.first + i, std::span(rows).subspan(i * size, size)));
  });
}

std::uint64_t Journal::intact_size(std::size_t rank) const {
  return intact_sizes_.contains(rank) ? intact_sizes_.at(rank) : 0;
}

void Journal::name_files() const {
  for (const std::size_t rank : unnamed_ranks_) {
    const File unnamed(folder_ / rank_file(rank), File::Mode::read);
    replace_file(folder_ / rank_file(rank), [&](File& named) {
      named.write(heading_of(owner_.run_id));
      unnamed.read_pieces([&](std::string_view piece) { named.write(piece); });
    });
  }
}

void Journal::require_idle(const std::filesystem::path& folder) {
  for (const std::size_t rank : ranks_in(folder)) {
    if (std::filesystem::is_regular_file(folder / rank_file(rank))) locked_file(folder, rank);
  }
}

void Journal::erase(const std::filesystem::path& folder) {
  for (const std::size_t rank : ranks_in(folder)) std::filesystem::remove(folder / rank_file(rank));
}

JournalWriter::JournalWriter(const Journal& so_far, std::size_t rank)
    : file_(locked_file(so_far.folder(), rank)) {
  file_.truncate(so_far.intact_size(rank));
  if (so_far.intact_size(rank) > 0) return;
  file_.write(heading_of(so_far.run_id()));
  file_.sync();  // Or a power cut could leave a file that seems to be another run's.
}

void JournalWriter::add(std::size_t cell, const Row& row) {
  if (RowLayout::of(row) != layout_) commit();
  if (open_.count == 0) {
    open_ = {cell, row.replication, 0};
    layout_ = RowLayout::of(row);
  }
  pack(row, rows_);
  if (++open_.count == record_rows_max || rows_.size() > record_values_max) commit();
}

void JournalWriter::commit() {
  if (open_.count == 0) return;
  RecordHead head{0, static_cast<std::uint32_t>(open_.cell), open_.first, open_.count, layout_};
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
