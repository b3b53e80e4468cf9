#include "triage/run_triage.h"

#include <filesystem>

#include "corefile/input.h"
#include "render/json.h"
#include "triage/triage_json.h"
#include "triage/workers.h"

namespace inspector {
namespace {

namespace fs = std::filesystem;

// With their sizes. One that cannot be looked at is kept, for opening it to give the cause.
using Files = std::map<std::string, std::uintmax_t>;

void find_files(const fs::path &path, bool follows_link, Files &files) {
  std::error_code failure;
  const fs::file_status status = fs::status(path, failure);
  if (!fs::is_directory(status)) {
    if (fs::is_regular_file(status) || (failure && follows_link))
      files.emplace(path, fs::file_size(path, failure));
    return;
  }
  if (!follows_link && fs::is_symlink(path, failure)) return;
  for (fs::directory_iterator entry(path, failure), end; !failure && entry != end;
       entry.increment(failure))
    find_files(entry->path(), false, files);
  if (failure) files.emplace(path, 0);
}

// Dealing them out by size gives each share as many cores, whatever else is among them.
std::vector<std::string> share_of(const std::vector<std::string> &paths, Part share) {
  Files files;
  for (const std::string &path : paths)
    find_files(path.starts_with("./") ? fs::path(path).lexically_normal() : fs::path(path), true,
               files);
  std::vector<const Files::value_type *> by_size;
  for (const auto &file : files) by_size.push_back(&file);
  std::ranges::stable_sort(by_size, std::greater(), &Files::value_type::second);
  std::vector<std::string> own;
  for (std::size_t index = share.index; index < by_size.size(); index += share.count)
    own.push_back(by_size[index]->first);
  std::ranges::sort(own);
  return own;
}

// Its report on one line, if that is wanted, and then its triage. Nothing for a file that is no
// core.
std::string inspect_file(const std::string &path, const TriageOptions &options) {
  Triage triage;
  std::string result = "\n";
  try {
    if (std::error_code failure; fs::is_directory(path, failure))
      throw std::runtime_error(path + " cannot be listed; ask its owner for access");
    const corefile::Contents contents = corefile::contents_of(path);
    if (contents == corefile::Contents::other) return "";
    if (contents == corefile::Contents::damaged)
      throw std::runtime_error(path + " has a broken ELF header, or broken packing; copy it again");
    const Snapshot snapshot = take_snapshot(path == "-" ? "./-" : path, options.snapshot);
    Diagnosis diagnosis = diagnose(snapshot);
    quote_sources(snapshot, diagnosis.findings);
    if (options.write_line) result = json_line(snapshot, diagnosis, path);
    triage = Triage::of(path, snapshot, diagnosis);
  } catch (const std::exception &error) {
    triage.unreadable.emplace(path, error.what());
  }
  write_triage(triage, [&result](std::string_view part) { result += part; });
  return result;
}

}  // namespace

Triage run_triage(const std::vector<std::string> &paths, const TriageOptions &options) {
  for (const std::string &path : paths) {
    if (std::error_code failure; fs::is_directory(path, failure))
      options.snapshot.binaries->search().add_folder(path);
  }
  const std::vector<std::string> files = share_of(paths, options.share);
  Triage triage;
  std::map<std::size_t, std::string> early_lines;
  std::size_t written = 0;
  run_in_workers(
      files.size(), options.workers,
      [&](std::size_t job) { return inspect_file(files[job], options); },
      [&](std::size_t job, const std::optional<std::string> &result) {
        if (!result)
          triage.unreadable.emplace(
              files[job],
              "inspecting " + files[job] +
                  " ended the worker; it may have changed meanwhile, or memory ran out");
        const std::string_view text = result ? std::string_view(*result) : "";
        const std::string_view line = text.substr(0, text.find('\n') + 1);
        if (!text.empty()) add_saved(text.substr(line.size()), files[job], triage);
        early_lines.emplace(job, line);
        for (; !early_lines.empty() && early_lines.begin()->first == written; ++written) {
          if (const auto next = early_lines.extract(written); next.mapped().size() > 1)
            options.write_line(next.mapped());
        }
        if (options.progress) options.progress(written + early_lines.size(), files.size());
      });
  return triage;
}

}  // namespace inspector
