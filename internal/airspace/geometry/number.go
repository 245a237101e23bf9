package geometry

import (
	"cmp"
	"math/big"
)

// number lets the separation test be written once and run twice: quickly in floats, and exactly in
// rationals when floats are too close to call.
type number[N any] interface {
	of(int64) N
	add(N) N
	sub(N) N
	mul(N) N
	div(N) N
	sign() int
}

type approximate float64

func (approximate) of(n int64) approximate          { return approximate(n) }
func (a approximate) add(b approximate) approximate { return a + b }
func (a approximate) sub(b approximate) approximate { return a - b }
func (a approximate) mul(b approximate) approximate { return a * b }
func (a approximate) div(b approximate) approximate { return a / b }
func (a approximate) sign() int                     { return cmp.Compare(a, 0) }

type exact struct{ *big.Rat }

func (exact) of(n int64) exact    { return exact{big.NewRat(n, 1)} }
func (a exact) add(b exact) exact { return exact{new(big.Rat).Add(a.Rat, b.Rat)} }
func (a exact) sub(b exact) exact { return exact{new(big.Rat).Sub(a.Rat, b.Rat)} }
func (a exact) mul(b exact) exact { return exact{new(big.Rat).Mul(a.Rat, b.Rat)} }
func (a exact) div(b exact) exact { return exact{new(big.Rat).Quo(a.Rat, b.Rat)} }
func (a exact) sign() int         { return a.Sign() }

func whole[N number[N]](n int64) N {
	var kind N
	return kind.of(n)
}

type triple[N number[N]] [3]N

func (a triple[N]) dot(b triple[N]) N {
	return a[0].mul(b[0]).add(a[1].mul(b[1])).add(a[2].mul(b[2]))
}

func (a triple[N]) sub(b triple[N]) triple[N] {
	return triple[N]{a[0].sub(b[0]), a[1].sub(b[1]), a[2].sub(b[2])}
}
