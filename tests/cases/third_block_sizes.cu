// A third set of kernels that are correct at any whole number of warps. Compile with -DBLOCK=N to try another size.
#include "buffers.cuh"

#ifndef BLOCK
#define BLOCK 256
#endif
#ifndef LAUNCH
#define LAUNCH(kernel, items, ...) kernel<<<((items) + BLOCK - 1) / BLOCK, BLOCK>>>(__VA_ARGS__)
#endif

__global__ void momentum_step(float* weight, float* velocity, const float* gradient, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) weight[i] -= 0.01f * (velocity[i] = 0.9f * velocity[i] + gradient[i]);
}

__global__ void gamma_bytes(const unsigned char* in, unsigned char* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 255 * __powf(in[i] / 255.0f, 0.45f);
}

__global__ void laplacian_3d(const double* in, double* out, int side, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, plane = side * side;
  if (i < plane || i >= n - plane) return;
  out[i] = in[i - 1] + in[i + 1] + in[i - side] + in[i + side] + in[i - plane] + in[i + plane] - 6 * in[i];
}

__global__ void plain_product(const float* a, const float* b, float* c, int side) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= side * side) return;
  float sum = 0;
  for (int k = 0; k < side; ++k) sum += a[i / side * side + k] * b[k * side + i % side];
  c[i] = sum;
}

__global__ void pendulums(double* angles, int steps, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  double angle = angles[i], speed = 0;
  for (int step = 0; step < steps; ++step) speed -= 0.01 * sin(angle), angle += 0.01 * speed;
  angles[i] = angle;
}

__global__ void trial_division(int* divisors, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int candidate = 2 * i + 3, divisor = 3;
  while (divisor * divisor <= candidate && candidate % divisor != 0) divisor += 2;
  divisors[i] = divisor;
}

__global__ void gather_pairs(const int* places, const float2* table, float2* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = table[places[i]];
}

__global__ void squared_norm(const float* x, float* total, int n) {
  __shared__ float own;
  if (threadIdx.x == 0) own = 0;
  __syncthreads();
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = i < n ? x[i] * x[i] : 0;
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0u, sum, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(&own, sum);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, own);
}

__global__ void sort_sixteens(const float* in, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float v[16];
  for (int k = 0; k < 16; ++k) v[k] = in[k * n + i];
#pragma unroll
  for (int round = 0; round < 16; ++round)
#pragma unroll
    for (int k = round % 2; k < 15; k += 2) {
      float low = fminf(v[k], v[k + 1]);
      v[k + 1] = fmaxf(v[k], v[k + 1]), v[k] = low;
    }
  for (int k = 0; k < 16; ++k) out[k * n + i] = v[k];
}

__global__ void smooth_series(const float* in, float* out, int steps, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float level = 0;
  for (int t = 0; t < steps; ++t) out[t * n + i] = level += 0.2f * (in[t * n + i] - level);
}

int main() {
  float *a = random_reals(1 << 24), *b = random_reals(1 << 24, 2), *c = random_reals(1 << 24, 3);
  double *field = random_reals<double>(1 << 23), *next = random_reals<double>(1 << 23, 2);
  int *places = random_ints(1 << 22, 1 << 20), *results = random_ints(1 << 22, 1);
  LAUNCH(gather_pairs, 3000000, places, (float2*)a, (float2*)c, 3000000);
  LAUNCH(gamma_bytes, 3840 * 2160, (unsigned char*)a, (unsigned char*)c, 3840 * 2160);
  LAUNCH(laplacian_3d, 192 * 192 * 192, field, next, 192, 192 * 192 * 192);
  LAUNCH(plain_product, 640 * 640, a, b, c, 640);
  LAUNCH(pendulums, 30000, field, 300, 30000);
  LAUNCH(trial_division, 500000, results, 500000);
  LAUNCH(squared_norm, 10000000, a, c, 10000000);
  LAUNCH(sort_sixteens, 700000, a, c, 700000);
  LAUNCH(smooth_series, 24000, a, c, 500, 24000);
  LAUNCH(momentum_step, 9000000, c, b, a, 9000000);
  return finish();
}
