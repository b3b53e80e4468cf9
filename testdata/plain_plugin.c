// A library whose thread-local block is allocated only when a thread first uses it.
__thread char plugin_padding[4096] = {1};
__thread int plugin_counter;

int count(void) { return ++plugin_counter + plugin_padding[0]; }
