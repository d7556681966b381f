// Makes each array that an OpenACC directive maps an object of its own.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// GCC's libgomp packs all that one construct maps into a single cuMemAlloc, so
// an overflow of one array lands in the next. Here `parallel copy(a)` becomes
// `enter data copyin(a)`, the same construct, and `exit data copyout(a)`.
// OpenACC's reference counts make the two equivalent. Each array is also marked
// as a block, since libgomp asks for more bytes than it needs.

#include "host/Session/Session.h"
#include "host/Support/Invariants.h"
#include "host/Support/LoadedModules.h"
#include "host/Support/ProcessWide.h"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <dlfcn.h>
#include <mutex>
#include <unordered_set>

using namespace cudasan;

namespace {

// The numbers are those of GCC's include/gomp-constants.h.
enum MapKind : uint8_t {
  To = 1,
  From = 2,
  Force = 0x80,
  Struct = 28,
  UnorderedStruct = 92,
};
enum LaunchTag : unsigned { Dimensions = 1, Async, Waits };
constexpr int Synchronous = -2;

/// An `if` clause is false. GCC passes its flags inverted.
bool runsOnHost(int Flags) { return ~Flags & 1; }

struct Libgomp {
  /// RTLD_NEXT would miss a libgomp that a Python extension has brought along.
  explicit Libgomp(void *Caller) {
    const auto In = moduleAt(reinterpret_cast<uintptr_t>(Caller));
    void *Scope = In && !In->Path.empty()
                      ? dlopen(In->Path.c_str(), RTLD_LAZY | RTLD_NOLOAD)
                      : nullptr;
    auto Find = [&](auto &Function, const char *Name) {
      void *Found = Scope ? libcDlsym()(Scope, Name) : nullptr;
      if (!Found)
        Found = libcDlsym()(RTLD_NEXT, Name);
      Function = reinterpret_cast<std::decay_t<decltype(Function)>>(Found);
    };
    Find(Parallel, "GOACC_parallel_keyed");
    Find(DataStart, "GOACC_data_start");
    Find(EnterData, "GOACC_enter_data");
    Find(Wait, "GOACC_wait");
    Find(IsPresent, "acc_is_present");
    Find(DevicePointer, "acc_deviceptr");
    Find(Create, "acc_create_async");
    Find(CopyIn, "acc_copyin_async");
    Find(Delete, "acc_delete_async");
    Find(CopyOut, "acc_copyout_async");
  }

  void (*Parallel)(int, void *, size_t, char **, size_t *, uint16_t *, ...);
  void (*DataStart)(int, size_t, char **, size_t *, uint16_t *);
  /// Null before GCC 12, whose programs do not call it.
  void (*EnterData)(int, size_t, char **, size_t *, uint16_t *, int, int, ...);
  void (*Wait)(int Queue, int Count, ...);
  int (*IsPresent)(void *, size_t);
  char *(*DevicePointer)(void *);
  using Transfer = void (*)(void *, size_t, int Queue);
  Transfer Create, CopyIn, Delete, CopyOut;
};

const Libgomp &libgomp(void *Caller) {
  static const Libgomp Found(Caller);
  return Found;
}

/// What GCC passes for a construct's data clauses.
struct Mappings {
  size_t Count;
  char **Addresses;
  const size_t *Sizes;
  /// The upper byte is the alignment.
  const uint16_t *Kinds;
  /// The directive's return address.
  void *Caller;

  uint8_t kind(size_t I) const { return Kinds[I]; }
  /// Whether it is `create`, `copyin`, `copyout` or `copy`.
  bool isData(size_t I) const { return !(kind(I) & ~(To | From | Force)); }

  bool overlapsAnother(size_t I) const {
    for (size_t J = 0; J < Count; ++J)
      if (J != I && Addresses[J] < Addresses[I] + Sizes[I] &&
          Addresses[I] < Addresses[J] + (isData(J) ? Sizes[J] : 1))
        return true;
    return false;
  }
};

/// libgomp's `enter data` fails if two threads bring the same array at once.
std::mutex Entering;

/// The host addresses of all arrays that have been new. Any other that seems
/// present may be a `declare link` variable, on which acc_copyin aborts.
std::unordered_set<char *> &everEntered() {
  static auto &Addresses = *new std::unordered_set<char *>;
  return Addresses;
}

struct Array {
  size_t Index;
  /// Whether it is not on the device yet.
  bool IsNew;
};

/// Scalars stay packed, since an allocation takes time. So do a struct's
/// members, which must keep their distances, and aliases, of which libgomp lets
/// the last decide what is copied back.
std::vector<Array> findArrays(const Libgomp &Gomp, const Mappings &Maps) {
  std::vector<Array> Found;
  for (size_t I = 0; I < Maps.Count; ++I) {
    char *Begin = Maps.Addresses[I];
    const size_t Size = Maps.Sizes[I];
    if (Maps.kind(I) == Struct || Maps.kind(I) == UnorderedStruct) {
      I += Size;
    } else if (Maps.isData(I) && Begin && Size > sizeof(double) &&
               !Maps.overlapsAnother(I)) {
      // If only a part is present, the construct has the better error message.
      const bool IsNew =
          !Gomp.IsPresent(Begin, 1) && !Gomp.IsPresent(Begin + Size - 1, 1);
      if (IsNew)
        everEntered().insert(Begin);
      if (IsNew || (everEntered().count(Begin) && Gomp.IsPresent(Begin, Size)))
        Found.push_back({I, IsNew});
    }
  }
  return Found;
}

void markArray(const Libgomp &Gomp, const Mappings &Maps, size_t I) {
  auto OnDevice = [&](size_t J) {
    return reinterpret_cast<uintptr_t>(Gomp.DevicePointer(Maps.Addresses[J]));
  };
  Session *Started = startedSession();
  const uintptr_t Begin = OnDevice(I), End = Begin + Maps.Sizes[I];
  if (!Started || !Begin)
    return;
  // libgomp leaves room to align any allocation for a pointer. `enter data` may
  // put the array's own pointers there.
  uintptr_t Unused = sizeof(void *) - 1;
  for (size_t J = I + 1; J < Maps.Count && !Maps.isData(J); ++J)
    Unused = std::min(Unused, OnDevice(J) - End);
  const CallSite Site = {"OpenACC", Maps.Caller};
  Started->poolChanged(Site,
                       {PoolEvent::MarkedDead, {Begin, End + Unused - Begin}});
  Started->poolChanged(
      Site,
      {PoolEvent::MarkedLive, {Begin, End - Begin}, {}, {}, "mapped array"});
}

/// Maps each new array by itself. The others get a reference too, so that they
/// stay when another thread's construct ends.
std::vector<Array> enterArrays(const Libgomp &Gomp, const Mappings &Maps,
                               int Queue) {
  const std::lock_guard Held(Entering);
  std::vector<Array> Arrays = findArrays(Gomp, Maps);
  for (const auto [I, IsNew] : Arrays) {
    (Maps.kind(I) & To ? Gomp.CopyIn : Gomp.Create)(Maps.Addresses[I],
                                                    Maps.Sizes[I], Queue);
    if (IsNew)
      markArray(Gomp, Maps, I);
  }
  return Arrays;
}

/// The variable arguments of a compute construct, less its `wait` clause.
struct Launch {
  /// Ends in 0.
  std::array<unsigned, 8> Words = {};
  int Queue = Synchronous;
};

/// Carries out the waits, which must come before the arrays are copied.
Launch waitAndRead(const Libgomp &Gomp, va_list Arguments) {
  Launch Result;
  size_t Count = 0;
  auto Keep = [&](unsigned Word) {
    CUDASAN_CHECK(Count + 1 < Result.Words.size());
    return Result.Words[Count++] = Word;
  };
  while (const unsigned Tag = va_arg(Arguments, unsigned)) {
    const unsigned Code = Tag >> 28, Operand = Tag & 0xffff;
    if (Code == Waits) {
      for (unsigned I = 0; I < Operand; ++I)
        Gomp.Wait(Result.Queue, 1, va_arg(Arguments, int));
      continue;
    }
    Keep(Tag);
    if (Code == Async)
      Result.Queue = static_cast<int>(
          Operand == 0xffff ? Keep(va_arg(Arguments, unsigned)) : Operand);
    else if (Code == Dimensions)
      for (int Left = __builtin_popcount(Operand); Left; --Left)
        Keep(va_arg(Arguments, unsigned));
    else
      break; // libgomp refuses it.
  }
  return Result;
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {
// NOLINTBEGIN(readability-identifier-naming)

void GOACC_parallel_keyed(int Flags, void *Region, size_t Count,
                          char **Addresses, size_t *Sizes, uint16_t *Kinds,
                          ...) {
  const Mappings Maps = {Count, Addresses, Sizes, Kinds,
                         __builtin_return_address(0)};
  const Libgomp &Gomp = libgomp(Maps.Caller);
  if (runsOnHost(Flags))
    return Gomp.Parallel(Flags, Region, Count, Addresses, Sizes, Kinds, 0);
  va_list Arguments;
  va_start(Arguments, Kinds);
  const auto [W, Queue] = waitAndRead(Gomp, Arguments);
  va_end(Arguments);

  const std::vector<Array> Entered = enterArrays(Gomp, Maps, Queue);
  // For `copy(a[n:n])`, a kernel works with the address that a[0] would have on
  // the device. That may be another array's, and GCC does not always tell.
  if (Session *Started = startedSession())
    Started->anyPointerMayBeBiased();
  Gomp.Parallel(Flags, Region, Count, Addresses, Sizes, Kinds, W[0], W[1], W[2],
                W[3], W[4], W[5], W[6], W[7]);
  for (const auto [I, IsNew] : Entered)
    (Maps.kind(I) & From ? Gomp.CopyOut : Gomp.Delete)(Addresses[I], Sizes[I],
                                                       Queue);
}

void GOACC_data_start(int Flags, size_t Count, char **Addresses, size_t *Sizes,
                      uint16_t *Kinds) {
  const Mappings Maps = {Count, Addresses, Sizes, Kinds,
                         __builtin_return_address(0)};
  const Libgomp &Gomp = libgomp(Maps.Caller);
  if (runsOnHost(Flags))
    return Gomp.DataStart(Flags, Count, Addresses, Sizes, Kinds);
  const std::vector<Array> Entered = enterArrays(Gomp, Maps, Synchronous);
  Gomp.DataStart(Flags, Count, Addresses, Sizes, Kinds);
  // The region's own reference is left, and it copies back when it ends.
  for (const auto [I, IsNew] : Entered)
    Gomp.Delete(Addresses[I], Sizes[I], Synchronous);
}

/// This directive already gives each array an allocation.
void GOACC_enter_data(int Flags, size_t Count, char **Addresses, size_t *Sizes,
                      uint16_t *Kinds, int Queue, int WaitCount, ...) {
  const Mappings Maps = {Count, Addresses, Sizes, Kinds,
                         __builtin_return_address(0)};
  const Libgomp &Gomp = libgomp(Maps.Caller);
  if (runsOnHost(Flags))
    return Gomp.EnterData(Flags, Count, Addresses, Sizes, Kinds, Queue, 0);
  va_list Arguments;
  va_start(Arguments, WaitCount);
  for (int I = 0; I < WaitCount; ++I)
    Gomp.Wait(Queue, 1, va_arg(Arguments, int));
  va_end(Arguments);

  const std::lock_guard Held(Entering);
  const std::vector<Array> Arrays = findArrays(Gomp, Maps);
  Gomp.EnterData(Flags, Count, Addresses, Sizes, Kinds, Queue, 0);
  for (const auto [I, IsNew] : Arrays)
    if (IsNew)
      markArray(Gomp, Maps, I);
}

// NOLINTEND(readability-identifier-naming)
} // extern "C"
#pragma GCC visibility pop
