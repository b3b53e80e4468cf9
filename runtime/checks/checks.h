// What is checked while the program runs. These may be called only if `level` is not off.
#pragma once

#include "threads.h"

namespace record {

// These two are called whatever the level.
void start_checks();
void restart_checks();

// Counts it, if it is known already.
void add_issue(const Issue &issue);
// A region at that site is not inside the single construct, whatever another thread has seen.
void refute_region_in_single(Address region, Address single);
// Prints the trace, and keeps the code that issues point at loaded until they are reported.
void prepare_for_unloading();

// Before the thread opens a region.
void check_nesting(Self &self, Address site, const Binding *runtime);

void check_lock_order(const Self &self, const Entry &request);
void forget_lock_order(Address lock);
bool start_lock_order();

// Gives the same serial number to each member.
std::uint64_t join_team(Address key);
void dissolve_team(Address key);
void check_team_step(Membership &membership, const Entry &construct);
bool start_team_order();

}  // namespace record
