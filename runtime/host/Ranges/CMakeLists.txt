# The ranges of copies and sets.
target_sources(cudasan-host-core PRIVATE HostObjects.cpp RangeChecker.cpp Span.cpp)
target_sources(cudasan-host-wrappers PRIVATE Checked.cpp WrapCopies.cpp WrapDriverCopies.cpp)
target_sources(cudasan-host-gpu PRIVATE WrapBatches.cpp)
