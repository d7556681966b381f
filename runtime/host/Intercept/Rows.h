// The kinds of row in the tables of intercepted functions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_INTERCEPT_ROWS_H
#define CUDASAN_RUNTIME_HOST_INTERCEPT_ROWS_H

// A table's user defines CUDASAN_ROW(Id, Name, Form, Handler...). Id is the
// function's name with an underscore after it, which cuda.h's macros then leave
// alone, and Name is the name as a string.

#define CUDASAN_CALL(Name, ...) CUDASAN_ROW(Name##_, #Name, Plain, __VA_ARGS__)
/// With the form for the per-thread default stream.
#define CUDASAN_STREAM_CALL(Name, ...)                                         \
  CUDASAN_ROW(Name##_, #Name, Plain, __VA_ARGS__)                              \
  CUDASAN_ROW(Name##_ptsz_, #Name "_ptsz", PerThread, __VA_ARGS__)
/// The same for a copy or a set that takes no stream.
#define CUDASAN_BLOCKING_CALL(Name, ...)                                       \
  CUDASAN_ROW(Name##_, #Name, Plain, __VA_ARGS__)                              \
  CUDASAN_ROW(Name##_ptds_, #Name "_ptds", PerThread, __VA_ARGS__)
#define CUDASAN_LOOKUP(Name, ...)                                              \
  CUDASAN_ROW(Name##_, #Name, Lookup, __VA_ARGS__)

#endif
