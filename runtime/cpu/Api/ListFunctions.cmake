# Writes a CUDASAN_FUNCTION line to OUTPUT for each symbol that a call of CUDA's
# runtime or driver API can compile to, with the headers in INCLUDE.
file(GLOB headers ${INCLUDE}/cuda.h ${INCLUDE}/cudaEGL.h ${INCLUDE}/cudaGL.h
  ${INCLUDE}/cudaProfiler.h ${INCLUDE}/cudaVDPAU.h ${INCLUDE}/cuda_runtime_api.h
  ${INCLUDE}/cuda_*_interop.h ${INCLUDE}/cuda_profiler_api.h)
set(name "cu(da)?[A-Z][A-Za-z0-9_]*")
foreach(header IN LISTS headers)
  file(READ ${header} text)
  string(REGEX MATCHALL "API[ \n]+${name} *\\(" declared "${text}")
  list(TRANSFORM declared REPLACE "API[ \n]+(${name}).*" "\\1")
  string(REGEX MATCHALL "[ (]${name}(_v[0-9]|WithFlags)" renamed "${text}")
  list(TRANSFORM renamed REPLACE "[ (]" "")
  string(REGEX MATCHALL "_PT(DS|SZ)\\(${name}" per_thread "${text}")
  list(TRANSFORM per_thread REPLACE "_PTDS.(.*)" "\\1_ptds")
  list(TRANSFORM per_thread REPLACE "_PTSZ.(.*)" "\\1_ptsz")
  list(APPEND symbols ${declared} ${renamed} ${per_thread})
endforeach()
list(REMOVE_DUPLICATES symbols)
list(TRANSFORM symbols REPLACE ".+" "CUDASAN_FUNCTION(\\0)\n")
file(WRITE ${OUTPUT} ${symbols})

# Writes each of the driver's errors to ERRORS, as a C++ initialiser.
file(READ ${INCLUDE}/cuda.h text)
string(REGEX MATCHALL "\n +CUDA_(SUCCESS|ERROR_[A-Z0-9_]+) += " errors "${text}")
list(TRANSFORM errors REPLACE "\n +([A-Z0-9_]+).*" "{\\1, \"\\1\"},\n")
file(WRITE ${ERRORS} ${errors})
