//go:build !amd64 && !arm64

package simd

func supported() []*Kernels { return nil }
