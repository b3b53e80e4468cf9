// Clang 19 calls this after a dynamic loop. It does nothing, and older runtimes lack it.
void __kmpc_dispatch_deinit(void *source, int thread) { (void)source, (void)thread; }
