//go:build !amd64 && !arm64

package cpu

func bestSIMD() simd { return portable }
