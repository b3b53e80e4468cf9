#include "triage/launcher.h"

#include <charconv>
#include <cstdlib>

namespace inspector {
namespace {

// Takes the number that the text starts with.
std::optional<unsigned> take_number(std::string_view &text) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  text = {end, text.end()};
  return error == std::errc{} ? std::optional(number) : std::nullopt;
}

std::string_view variable(const char *name) {
  const char *value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::optional<unsigned> number_in(const char *name) {
  std::string_view text = variable(name);
  return take_number(text);
}

// From a list such as "2(x3),1".
std::optional<unsigned> slurm_tasks_here() {
  std::string_view list = variable("SLURM_STEP_TASKS_PER_NODE");
  for (auto node = number_in("SLURM_NODEID"); node;) {
    const auto tasks = take_number(list);
    if (!tasks) break;
    unsigned nodes = 1;
    if (list.starts_with("(x")) {
      list.remove_prefix(2);
      nodes = take_number(list).value_or(1);
    }
    if (*node < nodes) return tasks;
    *node -= nodes;
    list.remove_prefix(std::min(list.size(), list.find_first_not_of("),")));
  }
  return std::nullopt;
}

std::optional<Part> part_of(std::optional<unsigned> index, std::optional<unsigned> count) {
  return index && count && *index < *count ? std::optional(Part{*index, *count}) : std::nullopt;
}

}  // namespace

Placement placement_from_environment() {
  // A batch script has Slurm's rank and number of tasks too, but not those of a step.
  const std::array<std::pair<std::optional<Part>, std::optional<Part>>, 3> launchers{
      {{part_of(number_in("OMPI_COMM_WORLD_RANK"), number_in("OMPI_COMM_WORLD_SIZE")),
        part_of(number_in("OMPI_COMM_WORLD_LOCAL_RANK"), number_in("OMPI_COMM_WORLD_LOCAL_SIZE"))},
       {part_of(number_in("PMI_RANK"), number_in("PMI_SIZE")),
        part_of(number_in("MPI_LOCALRANKID"), number_in("MPI_LOCALNRANKS"))},
       {part_of(number_in("SLURM_PROCID"), number_in("SLURM_STEP_NUM_TASKS")),
        part_of(number_in("SLURM_LOCALID"), slurm_tasks_here())}}};
  for (const auto &[in_job, on_node] : launchers) {
    if (in_job) return {*in_job, on_node.value_or(launchers.back().second.value_or(Part{}))};
  }
  return {};
}

}  // namespace inspector
