// What every intercepted call goes through.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Entry.h"

#include "host/Device/DriverLibrary.h"

#include <cstring>

namespace cudasan {

/// Without the suffixes that CUDA's headers add to what the program wrote.
static std::string_view apiName(const char *Name) {
  const size_t Start = strspn(Name, "_");
  return {Name, Start + strcspn(Name + Start, "_")};
}

/// A search of the loaded libraries would take longer than most calls.
static bool isOfProgram(void *ReturnAddress) {
  constexpr size_t Slots = 251;
  static thread_local std::pair<void *, bool> Recent[Slots];
  auto &[Address, Verdict] = Recent[wordOf(ReturnAddress) % Slots];
  if (std::exchange(Address, ReturnAddress) != ReturnAddress)
    Verdict = !isInNvidiaLibrary(ReturnAddress);
  return Verdict;
}

Status dispatch(Symbol &S, void *ReturnAddress, bool IsOfLibrary,
                FunctionRef<Status(void *Real)> Forward,
                FunctionRef<Status(const Call &)> Handle) {
  const CallSite Site = {apiName(S.Name), ReturnAddress, IsOfLibrary,
                         IsOfLibrary && launcher() &&
                             isOfProgram(ReturnAddress)};
  void *Real = S.Real.load(std::memory_order_relaxed);
  if (!Real)
    S.Real = Real = S.FindReal(S);
  if (!Real)
    return lacksDriverFunction(Site);

  const CallSite **UnderWay = session().callUnderWay();
  if (!UnderWay || (*UnderWay && S.Kind != Symbol::Lookup))
    return Forward(Real);
  const auto AsMade = [&] { return Forward(Real); };
  const Call C(Site, S.Of, Real, AsMade,
               S.Kind == Symbol::PerThread ? perThreadStream() : legacyStream(),
               /*IsNested=*/*UnderWay != nullptr);
  // A thread may be cancelled while it waits.
  struct Scope {
    const CallSite *&Current, *Outer;
    ~Scope() { Current = Outer; }
  } const Restore = {*UnderWay, std::exchange(*UnderWay, &C)};

  const Status Before = S.Of.Begin();
  const Status Result = Handle(C);
  session().callEnded();
  // Any report comes before the program's own handling of the error.
  if (Result != Success && Result != NotReady)
    session().errorSeen();
  S.Of.End(Before, C.hasFailed(), Result);
  return Result;
}

} // namespace cudasan
