package cpu

import "gpuarr/internal/expr"

// linearKernels are the inner loops of the product and of the FFT for one instruction set. As with simd, the portable ones define the others.
type linearKernels struct {
	product func(expr.Type) productKernels
	fourier func(expr.Type) fourierKernels
}

var portableLinear = linearKernels{portableProduct, portableFourier}
