// With an argument, a race. With none, a set that overruns its allocation.

__global__ void collide(int *Out) { *Out = threadIdx.x; }

int main(int Argc, char **) {
  int *Out = nullptr;
  cudaMalloc(&Out, sizeof(int));
  if (Argc > 1)
    collide<<<1, 64>>>(Out);
  else
    cudaMemset(Out, 0, 2 * sizeof(int));
  cudaDeviceSynchronize();
}
