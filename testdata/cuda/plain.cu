// A kernel without OpenMP, whose second block faults.
__device__ __forceinline__ void put(float *cells, long index) {
  cells[index] = 1;  // put
}

__global__ void scale(float *cells, long beyond) {
  const long index = threadIdx.x + blockDim.x * threadIdx.y;
  put(cells, blockIdx.x == 1 ? beyond + index : index);  // scale call
  __syncthreads();                                       // scale barrier
  cells[index] += cells[0];
}

int main() {
  float *cells = nullptr;
  cudaMalloc(&cells, 1024);
  scale<<<2, dim3(16, 4)>>>(cells, 1L << 36);
  return cudaDeviceSynchronize();
}
