// Passes knowledge between a thread and the clock of a channel, with no lock.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_HANDOFFS_CLOCKS_H
#define CUDASAN_RUNTIME_DEVICE_HANDOFFS_CLOCKS_H

#include "Channels.h"

namespace cudasan::device {

class Clock {
public:
  static uint16_t indexOf(const Participant &Self, uint64_t Channel) {
    constexpr size_t Count =
        sizeof abi::HandoffTables::Clocks / sizeof(abi::ChannelClock);
    static_assert(Count <= 1U << Stamp::ChannelBits);
    return (mix(mix(0, Self.Grid), Channel) >> 32) % Count;
  }

  Clock(const Participant &Self, uint64_t Channel)
      : Index(indexOf(Self, Channel)), Shared(tablesOf(Self).Clocks[Index]) {}

  /// Returns whether anything was new to \p Known.
  bool teach(KnownReleases &Known, uint64_t Launch) {
    if (current(Shared.Moment) < Launch)
      return false;
    readStamps();
    bool IsNew = false;
#pragma nounroll
    for (const Stamp Each : Seen.Inherited)
      IsNew |= Known.learn(Each);
    IsNew |= Known.learn(Seen.Own);
    // Last, since a stamp is in the floor before it leaves its place.
    return Known.learnAllUpTo(current(Shared.Floor)) || IsNew;
  }

  /// \p New is a release, or zero. That of a wide flag is on the channel of the
  /// flag's first word.
  void hear(const KnownReleases &Known, Stamp New, uint64_t Launch) {
    raise(Shared.Moment, Launch);
    if (New.channel() == Index)
      raise(Shared.Own, New.Bits);
    if (!Known.Latest && New.channel() == Index)
      return;
    raise(Shared.Floor, Known.Floor);
    readStamps();
    constexpr unsigned Count = sizeof Known.Stamps / sizeof(Stamp);
#pragma nounroll
    for (unsigned I = 0; I <= Count; ++I)
      if (const Stamp Each = I < Count ? Known.Stamps[I] : New;
          Each.time() > Known.Floor &&
          (Each.channel() != Index || Each.Bits > Seen.Own.Bits))
        inherit(Each);
  }

private:
  void readStamps() {
    Seen.Own = {current(Shared.Own)};
#pragma unroll
    for (unsigned I = 0; I < abi::ChannelClock::MostInherited; ++I)
      Seen.Inherited[I] = {current(Shared.Inherited[I])};
  }

  void inherit(Stamp New) {
    constexpr int MostTries = 16;
#pragma nounroll
    for (int Tries = 0; Tries < MostTries; ++Tries) {
      const unsigned Place = placeFor(Seen.Inherited, New.channel());
      Stamp &Old = Seen.Inherited[Place];
      const bool IsSameChannel = Old.channel() == New.channel();
      if (Old.Bits >= New.Bits && IsSameChannel)
        return;
      if (Old.Bits >= New.Bits)
        break;
      if (!IsSameChannel && Old.Bits) {
        raise(Shared.Floor, Old.time());
        __nvvm_membar_gl();
      }
      if (__atomic_compare_exchange_n(&Shared.Inherited[Place], &Old.Bits,
                                      New.Bits, false, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {
        Old = New;
        return;
      }
    }
    raise(Shared.Floor, New.time());
  }

  const uint16_t Index;
  Global<abi::ChannelClock> &Shared;
  struct {
    Stamp Own, Inherited[abi::ChannelClock::MostInherited];
  } Seen;
};

} // namespace cudasan::device

#endif
