// Kernels whose workgroups meet in global memory.

extern "C" __global__ void float_sum(const float* x, float* total, unsigned* counter, unsigned* tickets) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(total, x[i]);
  tickets[i] = atomicAdd(counter, 1);
}

extern "C" __global__ void locked(unsigned* lock, unsigned* total) {
  if (threadIdx.x % 64 != 0) return;
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *(volatile unsigned*)total = *(volatile unsigned*)total + blockIdx.x;
  __threadfence();
  atomicExch(lock, 0);
}

// After the barrier, each block reads what the next one wrote before it.
extern "C" __global__ void grid_barrier(unsigned* arrived, unsigned awaited, unsigned* before, unsigned* after) {
  if (threadIdx.x == 0) {
    before[blockIdx.x] = blockIdx.x;
    __threadfence();
    atomicAdd(arrived, 1);
    while (__atomic_load_n(arrived, __ATOMIC_ACQUIRE) < awaited) __builtin_amdgcn_s_sleep(1);
  }
  __syncthreads();
  if (threadIdx.x == blockDim.x - 1) after[blockIdx.x] = before[(blockIdx.x + 1) % gridDim.x];
}

// The first wave waits for the last one.
extern "C" __global__ void shared_flag(unsigned* out) {
  __shared__ volatile unsigned flag;
  if (threadIdx.x == 0) flag = 0;
  __syncthreads();
  if (threadIdx.x == blockDim.x - 1) flag = 7;
  if (threadIdx.x != 0) return;
  while (flag == 0) {
  }
  *out = flag;
}
