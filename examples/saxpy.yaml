# y = a * x + y on one wave. The last element is a denormal, so this fails with
# --flag=-cl-denorms-are-zero.
code: saxpy.cl
target: gfx1100
grid: [1]
block: [32]
args:
  - {name: a, type: f32, value: 2}
  - {name: x, type: f32, values: [1, -2.5, inf, 0x1p-149]}
  - {name: y, type: f32, values: [10, 5, 1, 0]}
  - {name: n, type: u32, value: 4}
expect:
  y: {values: [12, 0, inf, 0x1p-148]}
