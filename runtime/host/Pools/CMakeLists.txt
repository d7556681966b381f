# Pools and virtual memory.
