// The ways in which a library that has no cudart finds the driver's functions.

#ifndef CUDASAN_TEST_ROUTES_H
#define CUDASAN_TEST_ROUTES_H

#include <cuda.h>
#include <dlfcn.h>

enum class Route { Symbol, Dlsym, ProcAddress };

/// The driver's function \p Name, as found by \p Way.
#define FIND(Way, Name) findBy(Way, &(Name), #Name, SYMBOL_OF(Name))
/// cuda.h renames cuMemAlloc to cuMemAlloc_v2, so this quotes after expansion.
#define SYMBOL_OF(Name) #Name

inline void *findInDriver(const char *Symbol) {
  return dlsym(dlopen("libcuda.so.1", RTLD_NOW), Symbol);
}

template <class Function>
Function *findBy(Route Way, Function *Linked, const char *Name,
                 const char *Symbol) {
  void *Found = reinterpret_cast<void *>(Linked);
  if (Way == Route::Dlsym)
    Found = findInDriver(Symbol);
  // As cudart does.
  if (Way == Route::ProcAddress)
    reinterpret_cast<decltype(&cuGetProcAddress)>(findInDriver(
        "cuGetProcAddress_v2"))(Name, &(Found = nullptr), 12000, 0, nullptr);
  return reinterpret_cast<Function *>(Found);
}

#endif
