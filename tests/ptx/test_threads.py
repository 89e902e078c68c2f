"""Divergence, the instructions that wait for other threads, and calls."""

import unittest

from kernel import PtxCase

LANES = range(32)
ODD = "and.b32 a, lane, 1; setp.ne.u32 p, a, 0;"
LOCK = """
spin: atom.{0}.cas.b32 a, [state], 0, 1; setp.ne.u32 p, a, 0; @p bra spin;
ld.volatile.{0}.u32 r, [state+4]; add.u32 a, r, 1; st.volatile.{0}.u32 [state+4], a;
atom.{0}.exch.b32 a, [state], 0;
"""


class Warps(PtxCase):
    def test_shuffles(self):
        for mode, bounds, source in [
            ("up", 0x1800, lambda i: i - 3 if i % 8 >= 3 else None),
            ("down", 0x181F, lambda i: i + 3 if i % 8 < 5 else None),
            ("bfly", 0x1F, lambda i: i ^ 3),
            ("idx", 0x101F, lambda i: i & 16 | 3),
        ]:
            got = self.results(f"shfl.sync.{mode}.b32 r|p, lane, 35, {bounds}, -1; @!p add.u32 r, r, 100;")
            self.assertEqual(got, [i + 100 if source(i) is None else source(i) for i in LANES], mode)

    def test_old_targets_shuffle_without_sync(self):
        got = self.results("shfl.bfly.b32 r, lane, 1, 31;", target="sm_35", version="7.5")
        self.assertEqual(got, [i ^ 1 for i in LANES])

    def test_votes_count_only_their_own_members(self):
        halves = "setp.lt.u32 q, lane, 16; selp.b32 c, 0xffff, 0xffff0000, q; setp.lt.u32 p, lane, 20;"
        self.assertEqual(self.results(halves + "vote.sync.ballot.b32 r, p, c;"), [0xFFFF] * 16 + [0xF0000] * 16)
        for mode, upper in (("all", 0), ("any", 1), ("uni", 0)):
            got = self.results(halves + f"vote.sync.{mode}.pred s, p, c; selp.u32 r, 1, 0, s;")
            self.assertEqual(got, [1] * 16 + [upper] * 16, mode)

    def test_match_redux_and_elect(self):
        self.assertEqual(
            self.results("shr.u32 a, lane, 3; match.any.sync.b32 r, a, -1;"), [0xFF << i // 8 * 8 for i in LANES]
        )
        self.assertEqual(self.results("match.all.sync.b32 r|p, lane, -1; @p mov.u32 r, 7;"), [0] * 32)
        self.assertEqual(self.results("match.all.sync.b64 r|p, out, -1; @!p mov.u32 r, 7;", threads=5), [31] * 5)
        self.assertEqual(self.results("shl.b32 a, lane, 24; redux.sync.add.u32 r, a, -1;"), [(496 << 24) % 2**32] * 32)
        self.assertEqual(self.results("sub.s32 a, lane, 3; redux.sync.min.s32 r, a, -1;"), [2**32 - 3] * 32)
        self.assertEqual(sorted(self.results("elect.sync _|p, -1; selp.u32 r, 1, 0, p;")), [0] * 31 + [1])

    def test_threads_meet_at_different_instructions(self):
        body = f"""{ODD} @p bra odd; add.u32 b, lane, 100; shfl.sync.bfly.b32 r, b, 1, 31, -1; bra done;
        odd: add.u32 c, lane, 200; shfl.sync.bfly.b32 r, c, 1, 31, -1; shfl.sync.bfly.b32 r, r, 0, 31, 0xaaaaaaaa; done:"""
        self.assertEqual(self.results(body), [(i ^ 1) + (100 if i & 1 else 200) for i in LANES])

    def test_a_vote_does_not_wait_for_a_thread_that_exits_later(self):
        body = "setp.eq.u32 p, lane, 0; @p bra join; vote.sync.ballot.b32 r, !p, -1; join: add.u32 r, r, 1;"
        self.assertEqual(self.results(body), [1] + [0xFFFFFFFF] * 31)
        self.assertEqual(self.results(f"{ODD} @p exit; vote.sync.ballot.b32 r, !p, -1;"), [0x55555555, 0] * 16)

    def test_threads_reconverge_wherever_the_blocks_are_written(self):
        body = f"""{ODD} @p bra cold; back: mov.u32 b, 0; bra loop;
        after: activemask.b32 r; bra done;
        loop: add.u32 b, b, 1; setp.gt.u32 q, b, lane; @q bra after; bra loop;
        cold: activemask.b32 c; st.global.u32 [mine], c; bra back; done:"""
        self.assertEqual(self.results(body), [0xFFFFFFFF] * 32)
        self.assertEqual(self.results(f"{ODD} @p bra done; activemask.b32 r; done:"), [0x55555555, 0] * 16)

    def test_a_lock_inside_a_warp_makes_progress(self):
        for space, groups in (("shared", 1), ("global", 3)):
            start = "st.shared.u32 [state], 0; st.shared.u32 [state+4], 0; bar.sync 0;" * (space == "shared")
            got = self.results(start + LOCK.format(space), before=f".{space} .b32 state[2];", threads=96, groups=groups)
            self.assertEqual(sorted(got), list(range(96 * groups)))
            self.assertLess(self.result["counters"]["wave_instructions"], 100_000)

    def test_a_spin_that_keeps_writing_makes_progress(self):
        body = """setp.eq.u32 p, lane, 31; @p bra give;
        spin: red.global.add.u32 [state+4], 1; ld.volatile.global.u32 r, [state]; setp.eq.u32 q, r, 0; @q bra spin;
        give: mov.u32 r, 9; st.volatile.global.u32 [state], r;"""
        self.assertEqual(self.results(body, before=".global .b32 state[2];"), [9] * 32)

    def test_waits_that_cannot_end_are_faults(self):
        self.stops(f"{ODD} @p bra odd; bar.warp.sync -1; odd: barrier.sync 0;", 3, "deadlocked", "lanes 0xaaaaaaaa")
        self.stops("vote.sync.any.pred p, p, 0xfffffffe;", 3, "lane 0", "member mask")
        self.stops("spin: ld.volatile.global.u32 a, [out]; setp.eq.u32 p, a, 0; @p bra spin;", 3, "deadlock")


class Barriers(PtxCase):
    def test_only_threads_that_have_not_exited_count(self):
        body = """setp.ge.u32 p, thread, 40; @p ret; mov.u32 a, cells; mad.lo.u32 b, thread, 4, a; st.shared.u32 [b], id;
        bar.sync 0; mad.lo.s32 b, thread, -4, a; ld.shared.u32 r, [b+156];"""
        self.assertEqual(self.results(body, before=".shared .b32 cells[40];", threads=128)[:40], [*range(39, -1, -1)])

    def test_reductions(self):
        start = "setp.lt.u32 p, thread, 37;"
        self.assertEqual(self.results(start + "bar.red.popc.u32 r, 0, !p;", threads=70), [33] * 70)
        for operation, truth in (("and", 0), ("or", 1)):
            got = self.results(start + f"bar.red.{operation}.pred q, 1, p; selp.u32 r, 1, 0, q;", threads=70)
            self.assertEqual(got, [truth] * 70)
        apart = f"{ODD} @p bra odd; barrier.red.popc.u32 r, 0, p; bra done; odd: barrier.red.popc.u32 r, 0, p; done:"
        self.assertEqual(self.results(apart, threads=64), [32] * 64)

    def test_named_barriers_pass_values_from_a_producer(self):
        body = """setp.ge.u32 p, thread, 64; @p bra idle; setp.ge.u32 p, thread, 32; mov.u32 b, 1; @p bra produce;
        consume: bar.sync 1, 64; ld.shared.u32 a, [cell]; mad.lo.u32 r, r, 10, a; bar.arrive 2, 64;
        setp.lt.u32 q, a, 4; @q bra consume; bra idle;
        produce: setp.eq.u32 s, lane, 0; @s st.shared.u32 [cell], b; bar.arrive 1, 64; bar.sync 2, 64;
        add.u32 b, b, 1; setp.le.u32 q, b, 4; @q bra produce;
        idle: barrier.sync 0;"""
        self.assertEqual(self.results(body, before=".shared .b32 cell;", threads=96), [1234] * 32 + [0] * 64)

    def test_misuse(self):
        self.stops("shr.u32 a, thread, 5; bar.sync a;", 3, "deadlock", "waves 0, 1", threads=64)
        self.stops("bar.sync 0, 48;", 3, "48 threads", threads=64)

    def test_mbarrier_phases_and_copies(self):
        body = """setp.eq.u32 p, thread, 0; @p mbarrier.init.shared.b64 [gate], 64; bar.sync 0;
        st.global.u32 [mine], thread; mov.u32 c, cells; mad.lo.u32 b, thread, 4, c;
        cp.async.ca.shared.global [b], [mine], 4; cp.async.mbarrier.arrive.shared.b64 [gate];
        mbarrier.arrive.shared.b64 x, [gate];
        first: mbarrier.test_wait.shared.b64 p, [gate], x; @!p bra first;
        mad.lo.s32 b, thread, -4, c; ld.shared.u32 r, [b+252];
        mbarrier.arrive.expect_tx.shared.b64 _, [gate], 2; mbarrier.complete_tx.shared.b64 [gate], 2;
        second: mbarrier.try_wait.parity.shared.b64 p, [gate], 1; @!p bra second;"""
        got = self.results(body, before=".shared .b64 gate; .shared .b32 cells[64];", threads=64)
        self.assertEqual(got, [*range(63, -1, -1)])
        pending = "mbarrier.init.shared.b64 [gate], 9; mbarrier.arrive.noComplete.shared.b64 x, [gate], 2;"
        got = self.results(pending + "mbarrier.pending_count.b64 r, x;", before=".shared .b64 gate;", threads=1)
        self.assertEqual(got, [9])


class Calls(PtxCase):
    def test_recursion_of_different_depths_with_register_parameters(self):
        fibonacci = """.func (.reg .b32 sum) fib(.reg .b32 n) { .reg .pred small; .reg .b32 m, first;
        setp.lt.u32 small, n, 2; mov.u32 sum, n; @small ret;
        sub.u32 m, n, 1; call (first), fib, (m); sub.u32 m, n, 2; call (sum), fib, (m);
        @!small add.u32 sum, sum, first; }"""
        got = self.results("call (r), fib, (lane);", before=fibonacci, threads=12)
        self.assertEqual(got, [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89])

    def test_pointers_tables_and_aliases(self):
        functions = """.func (.param .b32 y) twice(.param .b32 x) { .reg .b32 t; ld.param.b32 t, [x]; add.u32 t, t, t; st.param.b32 [y], t; }
        .func (.param .b32 y) seven(.param .b32 x) { st.param.b32 [y], 7; }
        .func (.param .b32 y) same(.param .b32 x); .alias same, seven;
        .const .u64 table[] = {twice, same};"""
        body = """and.b32 a, lane, 1; mov.u32 b, table; mad.lo.u32 b, a, 8, b; ld.const.u64 x, [b];
        { .param .b32 u; .param .b32 v; shape: .callprototype (.param .b32 _) _ (.param .b32 _);
        st.param.b32 [u], lane; call (v), x, (u), shape; ld.param.b32 r, [v]; }"""
        self.assertEqual(self.results(body, before=functions), [7 if i & 1 else 2 * i for i in LANES])
        self.stops("shape: .callprototype _ (); call out, shape;", 3, "no .func")

    def test_branch_tables(self):
        body = "list: .branchtargets one, two, one; brx.idx lane, list; one: add.u32 r, r, 1; two: add.u32 r, r, 2;"
        self.assertEqual(self.results(body, threads=3), [3, 2, 3])
        self.stops(body, 3, "lane 3", "entry 3 of a list of 3")

    def test_alloca_and_stack_overflow(self):
        body = "alloca.u64 x, 12, 64; alloca.u64 y, 4; st.local.u32 [x+8], lane; st.local.u32 [y], 5; ld.local.u32 r, [x+8];"
        self.assertEqual(self.results(body), [*LANES])
        self.stops("call f;", 3, "stack_bytes", before=".func f() { call f; }")

    def test_printf_and_assert_from_cuda_source(self):
        source = self.write(
            "k.cu",
            r"""#include <assert.h>
        extern "C" __global__ void k(int limit) {
          printf("%d.%u %5.2f %s %llx %c%%\n", blockIdx.x, threadIdx.x, 1.5f, "ok", 1ull << 40, 'x');
          assert(threadIdx.x < limit);
        }""",
        )
        keys = {"code": source, "target": "sm_80", "grid": [2], "block": [2]}
        result = self.launch(args=[{"name": "limit", "type": "i32", "value": 2}], **keys)
        self.assertEqual(
            result["printf"], "".join(f"{g}.{t}  1.50 ok 10000000000 x%\n" for g in (0, 1) for t in (0, 1))
        )
        says = ["lane 1", "threadIdx.x < limit", "k.cu:4"]
        self.launch(args=[{"name": "limit", "type": "i32", "value": 1}], status=3, says=says, **keys)


if __name__ == "__main__":
    unittest.main()
