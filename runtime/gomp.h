#pragma once

namespace record {

// Code from GCC has just passed a single construct to libomp, which will never hear of its end.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local bool is_in_gcc_single;

}  // namespace record
