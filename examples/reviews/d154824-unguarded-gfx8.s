; The same fault on GFX8, which has no v_mad_mix. Its v_mad_f32 flushes whatever MODE says.
	.text
	.globl	f
	.p2align	2
	.type	f,@function
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mad_f32 v0, v0, v1, v2
	v_cvt_f16_f32_e32 v0, v0
	s_setpc_b64 s[30:31]
.Lend:
	.size	f, .Lend-f
