//go:build !amd64

package cpu

func sortSets[K word]() []*sortKernels[K] { return []*sortKernels[K]{portableSortKernels[K]()} }
