#include "stacks/constructs.h"

#include "libomp/source.h"

namespace ompd {
namespace {

using Action = Effect::Action;

// Enough for std::scoped_lock without optimisation.
constexpr unsigned call_depth_limit = 6;
constexpr std::size_t step_limit = 1U << 17U;
constexpr std::size_t function_limit = 1U << 12U;
constexpr std::size_t outcome_limit = 16;
constexpr std::size_t origin_limit = 256;

constexpr std::uint32_t bit(ompdx_construct_kind_t kind) { return 1U << kind; }

// Only these can be left open by a function that has returned.
constexpr std::uint32_t unscoped =
    bit(ompdx_construct_lock) | bit(ompdx_construct_nest_lock) | bit(ompdx_construct_pthread_mutex);
constexpr std::uint32_t worksharing = bit(ompdx_construct_sections) | bit(ompdx_construct_loop);

std::uint64_t known_or_zero(const Replayed &value) { return value.known() ? value.bits : 0; }

}  // namespace

std::uint32_t ConstructReader::kinds_in(Address function, unsigned depth) {
  const std::uint64_t key = mix(function, depth);
  if (const std::uint32_t *known = kinds_.find(key)) return *known;
  const auto bounds = code_.target().function_at(function);
  if (!bounds || bounds->start != function || functions_left_ == 0) return 0;
  --functions_left_;
  std::uint32_t kinds = 0;
  for_each_likely_call(code_.target(), *bounds, [&](const isa::Instruction &call, Address callee) {
    if (const Effect *effect = code_.effect_of(call, callee)) {
      if (effect->is_construct() || effect->action == Action::starts_loop_region)
        kinds |= bit(effect->kind);
    } else if (depth > 0 && code_.at(callee).is_followed()) {
      kinds |= kinds_in(callee, depth - 1) &
               (call.kind == isa::Instruction::Kind::call ? unscoped : ~0U);
    }
  });
  if (functions_left_ != 0) kinds_.put(key, kinds);
  return kinds;
}

class ConstructReader::Replay {
 public:
  Replay(ConstructReader &reader, const ConstructQuery &query, OpenConstructs &open)
      : reader_(reader),
        code_(reader.code_),
        query_(query),
        open_(open),
        stack_(stack_of(query.thread)),
        call_depth_((query.kinds & unscoped) != 0 ? call_depth_limit : 0) {}

  bool run() {
    const std::size_t end = std::min(query_.end_frame, stack_.frames.size());
    complete_ = stack_.complete || end < stack_.frames.size();
    for (frame_ = end; frame_-- > 0;) read_frame();
    if (query_.finished_body != 0 && !stack_.frames.empty() && is_relevant(query_.finished_body)) {
      frame_ = 0;
      present_ = {stack_.frames[0].stack_pointer, stack_.frames[0].stack_pointer, {}};
      complete_ = follow(query_.finished_body, {}) && complete_;
    }
    for (const auto &[listed, other] : other_origins_.items()) open_.add_origin(listed, other);
    return complete_ && !open_.has_overflowed() && reader_.functions_left_ != 0;
  }

 private:
  struct Path {
    std::uint32_t at = 0;
    Machine machine;
    OpenConstructs open;
    bool is_unlikely = false;  // It has taken a branch that present values speak against.
  };
  struct Origin {
    ompdx_construct_t lock;
    bool is_unlikely;
  };
  struct OtherOrigin {
    ompdx_construct_t listed;
    ompdx_construct_t other;
  };
  // For the frame's own function, depth is 0 and each call is its own site.
  struct Level {
    unsigned depth = 0;
    Address site = 0;
    List<Path> pending;
    Table<bool> seen;
  };

  bool is_relevant(Address function) {
    const std::uint32_t kinds = reader_.kinds_in(function, call_depth_);
    return (kinds & query_.kinds) != 0 ||
           ((kinds & worksharing) != 0 && (query_.kinds & worksharing) != 0);
  }

  void read_frame() {
    const ompdx_frame_t &place = stack_.frames[frame_];
    const Code code = code_.at(place);
    if (frame_ + 1 == stack_.frames.size()) return;
    const bool in_program = code.owner == Code::Owner::program;
    // The caller's call tells where a function that has ended in a tail call began.
    const bool may_have_caller = in_program || call_depth_ != 0 ||
                                 (query_.kinds & bit(ompdx_construct_critical)) != 0 ||
                                 code.effect != nullptr;
    const Address called = query_.body != 0 && frame_ + 1 == query_.own_frames ? query_.body
                           : may_have_caller ? code_.callee_of(query_.thread, stack_, frame_ + 1)
                                             : 0;
    const bool through_other = called != code.function && code_.at(called).is_followed();
    if (!(through_other && is_relevant(called)) && !(in_program && is_relevant(code.function)))
      return;

    const Address top = stack_.frames[frame_ + 1].stack_pointer;
    present_ = {top, top, {}};
    if (!in_program) {
      complete_ = follow(called, {Goal::Kind::tail_call}) && complete_;
      return;
    }
    const isa::InstructionSet &instructions = code_.target().instructions();
    present_.low = place.stack_pointer - (place.is_interrupted != 0 ? instructions.red_zone : 0);
    isa::for_each_register(instructions.callee_saved, [this](isa::Register reg) {
      present_.registers[reg] = read_register(query_.thread, frame_, reg);
    });
    const Goal goal{Goal::Kind::place, place.pc, place.is_interrupted != 0};
    if ((through_other && follow(called, goal)) || follow(code.function, goal)) return;
    complete_ = false;
    if (is_relevant(code.function)) open_.doubt_all();
  }

  // Whether any path was followed to the goal, and none given up.
  bool follow(Address entry, const Goal &goal) {
    const Routes::Route route = reader_.routes_.find(entry, goal);
    if (route.empty()) return false;
    std::optional<OpenConstructs> joined;
    std::optional<OpenConstructs> likely;
    List<Origin> origins;
    const auto join = [](std::optional<OpenConstructs> &paths, const Path &path) {
      if (paths) return paths->merge(path.open);
      paths = path.open;
    };
    explore(
        {route.first, Machine(code_.target(), present_), open_}, 0, 0,
        [&](const Step &step, Path &path) {
          if (goal.kind == Goal::Kind::tail_call && !can_be_in(step.callee)) return;
          if (goal.kind != Goal::Kind::returning && step.calls && !goal.is_interrupted)
            note_pending(step, path);
          join(joined, path);
          if (!path.is_unlikely) join(likely, path);
          note_origins(path, origins);
        },
        goal.kind == Goal::Kind::returning);
    if (!joined || steps_ >= step_limit) return false;
    open_ = *joined;
    if (likely) open_.presume(*likely);
    keep_other_origins(origins.items(), likely.value_or(OpenConstructs{}));
    return true;
  }

  void note_origins(const Path &path, List<Origin> &origins) {
    for (const OpenConstruct &item : path.open.items()) {
      if (!is_same_lock(item.facts, item.facts)) continue;
      const auto known = std::ranges::find_if(
          origins.items(), [&](const Origin &one) { return is_same_origin(one.lock, item.facts); });
      if (known != origins.items().end()) {
        known->is_unlikely = known->is_unlikely && path.is_unlikely;
      } else if (origins.size() < origin_limit &&
                 !origins.push_back({item.facts, path.is_unlikely})) {
        steps_ = step_limit;
      }
    }
  }

  // Paths can agree on a lock and not on the call that took it.
  void keep_other_origins(std::span<const Origin> origins, const OpenConstructs &likely) {
    for (const OpenConstruct &item : open_.items()) {
      const bool is_presumed = std::ranges::any_of(likely.items(), [&](const OpenConstruct &held) {
        return held.facts.is_certain != 0 && is_same_lock(held.facts, item.facts);
      });
      for (const auto &[lock, is_unlikely] : origins) {
        if (is_same_lock(item.facts, lock) && !is_same_origin(item.facts, lock) &&
            !(is_presumed && is_unlikely) && !other_origins_.push_back({item.facts, lock}))
          complete_ = false;
      }
    }
  }

  // Whether a tail call to `callee` fits what the thread is known to do.
  bool can_be_in(Address callee) {
    const Code code = code_.at(callee);
    if (is_barrier(query_.state) || is_mutex(query_.state))
      return code.entry != nullptr &&
             common_state(code.entry->state, query_.state) != ompt_state_undefined;
    return code.owner == code_.at(stack_.frames[frame_]).owner;
  }

  void note_pending(const Step &step, Path &path) {
    const Effect *effect =
        step.callee != 0 ? code_.effect_of(step.instruction, step.callee) : nullptr;
    if (effect == nullptr) return;
    if (effect->action == Action::starts_loop_region) {
      const Replayed first = path.machine.argument(effect->first);
      region_loop_first_ = first.known() ? static_cast<std::int64_t>(first.bits) : OMPDX_UNKNOWN;
    } else if (effect->may_open() && effect->is_mutex() && wants(effect->kind)) {
      OpenConstruct pending = construct_of(*effect, step, path.machine, step.instruction.address);
      pending.facts.is_pending = 1;
      path.open.open(pending);
    }
  }

  bool wants(ompdx_construct_kind_t kind) const {
    return (query_.kinds & (bit(kind) | ((bit(kind) & worksharing) != 0 ? worksharing : 0))) != 0;
  }

  // With `to_return`, the goal is reached after a step and not before it.
  template <class Visitor>
  void explore(const Path &start, unsigned depth, Address site, Visitor visit, bool to_return) {
    Level level{depth, site, {}, {}};
    keep(level, start);
    while (!level.pending.empty() && steps_ < step_limit) {
      for (Path path = level.pending.pop_back();
           path.at != Step::nowhere && ++steps_ < step_limit;) {
        const Step step = reader_.routes_[path.at];
        if (!step.leads_to_goal || (step.is_join && !is_new(level, path))) break;
        if (step.is_goal && !to_return) {
          Path arrived = path;
          visit(step, arrived);
        }
        if (!step.calls && step.returns && to_return) visit(step, path);
        if (!step.calls) {
          advance(level, step, path);
          continue;
        }
        take_call(level, step, path, [&](Path &after) {
          if (to_return) visit(step, after);
        });
        break;
      }
    }
  }

  // A call can come back in several states, each of which goes on by itself.
  template <class Visitor>
  void take_call(Level &level, const Step &step, Path &path, const Visitor &after_tail_call) {
    if (step.next == Step::nowhere && !step.returns) return;
    call(level, step, path, [&](Path after) {
      after.at = step.next;
      if (step.returns) return after_tail_call(after);
      keep(level, after);
    });
  }

  void keep(Level &level, const Path &path) {
    if (!level.pending.push_back(path)) steps_ = step_limit;
  }

  bool is_new(Level &level, const Path &path) {
    const std::uint64_t key = mix(mix(mix(path.at, path.open.hash()), path.machine.decisions()),
                                  path.is_unlikely ? 1 : 0);
    return level.seen.find(key) == nullptr && level.seen.put(key, true);
  }

  void advance(Level &level, const Step &step, Path &path) {
    const Sources overwritten =
        path.machine.execute(step.instruction, level.depth == 0 ? step.lasting : 0);
    if (level.depth == 0 && step.lasting != 0) path.open.forget(frame_, overwritten);
    const auto taken = step.instruction.kind == isa::Instruction::Kind::branch
                           ? path.machine.holds(step.instruction)
                           : std::nullopt;
    path.at = step.taken;
    if (taken == true) return;
    if (!taken && step.taken != Step::nowhere) {
      const bool was_unlikely = path.is_unlikely;
      // Only a lock can outlast the branch under which it was taken.
      const auto presumed = path.machine.presumably_holds(step.instruction);
      const bool counts = call_depth_ != 0 && presumed.has_value();
      path.is_unlikely = was_unlikely || (counts && !presumed.value_or(false));
      keep(level, path);
      path.is_unlikely = was_unlikely || (counts && presumed.value_or(false));
    }
    path.at = step.next;
  }

  template <class Continuation>
  void call(const Level &level, Step step, Path &path, const Continuation &go_on) {
    if (step.callee == 0 && call_depth_ != 0)
      step.callee = known_or_zero(path.machine.read(step.instruction.first));
    const Address site = level.depth == 0 ? step.instruction.address : level.site;
    const Effect *effect =
        step.callee != 0 ? code_.effect_of(step.instruction, step.callee) : nullptr;
    const auto finish = [&](Path after, std::optional<Replayed> result) {
      after.machine.return_from_call(result);
      go_on(after);
    };
    if (effect == nullptr) {
      List<Outcome> outcomes;
      enter(step.callee, path, level.depth + 1, site, outcomes);
      if (outcomes.empty()) return finish(path, std::nullopt);
      for (const Outcome &outcome : outcomes.items())
        finish({0, path.machine, outcome.open, outcome.is_unlikely}, outcome.result);
      return;
    }
    if (query_.thread_num && frame_ < query_.own_frames) {
      if (effect->action == Action::gives_thread_num)
        return finish(path, Replayed::exact(static_cast<std::uint64_t>(*query_.thread_num)));
      if (effect->action == Action::gives_team_size)
        return finish(path,
                      Replayed{static_cast<std::uint64_t>(query_.team_size), 0, {}, false, true});
    }
    if (effect->action > Action::ends_worksharing || !wants(effect->kind))
      return finish(path, std::nullopt);

    const OpenConstruct construct = construct_of(*effect, step, path.machine, site);
    Path opened = path;
    opened.open.open(construct);
    if (effect->action == Action::opens) return finish(opened, std::nullopt);
    if (!effect->may_open() || !effect->is_mutex()) path.open.close(construct.facts);
    if (!effect->may_open()) return finish(path, std::nullopt);
    // Which section a thread gets is not known, only that it is not "none".
    const bool on_zero = effect->action == Action::opens_if_zero;
    finish(path, Replayed::exact(on_zero ? 1 : 0));
    finish(opened, effect->kind == ompdx_construct_sections
                       ? std::nullopt
                       : std::optional(Replayed::exact(on_zero ? 0 : 1)));
  }

  struct Outcome {
    std::uint64_t key = 0;
    OpenConstructs open;
    Replayed result;
    bool is_unlikely = false;
  };

  // Gives no outcomes for a function that has nothing to do with locks.
  void enter(Address callee, const Path &caller, unsigned depth, Address site,
             List<Outcome> &outcomes) {
    if (depth > call_depth_ || !code_.at(callee).is_followed()) return;
    const bool has_locks =
        (reader_.kinds_in(callee, call_depth_ - depth) & query_.kinds & unscoped) != 0;
    if (!has_locks && !is_accessor(callee)) return;
    const Routes::Route route = reader_.routes_.find(callee);
    if (route.empty()) return;
    explore(
        {route.first, caller.machine.entering_call(), caller.open, caller.is_unlikely}, depth, site,
        [&](const Step &, Path &path) {
          const Replayed result = path.machine.result();
          const std::uint64_t key = mix(path.open.hash(), result.is_exact ? result.bits + 1 : 0);
          const auto same = std::ranges::find(outcomes.items(), key, &Outcome::key);
          if (same != outcomes.items().end()) {
            if (same->result.bits != result.bits) same->result.unknown = 1;
            same->is_unlikely = same->is_unlikely && path.is_unlikely;
          } else if (outcomes.size() == outcome_limit ||
                     !outcomes.push_back({key, path.open, result, path.is_unlikely})) {
            steps_ = step_limit;
          }
        },
        true);
  }

  // Unoptimised C++ gets a lock's address from functions like vector::operator[].
  bool is_accessor(Address callee) const {
    constexpr Offset size_limit = 48;
    return code_.target().function_at(callee).value_or(ompdx_function_t{}).size <= size_limit;
  }

  OpenConstruct construct_of(const Effect &effect, const Step &step, const Machine &machine,
                             Address site) {
    OpenConstruct construct{{effect.kind, 0, step.instruction.address, site, frame_, 1, 0}, {}, {}};
    if (effect.variable != Effect::none) {
      const Replayed variable = machine.argument(effect.variable);
      construct.facts.variable = known_or_zero(variable);
      construct.assumes = variable.assumes;
    } else if (effect.kind == ompdx_construct_critical) {
      construct.facts.variable = OMPDX_UNNAMED_CRITICAL;
    }
    // Clang begins sections with the call for a static loop.
    if (effect.kind == ompdx_construct_loop && effect.action == Action::opens &&
        libomp::is_sections(code_.target(), known_or_zero(machine.argument(0))))
      construct.facts.kind = ompdx_construct_sections;
    if (construct.facts.kind == ompdx_construct_loop && effect.may_open())
      construct.loop = loop_calls(effect, step, machine);
    return construct;
  }

  LoopCalls loop_calls(const Effect &effect, const Step &step, const Machine &machine) const {
    const std::string_view name =
        code_.target().function_at(step.callee).value_or(ompdx_function_t{}).symbol;
    LoopCalls loop;
    loop.is_gcc = name.starts_with("GOMP_");
    loop.width = loop.is_gcc || name.ends_with("8") || name.ends_with("8u") ? 8 : 4;
    loop.first = region_loop_first_;
    if (const Replayed first =
            effect.first != Effect::none ? machine.argument(effect.first) : Replayed{0, 1};
        first.known())
      loop.first = static_cast<std::int64_t>(first.bits);
    if (effect.chunk == Effect::none) return loop;
    loop.lower = known_or_zero(machine.argument(effect.chunk));
    loop.upper = known_or_zero(machine.argument(effect.chunk + 1U));
    if (effect.action != Action::opens) return loop;
    // The rest of __kmpc_for_static_init's arguments.
    loop.static_schedule = static_cast<std::uint8_t>(known_or_zero(machine.argument(2)));
    loop.stride = known_or_zero(machine.argument(6));
    loop.chunk_size = static_cast<std::int32_t>(known_or_zero(machine.argument(8)));
    return loop;
  }

  ConstructReader &reader_;
  CodeMap &code_;
  const ConstructQuery &query_;
  OpenConstructs &open_;
  Stack stack_;
  unsigned call_depth_;
  std::size_t frame_ = 0;
  PresentFrame present_;
  List<OtherOrigin> other_origins_;
  std::int64_t region_loop_first_ = OMPDX_UNKNOWN;
  std::size_t steps_ = 0;
  bool complete_ = true;
};

bool ConstructReader::read(const ConstructQuery &query, OpenConstructs &found) {
  functions_left_ = function_limit;
  return Replay(*this, query, found).run();
}

}  // namespace ompd
