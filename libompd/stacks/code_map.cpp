#include "stacks/code_map.h"

namespace ompd {
namespace {

constexpr const char *parallel_end = "GOMP_parallel_end";

}  // namespace

CodeMap::CodeMap(const Target &target, Address anchor) : target_(target) {
  if (const auto function = target.function_at(anchor)) runtime_module_ = function->module;
  std::size_t count = 0;
  x86::for_each_tail_call(target, target.symbol(parallel_end).value_or(0),
                          [&](Address, Address callee) {
                            if (count < closing_functions_.size())
                              closing_functions_[count++] = callee;
                          });
}

Code CodeMap::describe(Address address) const {
  const auto function = target_.function_at(address);
  if (!function) return {};
  Code code{.function = function->start};
  if (function->module != runtime_module_) {
    code.owner = function->is_system != 0 ? Code::Owner::system : Code::Owner::program;
    return code;
  }
  code.owner = Code::Owner::runtime;
  std::string_view symbol = function->symbol != nullptr ? function->symbol : "";
  if (code.function != 0 && std::ranges::count(closing_functions_, code.function) != 0)
    symbol = parallel_end;
  code.entry = find_entry_point(symbol);
  code.is_library_routine = symbol.starts_with("omp_");
  return code;
}

Code CodeMap::at(Address address) {
  return code_.get({address}, [&] { return describe(address); });
}

x86::Call CodeMap::call_in(const ompdx_frame_t &frame) {
  if (frame.is_interrupted != 0) return {};
  return calls_.get({frame.pc}, [&] { return x86::call_before(target_, frame.pc); });
}

Address CodeMap::callee_of(ompd_thread_context_t *thread, const Stack &stack, std::size_t frame) {
  const x86::Call call = call_in(stack.frames[frame]);
  if (call.through == x86::no_register) return call.callee;
  return read_register(thread, frame, call.through).value_or(0);
}

Address CodeMap::argument_of(ompd_thread_context_t *thread, std::size_t frame, Address call) {
  const x86::Operand argument =
      arguments_.get({call}, [&] { return x86::first_argument(target_, call); });
  if (argument.kind != x86::Operand::Kind::reg) return argument.value;
  return read_register(thread, frame, argument.base).value_or(0);
}

x86::Call CodeMap::previous_call(const ompdx_frame_t &frame) {
  const Address call = call_in(frame).address;
  if (call == 0) return {};
  return previous_calls_.get({call}, [&] { return x86::previous_call(target_, call); });
}

}  // namespace ompd
