//go:build !amd64 && !arm64

package cpu

func linearSets() []linearKernels { return []linearKernels{portableLinear} }
