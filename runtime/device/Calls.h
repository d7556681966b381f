// The functions of the device runtime that stay calls. Runtime.cpp defines
// them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// ptxas may compile each again for every kernel that reaches it, so code that
// is needed in several places is called and not inlined. Arguments lie in local
// memory: in registers, they would crowd out those of the fast paths.

#ifndef CUDASAN_RUNTIME_DEVICE_CALLS_H
#define CUDASAN_RUNTIME_DEVICE_CALLS_H

#include "Hardware.h"
#include "cudasan/ABI/Steps.h"

namespace cudasan::device {

struct Conflict;
struct Encounter;
struct Fault;
struct GroupFrame;
struct Knowledge;
struct LineCheck;

extern "C" {
// What a thread does about a fault: stop, or record it and go on.
[[gnu::noinline]] void __cudasan_report_in_memory(Local<Fault> *Bad);
/// Returns whether the site has been counted abi::MostCountedRaces times.
[[gnu::noinline]] bool __cudasan_recover_in_memory(Local<Fault> *Bad);
[[gnu::noinline]] void __cudasan_resolve_encounter(Local<Encounter> *Found);
[[gnu::noinline]] void __cudasan_judge_in_memory(Local<Conflict> *Found);
[[gnu::noinline]] void __cudasan_take_handoff_step(Local<Knowledge> *Own);
[[gnu::noinline]] void __cudasan_check_line(Local<LineCheck> *Asked);
[[gnu::noinline]] void __cudasan_touch_global(uint64_t Self, int64_t Address,
                                              uint32_t Size, uint32_t Site,
                                              uint32_t Kind, uint32_t Value);

[[gnu::noinline]] void __cudasan_write_record(Global<abi::FaultRecord> *To,
                                              Local<Fault> *Bad);
[[gnu::noinline]] void __cudasan_write_chain(Global<abi::FaultRecord> *To,
                                             uint64_t Node);

[[gnu::noinline]] void __cudasan_read_member(Local<GroupFrame> *Frame);

[[gnu::noinline]] void __cudasan_report_use(uint32_t Token, uint32_t Site,
                                            Local<abi::ValueFrame> *Frame);

[[gnu::noinline]] uint32_t
__cudasan_interpret_stretch(Local<abi::ValueFrame> *Frame, uint32_t Program,
                            uint32_t Mode);
[[gnu::noinline]] uint32_t __cudasan_doubts_of_poison(uint64_t Address);
[[gnu::noinline]] uint32_t __cudasan_moved_real_bytes(uint64_t Address);
[[gnu::noinline]] void __cudasan_mark_store(uint64_t Address, uint32_t Salt,
                                            uint32_t Bytes,
                                            uint32_t MayComplete);
[[gnu::noinline]] uint64_t __cudasan_key_of_note(uint64_t Address,
                                                 uint32_t Generation);

[[gnu::noinline]] abi::Bounds __cudasan_read_entry(int64_t Address);
}

} // namespace cudasan::device

#endif
