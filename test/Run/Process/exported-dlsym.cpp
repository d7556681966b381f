// An executable for the GPU exports its own dlsym, which no other lookup may
// notice. No CUDA call is made, so this runs on any machine.
//
// REQUIRES: lld
// DEFINE: %{library} = %real_clangxx -fPIC -shared %s
// DEFINE: %{link} = -L%t -Wl,--no-as-needed -lfirst -lsecond '-Wl,-rpath,$ORIGIN'
// RUN: rm -rf %t && mkdir %t && cp %prefix/lib/cudasan/libcudasan-preload.so %t
// RUN: %{library} -DLIBRARY=1 -o %t/libfirst.so
// RUN: %{library} -DLIBRARY=2 -o %t/libsecond.so
// RUN: %{library} -DLIBRARY=3 -o %t/liblocal.so
// RUN: %real_clangxx -fPIE -c %s -o %t/main.o
// RUN: %real_clangxx %t/main.o -o %t/plain %{link}
// RUN: %clangxx_gpu %t/main.o -o %t/bfd -fuse-ld=bfd %{link}
// RUN: %clangxx_gpu %t/main.o -o %t/lld -fuse-ld=lld %{link}
// RUN: %clangxx_gpu %t/main.o -o %t/fixed -no-pie %{link}
// RUN: %clangxx_gpu %t/main.o -o %t/asan -fsanitize=address %{link}
// RUN: %clangxx_gpu %t/main.o -o %t/tsan -fsanitize=thread %{link}
// RUN: %real_clangxx -fPIE -DOWN -c %s -o %t/own.o
// RUN: %clangxx_gpu %t/own.o -o %t/own-bfd -fuse-ld=bfd %{link}
// RUN: %clangxx_gpu %t/own.o -o %t/own-lld -fuse-ld=lld %{link}
// RUN: %real_clangxx -fPIE -DSTATIC -c %s -o %t/static.o
// RUN: %clangxx_gpu %t/static.o -o %t/static -static
// RUN: %clangxx_gpu %t/static.o -o %t/static-pie -static-pie
//
// The plain program shows that the expectations are the C library's.
// RUN: %run %t/plain %t | FileCheck %s -DHOME=libc.so.6
// RUN: %run %t/bfd %t 2>&1 | FileCheck %s -DHOME=bfd
// RUN: %run %t/lld %t 2>&1 | FileCheck %s -DHOME=lld
// RUN: %run %t/fixed %t 2>&1 | FileCheck %s -DHOME=fixed
// RUN: %run %t/asan %t 2>&1 | FileCheck %s -DHOME=asan
// RUN: %run %t/tsan %t 2>&1 | FileCheck %s -DHOME=tsan
// RUN: %run %t/own-bfd %t 2>&1 | FileCheck %s -DHOME=own-bfd
// RUN: %run %t/own-lld %t 2>&1 | FileCheck %s -DHOME=own-lld
// DEFINE: %{preloaded} = env LD_PRELOAD=%t/libcudasan-preload.so
// RUN: %run %{preloaded} %t/plain %t 2>&1 | FileCheck %s -DHOME=libcudasan-preload.so
// RUN: %run %{preloaded} %t/bfd %t 2>&1 | FileCheck %s -DHOME=bfd
//
// A static program keeps the C library's dlsym.
// RUN: %run --silent %t/static
// RUN: %run --silent %t/static-pie

// CHECK-NOT: {{.}}
// CHECK: {{^}}libraries call the dlsym of {{.*}}/[[HOME]]{{$}}
// CHECK-NOT: {{.}}

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <string>

extern "C" {
void *lookUpFromFirst(void *Library, const char *Name);
void *dlsymOfFirst();
int allocateFromFirst();
// NOLINTNEXTLINE(readability-identifier-naming)
int cuMemAlloc_v2(void *, size_t);
}

#ifdef LIBRARY
// Built without optimisation, so that each call of dlsym returns to here.
extern "C" {
int which() { return LIBRARY; }
int cuWhich() { return LIBRARY; }

#if LIBRARY == 1
void *lookUpFromFirst(void *Library, const char *Name) {
  return dlsym(Library, Name);
}
void *dlsymOfFirst() { return reinterpret_cast<void *>(dlsym); }
int allocateFromFirst() { return cuMemAlloc_v2(nullptr, 0); }
#elif LIBRARY == 2
int cuMemAlloc_v2(void *, size_t) { return 2; }
#else
int onlyLocal() { return 3; }
int cuOnlyLocal() { return 3; }
void *lookUpFromLocal(const char *Name) { return dlsym(RTLD_DEFAULT, Name); }
#endif
}
#elif defined(STATIC)
int main() { return !dlsym(RTLD_DEFAULT, "cuMissing") && dlerror() ? 0 : 2; }
#else
#define EXPECT(Condition)                                                      \
  ((Condition) ? 0 : printf("line %d: not %s\n", __LINE__, #Condition))

static int call(void *Function) {
  return Function ? reinterpret_cast<int (*)()>(Function)() : 0;
}

#ifdef OWN
static int OwnLookups = 0;

extern "C" int cuMemAlloc_v2(void *, size_t) { return 42; }

extern "C" void *dlsym(void *Library, const char *Name) noexcept {
  ++OwnLookups;
  return reinterpret_cast<decltype(&dlsym)>(
      dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"))(Library, Name);
}

static void test(const std::string &) {
  EXPECT(allocateFromFirst() == 42);
  const int Before = OwnLookups;
  EXPECT(call(lookUpFromFirst(RTLD_DEFAULT, "which")) == 1);
  EXPECT(OwnLookups == Before + 1);
}
#else
// The runtime looks more closely at names like the driver's, so each lookup is
// made with such a name too.
static void test(const std::string &Folder) {
  void *Second = dlopen((Folder + "/libsecond.so").c_str(), RTLD_NOW);
  void *Local = dlopen((Folder + "/liblocal.so").c_str(), RTLD_NOW);
  for (const char *Name : {"which", "cuWhich"}) {
    EXPECT(call(dlsym(RTLD_NEXT, Name)) == 1);
    EXPECT(call(lookUpFromFirst(RTLD_NEXT, Name)) == 2);
    EXPECT(call(lookUpFromFirst(RTLD_DEFAULT, Name)) == 1);
    EXPECT(call(lookUpFromFirst(Local, Name)) == 3);
    EXPECT(!dlerror());
  }

  auto *FromLocal = reinterpret_cast<void *(*)(const char *)>(
      dlsym(Local, "lookUpFromLocal"));
  for (const char *Name : {"onlyLocal", "cuOnlyLocal"}) {
    EXPECT(call(FromLocal(Name)) == 3);
    EXPECT(!lookUpFromFirst(RTLD_DEFAULT, Name) && dlerror());
  }

  // This library is not the driver, so its function is left alone.
  auto *Allocate = reinterpret_cast<decltype(&cuMemAlloc_v2)>(
      lookUpFromFirst(Second, "cuMemAlloc_v2"));
  EXPECT(!dlerror());
  EXPECT(Allocate(nullptr, 0) == 2);

  for (const char *Name : {"missing", "cuMissing", "cuMemFree_v2"}) {
    EXPECT(!lookUpFromFirst(Second, Name));
    const char *Error = dlerror();
    EXPECT(Error && strstr(Error, Name) && strstr(Error, "libsecond.so"));
    EXPECT(!dlerror());
  }
}
#endif

int main(int, char **Argv) {
  EXPECT(!dlerror());
  test(Argv[1]);
  Dl_info Home = {};
  dladdr(dlsymOfFirst(), &Home);
  printf("libraries call the dlsym of %s\n", Home.dli_fname);
}
#endif
