struct Range {
  int low, high;
};

__device__ unsigned kept;

// Sums the values that lie in the range, in shared memory and then with one atomic for each block.
extern "C" __global__ void reduce(Range range, const int* x, int* total) {
  extern __shared__ int partial[];
  int value = x[blockIdx.x * blockDim.x + threadIdx.x];
  bool keep = value >= range.low && value <= range.high;
  if (keep) atomicAdd(&kept, 1);
  partial[threadIdx.x] = keep ? value : 0;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}
