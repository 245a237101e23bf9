//go:build amd64 || arm64

package simd

import "math"

// geluConstants are read by the assembly. GELU(x) is x × Φ(x). With x held between the limits, Φ(x) is
// 1/2 + x × P(x²), where P is a minimax fit that makes Φ reach 0 and 1 there. GELU is then off by at most 0.0002.
var geluConstants = [...]float32{ //nolint:unused // The assembly reads it.
	-4, 4, 0.5,
	2.25885107e-08, -1.58884214e-06, 4.77641671e-05, -0.000812189901, 0.00876370046, -0.0645544247, 0.397870265, // P, highest power first
}

// expConstants are read by the assembly. With t = x × log₂e, the exponential of x is 2^round(t) × P(t - round(t)),
// where P is a least-squares fit. Keeping t above the limit avoids subnormal numbers, which are slow.
var expConstants = [...]float32{ //nolint:unused // The assembly reads it.
	math.Log2E, -60,
	0.00955398589, 0.0558710960, 0.240247043, 0.693127957, 0.999999437, // P, highest power first
}
