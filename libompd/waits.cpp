// What a waiting thread waits for, and what it holds meanwhile.
#include "runtime.h"

namespace ompd {
namespace {

using Role = EntryPoint::Role;

// Visits the steps that can follow a frame's place, for as long as `visit` says to go on from each.
// False if the place was not found.
template <class Visitor>
bool walk_on_from(Routes &routes, Address function, const ompdx_frame_t &frame, Visitor visit) {
  const Routes::Route route =
      routes.find(function, {Goal::Kind::place, frame.pc, frame.is_interrupted != 0});
  List<std::uint32_t> pending;
  Table<bool> seen;
  for (std::uint32_t index = route.first; index < route.end; ++index) {
    if (routes[index].is_goal && !pending.push_back(index)) return false;
  }
  const bool found = !pending.empty();
  while (!pending.empty()) {
    const std::uint32_t index = pending.pop_back();
    if (index == Step::nowhere || seen.find(index) != nullptr) continue;
    if (!seen.put(index, true)) return false;
    const Step &step = routes[index];
    if (visit(step) && !(pending.push_back(step.next) && pending.push_back(step.taken)))
      return false;
  }
  return found;
}

bool accesses_atomically(const isa::Instruction &instruction) {
  return instruction.operation == isa::Operation::atomic &&
         instruction.first.kind == isa::Operand::Kind::memory;
}

// On AArch64, compilers leave the choice of an atomic instruction to a small function.
bool is_atomic_helper(const Target &target, Address callee) {
  constexpr Offset size_limit = 64;
  const auto function = callee != 0 && &target.instructions() == &isa::aarch64
                            ? target.function_at(callee)
                            : std::nullopt;
  bool is_atomic = false;
  if (function && function->size <= size_limit)
    for_each_instruction(target, *function, [&](const isa::Instruction &instruction) {
      is_atomic = is_atomic || accesses_atomically(instruction);
    });
  return is_atomic;
}

}  // namespace

bool Runtime::is_in_spin_loop(const ompdx_frame_t &frame) {
  // libomp does not pause on AArch64, but its loops can yield the processor.
  const auto yields = [this](const Step &step) {
    if (step.callee == 0 || &target().instructions() != &isa::aarch64) return false;
    bool found = false;
    for_each_tail_call(target(), step.callee, [&](Address, Address next) {
      const char *symbol = target().function_at(next).value_or(ompdx_function_t{}).symbol;
      found = found || (symbol != nullptr && std::string_view(symbol).ends_with("sched_yield"));
    });
    return found;
  };
  bool spins = false;
  walk_on_from(routes_, code_.at(frame).function, frame, [&](const Step &step) {
    spins = spins || (step.leads_to_goal &&
                      (step.instruction.operation == isa::Operation::pause || yields(step)));
    return step.leads_to_goal && !spins;
  });
  return spins;
}

bool Runtime::has_yet_to_acquire(std::span<const ompdx_frame_t> frames) {
  const auto is_atomic = [this](const Step &step) {
    return accesses_atomically(step.instruction) || is_atomic_helper(target(), step.callee);
  };
  // A build that is optimised for size spins and sleeps in functions of their own.
  constexpr std::size_t helper_limit = 2;
  for (const ompdx_frame_t &frame : frames.first(std::min(frames.size(), helper_limit + 1))) {
    const Code code = code_.at(frame);
    if (!code.in_runtime()) break;
    const Routes::Route route = routes_.find(code.function);
    bool acquires = false;
    for (std::uint32_t index = route.first; index < route.end; ++index)
      acquires = acquires || is_atomic(routes_[index]);
    if (!acquires) continue;
    bool can_return = false;
    return walk_on_from(routes_, code.function, frame,
                        [&](const Step &step) {
                          can_return = can_return || step.returns;
                          return !is_atomic(step);
                        }) &&
           !can_return;
  }
  return false;
}

Result<ompdx_wait_t> Runtime::wait(const Thread &thread) {
  const auto seen = state(thread);
  if (!seen) return seen.code();
  ompdx_wait_t wait{};
  const bool for_tasks =
      seen->state == ompt_state_wait_taskwait || seen->state == ompt_state_wait_taskgroup;
  if (is_mutex(seen->state))
    wait.is_blocked = is_blocked(thread, *seen, activity(thread, false)) ? 1 : 0;
  if (!is_barrier(seen->state) && !for_tasks) return wait;

  const auto chain = executions(thread);
  if (!chain) return wait;
  const Activity inside = activity(thread, false);
  const Stack stack = stack_of(target().thread(thread.pthread));
  std::size_t outermost = inside.innermost;
  while (outermost + 1 < stack.frames.size() &&
         code_.at(stack.frames[outermost]).entry == nullptr &&
         code_.at(stack.frames[outermost + 1]).in_runtime())
    ++outermost;
  const Code entered = outermost < stack.frames.size() ? code_.at(stack.frames[outermost]) : Code{};

  // A task that is current but not on the stack is just being started or finished.
  const Execution &current = chain->front();
  if (for_tasks) {
    const std::string_view name = entered.entry != nullptr ? entered.entry->name : "";
    const bool is_own_wait = !current.task.is_explicit() || current.exit_frame != no_frame;
    wait.is_blocked = is_own_wait && is_blocked(thread, *seen, inside) ? 1 : 0;
    wait.is_for_dependences =
        seen->state == ompt_state_wait_taskwait && awaits_dependences(name) ? 1 : 0;
    return wait;
  }
  wait.is_blocked = current.task.is_explicit() ? 0 : 1;
  wait.barrier = seen->state == ompt_state_wait_barrier_implicit_parallel ? ompdx_barrier_final
                 : entered.has_role(Role::reduces)                        ? ompdx_barrier_reduction
                                                                          : ompdx_barrier_plain;
  return wait;
}

ompd_rc_t Runtime::constructs(ompd_thread_context_t *context, std::uint32_t kinds,
                              OpenConstructs &found) {
  const auto info = thread_info(context);
  if (!info) return ompd_rc_unavailable;
  ConstructQuery query{.thread = context, .kinds = kinds, .thread_num = std::nullopt};
  const auto thread = find_thread(target().pthread_of(*info));
  if (const auto place = thread ? membership(*thread) : thread.code()) {
    const auto seen = state(*thread);
    const auto own = scan_openings(*thread) == ompd_rc_ok
                         ? openings_.frames_inside(place->region.level)
                         : ompd_rc_unavailable;
    query.thread_num = place->thread_num;
    query.team_size = place->region.size;
    query.own_frames = own ? std::max<std::size_t>(*own, 1) : 0;
    if (seen) query.state = seen->state;
    const Stack stack = stack_of(context);
    const bool has_finished = query.state == ompt_state_wait_barrier_implicit_parallel;
    const bool has_lost_body = own && *own < stack.frames.size() &&
                               code_.call_in(stack.frames[*own]).is_indirect() &&
                               code_.callee_of(context, stack, *own) == 0;
    if (const auto opened =
            has_finished || has_lost_body ? opening(place->region) : ompd_rc_unavailable)
      (has_finished ? query.finished_body : query.body) = opened->body;
  }
  return constructs_.read(query, found) ? ompd_rc_ok : ompd_rc_incomplete;
}

}  // namespace ompd
