// Keeps ccache from returning an object that was built with other settings.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The driver includes this file in every CUDA source, and under -E defines the
// macro as a hash of the settings (CacheKey.h). The line marker puts that hash
// in the text that ccache compares. It also names a file that does not exist,
// which turns off ccache's direct mode, in which the driver would not be run.
//
// ccache's depend mode never runs -E, but gives up on a header that mentions
// __TIME__, even in a comment like this one.

#ifdef __CUDASAN_CACHE_KEY__
#line 1 __CUDASAN_CACHE_KEY__
#endif
