// MPI, as its libraries and their functions are named.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace inspector {

// Open MPI, MPICH and their kin, with the transports under them.
inline bool is_mpi_library(std::string_view file_name) {
  constexpr auto prefixes = std::to_array<std::string_view>(
      {"libmpi.", "libmpi_", "libmpich", "libmpifort", "libmpicxx", "libopen-pal", "libopen-rte",
       "libpmix", "libpmi.", "libpmi2.", "mca_", "libmca_", "libucp.", "libucs.", "libuct",
       "libfabric", "libevent_core"});
  return std::ranges::any_of(
      prefixes, [file_name](std::string_view prefix) { return file_name.starts_with(prefix); });
}

// "MPI_Barrier" for that and for "PMPI_Barrier"; empty for a function that is not MPI's.
inline std::string_view mpi_function(std::string_view symbol) {
  if (symbol.starts_with('P') || symbol.starts_with('p')) symbol.remove_prefix(1);
  return symbol.starts_with("MPI_") || symbol.starts_with("mpi_") ? symbol : "";
}

}  // namespace inspector
