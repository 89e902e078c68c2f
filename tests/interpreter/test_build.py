"""The linker keeps one copy of an inline function, so none may be shared between instruction sets."""

import re
import unittest
from pathlib import Path

from harness import LANEWISE, Case


class Build(Case):
    def test_wide_code_stays_in_its_namespace(self):
        objects = list(Path(LANEWISE).parent.glob("sim/CMakeFiles/lanewise_avx*.dir/**/*.o"))
        if not objects:
            self.skipTest("this build has one instruction set")
        weak = re.findall(r" W (.*)", self.tool("llvm-nm-22", "--demangle", *objects))
        self.assertEqual([name for name in weak if "avx" not in name and name != "__clang_call_terminate"], [])


if __name__ == "__main__":
    unittest.main()
