// Kernels whose time follows from one constant of the device, and kernels with one cause of lost time each.
// All take (in, out, n).
#define KERNEL(name) extern "C" __global__ void name(const float* in, float* out, int n)

__device__ unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class T>
__device__ T multiply_and_add(T seed, int trips) {
  T a = seed, b = seed + 1, c = seed + 2, d = seed + 3;
#pragma unroll 16
  for (int k = 0; k < trips; ++k) {
    a = a * a + T(0.5);
    b = b * b + T(0.5);
    c = c * c + T(0.5);
    d = d * d + T(0.5);
  }
  return a + b + c + d;
}

KERNEL(nothing) {}

KERNEL(copy_vectors) {
  reinterpret_cast<float4*>(out)[thread_index()] = reinterpret_cast<const float4*>(in)[thread_index()];
}

KERNEL(singles) { out[thread_index()] = multiply_and_add<float>(threadIdx.x, n); }

KERNEL(doubles) { out[thread_index()] = multiply_and_add<double>(threadIdx.x, n); }

KERNEL(waits_for_dram) {
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < n; ++k) sum += in[k * 1024];
  out[thread_index()] = sum;
}

KERNEL(flat_stencil) {
  const int i = thread_index();
  if (i >= n && i < gridDim.x * blockDim.x - n) out[i] = in[i - n] + in[i] + in[i + n];
}

KERNEL(ragged_blocks) {
  out[thread_index()] = multiply_and_add<float>(threadIdx.x, blockIdx.x * 7919 % 13 < 3 ? n : 4);
}

KERNEL(one_counter) { atomicAdd(out, in[thread_index()]); }

KERNEL(strided) { out[thread_index()] = in[thread_index() * n]; }

KERNEL(banks) {
  __shared__ volatile float table[1024];
  float sum = 0;
  for (int k = 0; k < 256; ++k) sum += table[(threadIdx.x * n + k) % 1024];
  out[thread_index()] = sum;
}

KERNEL(indexed_array) {
  volatile float table[64];
  for (int k = 0; k < 64; ++k) table[k] = k;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += table[k % 64];
  out[thread_index()] = sum;
}

KERNEL(every_other_lane) {
  if (threadIdx.x % 2 == 0) out[thread_index()] = multiply_and_add<float>(threadIdx.x, n);
}

KERNEL(one_long_warp) {
  __shared__ volatile float room[12000];
  out[thread_index()] = multiply_and_add<float>(room[0], threadIdx.x < 32 ? 16 * n : n);
}

KERNEL(one_long_block) { out[thread_index()] = multiply_and_add<float>(threadIdx.x, blockIdx.x == 0 ? 64 * n : n); }

// The data decides where the loop ends, so no iteration of it can be left out.
KERNEL(store_after_search) {
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < n && sum >= 0; ++k) sum += in[k % 64];
  out[thread_index()] = sum;
}

KERNEL(chase_below) {
  if (thread_index() >= n) return;
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < 200; ++k) sum += __ldcg(in + 1024 * k + threadIdx.x);
  out[thread_index()] = sum;
}

__constant__ float long_table[4096];

KERNEL(walk_in_pairs) {
  float x = threadIdx.x;
  for (int k = 0; k < n; ++k) x = x * x + long_table[k];
  out[thread_index()] = x;
}

KERNEL(walk_in_lines) {
  float x = threadIdx.x;
  for (int k = 0; k < n; k += 16) x = x * x + long_table[k];
  out[thread_index()] = x;
}

// Each block reads 16 bytes of every row.
KERNEL(narrow_strips) {
  float sum = 0;
  for (int row = threadIdx.x / 4; row < n; row += blockDim.x / 4)
    sum += in[(row * gridDim.x + blockIdx.x) * 4 + threadIdx.x % 4];
  out[thread_index()] = sum;
}

// It streams far more than L2 holds, past a table of 1 MiB.
KERNEL(hot_table) {
  for (unsigned i = thread_index(); i < n; i += gridDim.x * blockDim.x) out[i] = in[i * 2654435761U >> 14];
}

// All warps wait for the same cold lines, so the first wave ends at once.
KERNEL(convoy) {
  float sum = 0;
  for (int k = 0; k < n; ++k) {
    const float4 v = reinterpret_cast<const float4*>(in)[k];
    const float along = (threadIdx.x * v.x + blockIdx.x * v.y + v.z) * v.w,
                inside = along * along - v.x * v.x - v.y * v.y;
    sum = fminf(sum, along - inside * rsqrtf(inside));
  }
  out[thread_index()] = sum;
}

// The second half of its blocks have nothing to copy.
KERNEL(copy_in_half) {
  if (blockIdx.x >= gridDim.x / 2) return;
  for (int i = thread_index(); i < n; i += gridDim.x / 2 * blockDim.x) out[i] = in[i];
}

KERNEL(one_sum_a_block) {
  const float x = in[thread_index()];
  if (threadIdx.x == 0) atomicAdd(out, x);
}

KERNEL(busy_in_the_middle) {
  out[thread_index()] = multiply_and_add<float>(threadIdx.x, blockIdx.x * 5 / gridDim.x == 2 ? n : 1);
}
