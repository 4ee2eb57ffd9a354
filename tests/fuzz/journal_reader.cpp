// Any folder gives its rows or a BadInput, and gives the same rows once it is in today's format. An
// input is plan.json, summary.csv and a rank's file, with a zero byte after each of the first two.
#include <unistd.h>
#include <zlib.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "host/study/folder_files.hpp"
#include "host/study/stored_run.hpp"
#include "host/study/tables.hpp"

namespace advest {
namespace {

namespace fs = std::filesystem;

struct ScratchFolder {
  fs::path path = fs::temp_directory_path() / fmt::format("advest-fuzz-{}", getpid());

  ScratchFolder() { fs::create_directories(journal_folder(path)); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
};

void put(const fs::path& path, std::string_view bytes) { std::ofstream(path) << bytes; }

std::string_view take_part(std::string_view& input) {
  const std::string_view part = input.substr(0, input.find('\0'));
  input.remove_prefix(std::min(part.size() + 1, input.size()));
  return part;
}

// Gives each record its right checksum, or no changed record would get past that check.
std::string with_checksums(std::string file) {
  struct Head {
    std::uint32_t checksum, cell, first, count;
    RowLayout layout;
  } head{};
  std::size_t at = file.starts_with("advest journal ") ? file.find('\n') + 1 : 0;
  while (at + sizeof head <= file.size()) {
    std::memcpy(&head, &file[at], sizeof head);
    const std::size_t size = sizeof head + head.count * head.layout.size() * sizeof(double);
    if (size > file.size() - at) break;
    head.checksum = crc32_z(0, reinterpret_cast<const Bytef*>(&file[at + 4]), size - 4);
    std::memcpy(&file[at], &head, sizeof head);
    at += size;
  }
  return file;
}

std::string rows_of(const fs::path& folder) {
  std::string rows;
  write_stored_rows(folder, [&](std::string_view text) { rows += text; });
  return rows;
}

void read_folder(const fs::path& folder) {
  std::string rows;
  try {
    rows = rows_of(folder);
  } catch (const BadInput&) {
    return;
  }
  RunPlan plan = stored_plan(folder);
  const StudyGrid grid = stored_grid(folder, plan);
  const Journal journal = stored_journal(folder, plan, grid);
  for (std::size_t cell = 0; plan.has_limits_for(grid) && cell < grid.cells.size(); ++cell) {
    if (journal.missing(plan.part(cell)).empty())
      summarise(journal, plan.part(cell), plan.limits[cell], grid.cells[cell].request.n);
  }
  journal.name_files();
  plan.text = grid.text;
  put(plan_file(folder), plan_json(plan));
  if (rows_of(folder) != rows) std::abort();
}

void read_input(std::string_view input) {
  static const ScratchFolder folder;
  const bool mends_checksums = input.size() % 8 != 0;
  put(plan_file(folder.path), take_part(input));
  put(folder.path / summary_file, take_part(input));
  put(journal_folder(folder.path) / "rank-0.bin",
      mends_checksums ? with_checksums(std::string(input)) : input);
  try {
    read_run_json(plan_file(folder.path));  // A plan has all the keys of run.json.
  } catch (const BadInput&) {
    return;
  }
  read_folder(folder.path);
}

}  // namespace
}  // namespace advest

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  advest::read_input({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
