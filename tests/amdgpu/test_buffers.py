"""Accesses through a buffer descriptor."""

import unittest

from amd_kernel import AmdCase


class Buffers(AmdCase):
    def test_a_swizzled_access_stays_within_an_element(self):
        def body(offset):
            return f"""s_mov_b32 s8, s2; s_or_b32 s9, s3, 0x80000000; s_mov_b32 s10, -1; s_mov_b32 s11, 0xe00000
                buffer_store_short v0, off, s[8:11], 0 offset:{offset}"""

        self.clean(body(2), target="gfx900")
        self.findings(body(3), target="gfx900", status=4)
        self.assertIn("spans two elements", self.result["message"])


if __name__ == "__main__":
    unittest.main()
