# NVIDIA H100 (SXM). The sources are listed in docs/model.md.
like: sm_80
name: H100 (sm_90)
clock_mhz: 1755              # PMC
units: 132                   # Chips and Cheese
shared_bytes: 233472         # PMC
flops_per_cycle: 256         # assumed
pipes:
  double: [2, 8]             # PMC: 64 for an SM
  matrix: [4, 25]            # assumed
levels:
  - {name: L1, kib: 192, shared_by: 1, latency: 30, bytes_per_cycle: 128}       # assumed
  - {name: L2, kib: 51200, shared_by: 132, latency: 200, bytes_per_cycle: 36}   # PMC: 8,986 GB/s for 144 SMs
  - {name: memory, latency: 400, bytes_per_cycle: 1910}                         # PMC: 3,352 GB/s
