kernel void saxpy(float a, global const float* x, global float* y, uint n) {
  uint i = get_global_id(0);
  if (i < n) y[i] = __builtin_fmaf(a, x[i], y[i]);
}
