#pragma once

namespace corefile {

// Why a stack has no more frames.
enum class StackEnd { complete, no_unwind_info, missing_memory, corrupt, too_deep };

}  // namespace corefile
