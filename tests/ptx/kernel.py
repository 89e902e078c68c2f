"""Runs a few lines of PTX as a kernel."""

import numpy as np
from harness import Case, buffer

START = """.reg .pred p, q, s; .reg .b16 h<4>; .reg .b32 a, b, c, r, id, lane, thread; .reg .b64 x, y, z, mine, out;
ld.param.u64 out, [results]; mov.u32 thread, %tid.x; mov.u32 lane, %laneid; mov.u32 a, %ctaid.x; mov.u32 b, %ntid.x;
mad.lo.u32 id, a, b, thread; mad.wide.u32 mine, id, 4, out; mov.u32 r, 0;"""


def module(body, before="", target="sm_90", version="8.8"):
    """Each thread that gets to the end stores its `r`. The body starts on line 9 if nothing is `before` it."""
    head = f".version {version}\n.target {target}\n.address_size 64\n{before}\n"
    return f"{head}.visible .entry k(.param .u64 results) {{\n{START}\n{body}\nst.global.u32 [mine], r;\n}}\n"


class PtxCase(Case):
    def run_text(self, text, *options, threads=32, groups=1, **keys):
        arguments = [buffer("out", count=max(threads * groups, 32))]
        code = self.write("k.ptx", text)
        return self.launch(
            *options, code=code, grid=[groups], block=[threads], args=arguments, save={"out": "out.npy"}, **keys
        )

    def results(self, body, *options, before="", target="sm_90", version="8.8", threads=32, groups=1, **keys):
        self.result = self.run_text(
            module(body, before, target, version), *options, threads=threads, groups=groups, **keys
        )
        return np.load(self.folder / "out.npy")[: threads * groups].tolist()

    def stops(self, body, status, *says, before="", target="sm_90", version="8.8", **keys):
        return self.run_text(module(body, before, target, version), status=status, says=says, **keys)
