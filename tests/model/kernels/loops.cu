// Loops of each kind that the loop sampler must count exactly, and kernels that never end.
using u32 = unsigned;
using u64 = unsigned long long;

#define KERNEL extern "C" __global__ void

KERNEL counted(float* data, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += data[i * 64 + threadIdx.x];
  data[threadIdx.x] = sum;
}

KERNEL counted_down(float* data, int n) {
  float sum = 0;
  for (int i = 3 * n + 1; i >= 0; i -= 3) sum = sum * sum + data[i];
  data[threadIdx.x] = sum;
}

KERNEL pointer_compared(float* data, int n) {
  float sum = 0;
#pragma unroll 1
  for (const float *at = data + threadIdx.x, *end = at + 64 * n; at != end; at += 64) sum += *at;
  data[threadIdx.x] = sum;
}

KERNEL wide_counter(float* data, int n) {
  const u64 first = 0xffffff00, end = first + u64(n) * 64 + 17;
  for (u64 i = first + threadIdx.x; i < end; i += blockDim.x) data[i] *= 2;
}

// The distance between the counter and its bound does not fit in 32 bits.
KERNEL long_strides(float* data, int n) {
  const u64 stride = u64(blockDim.x) << 21 | 1;
#pragma unroll 1
  for (u64 i = threadIdx.x; i < n * stride; i += stride) data[i] *= 2;
}

KERNEL nested(float* data, int n) {
  float sum = 0;
  for (int i = 0; i < n / 20; ++i) {
    for (int j = 0; j < n / 10; ++j) sum += data[(i * n + j) * 64 + threadIdx.x];
  }
  data[threadIdx.x] = sum;
}

KERNEL triangular(float* data, int n) {
  float sum = 0;
  for (int i = 0; i < n / 5; ++i) {
#pragma unroll 1
    for (int j = 0; j <= i; ++j) sum += data[(i * n + j) * 64 + threadIdx.x];
  }
  data[threadIdx.x] = sum;
}

KERNEL per_lane(float* data, int n) {
  float sum = 0;
  for (u32 i = 0; i < n * (threadIdx.x % 4 + 1) + threadIdx.x; ++i) sum += data[i * 64 + threadIdx.x];
  data[threadIdx.x] = sum;
}

KERNEL with_barriers(float* data, int n) {
  __shared__ float tile[64];
  float sum = 0;
  for (int i = 0; i < n; ++i) {
    tile[threadIdx.x] = data[i * 64 + threadIdx.x];
    __syncthreads();
    sum += tile[63 - threadIdx.x];
    __syncthreads();
  }
  data[threadIdx.x] = sum;
}

// What follows the loop depends on where its counter ended.
KERNEL two_in_a_row(float* data, int n) {
  float sum = 0;
  int i = threadIdx.x;
  for (; i < 7 * n; i += 7) sum += data[i];
  for (; i < 12 * n; i += 5) sum *= data[i];
  data[threadIdx.x] = sum;
}

// With so few registers, the compiler spills the loop's counter or pointer beside its data.
extern "C" __global__ void __maxnreg__(24) spilled(float* data, int n) {
  constexpr int kSums = 28;
  float sums[kSums] = {};
#pragma unroll 1
  for (int i = 0; i < n; ++i) {
#pragma unroll
    for (int k = 0; k < kSums; ++k)
      sums[k] = sums[k] * sums[(k + 1) % kSums] + data[(i * kSums + k) * 64 + threadIdx.x];
  }
#pragma unroll
  for (int k = 0; k < kSums; ++k) data[k * 64 + threadIdx.x] = sums[k];
}

// As a scan does, it looks back over earlier blocks until it finds one that has finished.
KERNEL looks_back(volatile int* states, int n) {
  int earlier = n;
  while (states[earlier * 64 + threadIdx.x] != 1000) --earlier;
  states[threadIdx.x] = 1000;
}

// As in a serial split-K, one thread reads a semaphore and the block votes on it.
KERNEL awaits_turn(volatile int* semaphore, int turn) {
  int state = -1;
  while (__syncthreads_and(state != turn)) {
    if (threadIdx.x == 0) state = *semaphore;
  }
  semaphore[threadIdx.x] = turn + 1;
}

KERNEL counts_votes(volatile int* flags, int n) {
  int total = 0;
#pragma unroll 1
  for (int i = 0; i < n; ++i) total += __syncthreads_count(flags[threadIdx.x] == 0);
  flags[threadIdx.x] = total;
}

KERNEL endless(float* data, int n) {
  for (u32 i = 1; i != 0; i = i * n | 1) data[threadIdx.x] += i;
}

KERNEL hangs_at_barrier(float* data, int n) {
  asm volatile("bar.sync %0, 64;" ::"r"(threadIdx.x / 32 + 1));
  data[threadIdx.x] = n;
}
