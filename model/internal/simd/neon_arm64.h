// Go's assembler lacks most NEON arithmetic, so these macros encode it. They take register numbers,
// in Arm's own order: the destination first. Unless noted, a register holds four 32-bit values.

#define NEON(opcode, d, n, m) WORD $((opcode) | ((m)<<16) | ((n)<<5) | (d))
#define BY_LANE(opcode, d, n, m, lane) NEON((opcode) | (((lane)&1)<<21) | (((lane)>>1)<<11), d, n, m)

#define FADD4(d, n, m) NEON(0x4E20D400, d, n, m)
#define FSUB4(d, n, m) NEON(0x4EA0D400, d, n, m)
#define FMUL4(d, n, m) NEON(0x6E20DC00, d, n, m)
#define FDIV4(d, n, m) NEON(0x6E20FC00, d, n, m)
#define FMLA4(d, n, m) NEON(0x4E20CC00, d, n, m)
#define FMAX4(d, n, m) NEON(0x4E20F400, d, n, m)
#define FMIN4(d, n, m) NEON(0x4EA0F400, d, n, m)
#define FADDP4(d, n, m) NEON(0x6E20D400, d, n, m)
#define FMAXP4(d, n, m) NEON(0x6E20F400, d, n, m)
#define FMINP4(d, n, m) NEON(0x6EA0F400, d, n, m)
#define FSQRT4(d, n) NEON(0x6EA1F800, d, n, 0)
#define SCVTF4(d, n) NEON(0x4E21D800, d, n, 0)
#define FCVTNS4(d, n) NEON(0x4E21A800, d, n, 0)
#define FMUL_LANE(d, n, m, lane) BY_LANE(0x4F809000, d, n, m, lane)
#define FMLA_LANE(d, n, m, lane) BY_LANE(0x4F801000, d, n, m, lane)

#define ADD4(d, n, m) NEON(0x4EA08400, d, n, m)
#define ADDP4(d, n, m) NEON(0x4EA0BC00, d, n, m)
#define SHL4(d, n, bits) NEON(0x4F205400, d, n, bits)
#define COPY(d, n) NEON(0x4EA01C00, d, n, n)
#define ZERO(d) NEON(0x4F000400, d, 0, 0)
#define ZERO_FOUR(d) ZERO(d); ZERO(d+1); ZERO(d+2); ZERO(d+3)

// Signed bytes: the dot products of each four, and the products of the low or high eight in 16 bits.
#define SDOT_LANE(d, n, m, lane) BY_LANE(0x4F80E000, d, n, m, lane)
#define SMULL_LOW(d, n, m) NEON(0x0E20C000, d, n, m)
#define SMULL_HIGH(d, n, m) NEON(0x4E20C000, d, n, m)
#define SMLAL_LOW(d, n, m) NEON(0x0E208000, d, n, m)
#define SMLAL_HIGH(d, n, m) NEON(0x4E208000, d, n, m)

// SADALP4 adds each pair of 16-bit values in n to a 32-bit value in d.
#define SADALP4(d, n) NEON(0x4E606800, d, n, 0)

// LOAD_PAIR and STORE_PAIR move registers t and t+1, at a byte offset from the general register r.
#define LOAD_PAIR(t, r, offset) WORD $(0xAD400000 | (((offset)/16)<<15) | ((t+1)<<10) | ((r)<<5) | (t))
#define STORE_PAIR(t, r, offset) WORD $(0xAD000000 | (((offset)/16)<<15) | ((t+1)<<10) | ((r)<<5) | (t))
#define LOAD_FOUR(t, r, offset) LOAD_PAIR(t, r, offset); LOAD_PAIR(t+2, r, offset+32)
#define STORE_FOUR(t, r) STORE_PAIR(t, r, 0); STORE_PAIR(t+2, r, 32)

// These apply OP to four consecutive registers, from d and n on. The last operand is one register, or four.
#define EACH(OP, d, n) OP(d, n); OP(d+1, n+1); OP(d+2, n+2); OP(d+3, n+3)
#define EACH_WITH(OP, d, n, m) OP(d, n, m); OP(d+1, n+1, m); OP(d+2, n+2, m); OP(d+3, n+3, m)
#define EACH_PAIR(OP, d, n, m) OP(d, n, m); OP(d+1, n+1, m+1); OP(d+2, n+2, m+2); OP(d+3, n+3, m+3)
#define EACH_LANE(OP, d, n, m, lane) OP(d, n, m, lane); OP(d+1, n+1, m, lane); OP(d+2, n+2, m, lane); OP(d+3, n+3, m, lane)
