# The ranges of copies and sets.
target_sources(cudasan-host-wrappers PRIVATE WrapCopies.cpp)
