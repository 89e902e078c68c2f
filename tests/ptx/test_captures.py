"""Inner products captured on cards, none of which is the true sum rounded once.

The values are from model_validation/ of github.com/north-numerical-computing/MATLAB-tensor-core (b12b5a70), by
Faizan A. Khattak and Mantas Mikaitis ("Accurate Models of NVIDIA Tensor Cores", arXiv 2512.07004; BSD 2-Clause).
"""

import unittest

from kernel import PtxCase
from nvidia.spellings import bits_of

#: The card, the types of the factors and of the sum, c and d; then A's row and B's column, as hex elements.
CAPTURES = """
V100 f16 f32 3eab6396 407257b2
  b863bcbb37163fab
  b748bd313b883938
A100 f16 f32 3f0c006d c103026d
  c1e138bf2a3a414fba8b3a01b89f3e40
  3cc9b968a010bcf82bbd3b0fa436bd7c
A100 bf16 f32 3ee844b9 40918f41
  bf0cbf973ee23ff5bf9bbdbfbeed3df9
  bee9bfa63f713f27becebdadbeafbc1d
A100 tf32 f32 3f418c50 bee5e08e
  bdc520003fa08000bf2800003f572000
  3dd70000bf9d00003f52a0003f868000
Ada e4m3 f32 3e93ca5a 40827800
  3738aa3bb32a383e3635b82b0f293835b83703baaea63a3d9226b0afb333422d
  31b22d29bf2fbcb91bb3b540874121aab73fb231ad9db83a3d3b9b86bcac1283
Ada e4m3 f16 3204 c30c
  a824b28922b334aa291a2ab43caabd2f28b2b1b92bba1c38aa40aa36bab0aa33
  3833379728b6a439b1ba2e0d4039b3c1b0af3fb336b490b71cb73cc138ae33af
Ada e5m2 f32 3f503bf0 4073ec00
  3b3cb53db9353c3f3b3abc3527343c3abc3b1ebdb7b33d3ea933b8b7b9394136
  38b93634bf37bebc2db9ba40a34030b5bb3fb938b6aebc3d3e3dada2beb6299e
Ada e5m2 f16 261a c248
  b432b9a431b93ab5342d35ba3eb5be3734b9b8bc35bd2e3cb540b53bbdb8b539
  3c393bab34bbb23cb8bd3726403cb9c0b8b73fb93bbaa8bb2ebb3ec03cb739b7
H100 f16 f32 3f70e1ee 40381776
  b43f3206b922a4f9316bb9e73a7fb56334942d1d3567ba1b3e07b57fbea437e1
  3c2939b53b81abb33479bb3ab2043cacb8ddbd1e371526eb400b3cb6b9c8c0cf
H100 bf16 f32 3f2201f4 c0ec4665
  bf3a3ee9bfe9bf42bf48bfb6bf52bf81bf17bed7be753dcdbe553f8c3faa3eab
  bfddbfab3bb93f993f5a40033e023fc63e3b3fd5bcb53e873f46be3fbf993f28
H100 tf32 f32 3f795773 3f9888df
  3f7aa0003f87c000bea680003fbf0000
  3f194000bf26a0003ed7e0003e9d8000
H100 e4m3 f16 390a 446c
  3738aa3bb32a383e3635b82b0f293835b83703baaea63a3d9226b0afb333422d
  31b22d29bf2fbcb91bb3b540874121aab73fb231ad9db83a3d3b9b86bcac1283
H100 e4m3 f16 3426 452a
  9c3ab23536042b26c1ae301db81d9bb5282987b441b626c0b331aa30b222a8b2
  1db935382a302c38bbbab02d302ebf3134b4b389239ab3a7a13fba31a1a130a9
H100 e5m2 f16 3843 4311
  3b3cb53db9353c3f3b3abc3527343c3abc3b1ebdb7b33d3ea933b8b7b9394136
  38b93634bf37bebc2db9ba40a34030b5bb3fb938b6aebc3d3e3dada2beb6299e
H100 e5m2 f16 3647 c1ca
  b937bfbababdbabcb8b6b32eb23c3d353932bcb632393dbe35b4402eb540372f
  bebd1d3c3a40303e313ea5343ab1bc393cc0b5353b39b5c1b3bd3d3d3cbeb6b6
"""
#: ptxas emulates fp8 on a B200 as it does on an H100, where nobody has captured an f32 result.
TARGETS = {"V100": "sm_70", "A100": "sm_80", "Ada": "sm_89", "H100": "sm_90", "B200": "sm_90"}


def elements(kind, text):
    digits = bits_of(kind) // 4
    return [int(text[at : at + digits], 16) for at in range(0, len(text), digits)]


def vector(name, count):
    return "{" + ", ".join(f"{name}{index}" for index in range(count)) + "}"


class Captures(PtxCase):
    def inner_product(self, target, source, result, row, column, addend):
        """Element (0, 0) of a product whose other inputs are zeros, by the instruction that the captures used."""
        before = "".join(
            f".global .align 32 .b{bits_of(kind)} {name}[256] = {{{str(values)[1:-1]}}};"
            for name, kind, values in (("ma", source, row), ("mb", source, column), ("mc", result, [addend]))
        )
        body = ".reg .b32 fa<8>, fb<8>, fc<8>;"
        if bits_of(source) == 8:
            c = vector("fc", bits_of(result) // 8)
            body += f"""mov.u64 x, ma; mad.wide.u32 x, lane, 4, x; mov.u64 y, mb; mad.wide.u32 y, lane, 4, y;
            ld.global.b32 fa0, [x]; ld.global.b32 fa2, [x+16]; ld.global.b32 fb0, [y]; ld.global.b32 fb1, [y+16];
            ld.global.b32 fc0, [mc]; mov.b32 fc1, 0; mov.b32 fc2, 0; mov.b32 fc3, 0;
            mma.sync.aligned.m16n8k32.row.col.{result}.{source}.{source}.{result} {c}, {{fa0, r, fa2, r}}, {{fb0, fb1}}, {c};"""
        else:
            a, b = (vector(name, 8 if source == "f16" else 4) for name in ("fa", "fb"))
            c, shape = vector("fc", bits_of(result) // 4), f"m16n16k{256 // bits_of(source)}"
            types = f"{result}.{result}" if source == "f16" else f"f32.{source}.{source}.f32"
            body += f"""wmma.load.a.sync.aligned.row.{shape}.global.{source} {a}, [ma];
            wmma.load.b.sync.aligned.col.{shape}.global.{source} {b}, [mb];
            wmma.load.c.sync.aligned.row.{shape}.global.{result} {c}, [mc];
            wmma.mma.sync.aligned.row.col.{shape}.{types} {c}, {a}, {b}, {c};"""
        return self.results(f"{body} mov.b32 r, fc0;", before=before, target=target)[0] % 2 ** bits_of(result)

    def test_captured_sums(self):
        words = iter(CAPTURES.split())
        for card, source, result, c, d, a, b in zip(*[words] * 7, strict=True):
            with self.subTest(f"{card} {source} {result}"):
                row, column = elements(source, a), elements(source, b)
                self.assertEqual(f"{self.inner_product(TARGETS[card], source, result, row, column, int(c, 16)):x}", d)

    def test_a_zero_product_does_not_set_the_alignment(self):
        # 0 * 2^127 + 2^-30 * 1
        for target in ("sm_80", "sm_90"):
            self.assertEqual(self.inner_product(target, "bf16", "f32", [0, 0x3080], [0x7F00, 0x3F80], 0), 0x30800000)

    def test_tiny_terms_are_aligned_to_a_least_exponent(self):
        # 2^-148 - 2^-157 is truncated to 2^-149, unless the second term is lost: sm_80 keeps bits down to 2^-156.
        row, column = [0x1A80, 0x9800], [0x1A80, 0x1880]
        self.assertEqual(self.inner_product("sm_80", "bf16", "f32", row, column, 0), 2)
        self.assertEqual(self.inner_product("sm_90", "bf16", "f32", row, column, 0), 1)

    def test_a_negative_sum_that_underflows_is_positive_zero(self):
        self.assertEqual(self.inner_product("sm_90", "bf16", "f32", [0x9A00], [0x1A00], 0), 0)
        self.assertEqual(self.inner_product("sm_80", "f16", "f16", [0x8400], [0x0400], 0), 0)

    def test_wmma_adds_tf32_in_two_steps(self):
        # 1 + 2^-24 is truncated to 1 before the second 2^-24 comes.
        row, column = [0x33800000, 0, 0, 0, 0x33800000], [0x3F800000] * 5
        self.assertEqual(self.inner_product("sm_90", "tf32", "f32", row, column, 0x3F800000), 0x3F800000)


if __name__ == "__main__":
    unittest.main()
