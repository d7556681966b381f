// What cudasan::view calls for a bad subscript in host code.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/view.h"
#include "host/Core/Subscript.h"
#include "host/Session/Session.h"

using namespace cudasan;

extern "C" [[noreturn]] void __cudasan_host_subscript_failed(
    const volatile void *Element, size_t ElementSize, uint64_t Name,
    int Subscript, int64_t Value, int64_t Lower, int64_t Upper) noexcept {

  Report R;
  R.Kind = ErrorKind::OutOfBounds;
  R.Api = "host code";
  // The view returns a reference, and cannot know what becomes of it.
  R.BadAccess = {"ACCESS", "host", ElementSize};
  R.Address = reinterpret_cast<uintptr_t>(Element);
  R.Notes.push_back(
      {describeSubscript(describeView(Name), Subscript, Value, Lower, Upper)});
  session().hostErred(HostCall::capture({"", __builtin_return_address(0)}),
                      std::move(R));
  __builtin_unreachable();
}
