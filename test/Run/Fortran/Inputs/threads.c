// Host threads bring the same array to the device, and take it away again.

#include <pthread.h>
#include <stdlib.h>

enum { Threads = 4, Rounds = 300, Count = 32 };
static int Shared[Count];

// libgomp calls this present before it has any memory on the device.
int Linked[Count];
#pragma acc declare link(Linked)

static void *work(void *Unused) {
  for (int Round = 0; Round < Rounds; ++Round) {
    int Own[Count];
#pragma acc parallel loop num_gangs(1) copyin(Shared) copyout(Own)
    for (int I = 0; I < Count; ++I)
      Own[I] = Shared[I] + Round;
    if (Own[Count - 1] != 7 + Round)
      abort();
  }
  return Unused;
}

int main(void) {
  pthread_t Started[Threads];
#pragma acc parallel loop num_gangs(1) copyout(Linked)
  for (int I = 0; I < Count; ++I)
    Linked[I] = 7;
  Shared[Count - 1] = Linked[Count - 1];
  for (int I = 0; I < Threads; ++I)
    pthread_create(&Started[I], NULL, work, NULL);
  for (int I = 0; I < Threads; ++I)
    pthread_join(Started[I], NULL);
}
