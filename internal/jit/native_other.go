//go:build !amd64 && !arm64

package jit

import "unsafe"

func native() []*Compiler { return nil }

func call(*byte, *unsafe.Pointer, *uint64, *byte, int) { panic("there is no assembler") }

func publish(*byte, int) {}
