// The kinds of error: enumerator, name, meaning.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

CUDASAN_KIND(OutOfBounds, "out-of-bounds",
             "An access or a subscript outside its object.")
CUDASAN_KIND(UseAfterFree, "use-after-free", "An access to freed memory.")
CUDASAN_KIND(UseAfterScope, "use-after-scope",
             "An access to a variable whose scope has ended.")
CUDASAN_KIND(Misaligned, "misaligned",
             "An access that is not aligned as its type needs.")
CUDASAN_KIND(ApiRange, "api-range", "A copy or set that leaves its object.")
CUDASAN_KIND(WildPointer, "wild-pointer",
             "An access near null, or to memory out of the device's reach.")
CUDASAN_KIND(DoubleFree, "double-free", "A second free of the same memory.")
CUDASAN_KIND(InvalidFree, "invalid-free",
             "A free of the wrong pointer, or with the wrong function.")
CUDASAN_KIND(Leak, "leak", "Memory that is still allocated at exit.")
CUDASAN_KIND(Barrier, "barrier", "A misused barrier or warp mask.")
CUDASAN_KIND(Race, "race", "Accesses of two threads that nothing orders.")
CUDASAN_KIND(Uninitialized, "uninitialized", "A use of a value that was never written.")
CUDASAN_KIND(ApiError, "api-error",
             "A launch that failed, with an error that the program never read.")
