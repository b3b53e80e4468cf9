// Compiles only if the rows that are read lie as NVIDIA's header has them.
#if __has_include(<cudacoredump.h>)
#include <cudacoredump.h>

#include <cstddef>

#include "corefile/cuda/format.h"

using namespace corefile::cuda;

#define SAME(ours, field, theirs, name) \
  static_assert(offsetof(ours##Row, field) == offsetof(Cudbg##theirs##TableEntry, name))
#define KIND(ours, theirs) static_assert(Section::ours == Section{CUDBG_SHT_##theirs})

SAME(Device, architecture, Device, smType);
SAME(Device, id, Device, devId);
SAME(Device, lanes, Device, numLanesPerWarp);
SAME(Device, instruction_size, Device, instructionSize);
SAME(Context, host_thread, Context, tid);
SAME(Grid, context, Grid, contextId);
SAME(Grid, entry, Grid, functionEntry);
SAME(Grid, module, Grid, moduleHandle);
SAME(Grid, blocks, Grid, gridDimX);
SAME(Grid, threads, Grid, blockDimX);
SAME(Grid, host_thread, Grid, attrHostTid);
SAME(Multiprocessor, exception, Sm, exception);
SAME(Multiprocessor, has_error_pc, Sm, errorPCValid);
SAME(Multiprocessor, error_pc, Sm, errorPC);
SAME(Block, index, CTA, blockIdxX);
SAME(Warp, error_pc, Warp, errorPC);
SAME(Warp, valid_lanes, Warp, validLanesMask);
SAME(Warp, has_error_pc, Warp, errorPCValid);
SAME(Lane, pc, Thread, virtualPC);
SAME(Lane, id, Thread, ln);
SAME(Lane, index, Thread, threadIdxX);
SAME(Lane, exception, Thread, exception);
SAME(Lane, call_depth, Thread, callDepth);
SAME(Backtrace, return_address, Backtrace, virtualReturnAddress);
SAME(Backtrace, level, Backtrace, level);
KIND(managed_memory, MANAGED_MEM);
KIND(relocated_cubin, RELF_IMG);
KIND(lanes, LN_TABLE);
KIND(parameters, PARAM_MEM);
#elif defined(NEEDS_HEADER)
#error "cudacoredump.h was not found"
#endif
