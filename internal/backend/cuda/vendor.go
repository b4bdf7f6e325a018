package cuda

import (
	"sync"

	"gpuarr/internal/dylib"
	"gpuarr/internal/errs"
)

// vendor holds NVIDIA's libraries for a device. Each is looked for when it is first wanted, and stays nil if there is none.
type vendor struct {
	findBLAS, findFFT sync.Once
	blas              *cublas
	fft               *cufft
}

// loadLibrary binds a table to the first library of some name that works, as one for a newer driver does not.
func (d *driver) loadLibrary(name, variable string, table any, works func() bool) (ok bool) {
	for path := range libraries(name, variable) {
		if dylib.Load(table, path) != nil {
			continue
		}
		err := d.do("starting "+name, func() result {
			ok = works()
			return success
		})
		if ok || err != nil {
			break
		}
	}
	return ok
}

// closeLibraries releases what the libraries hold on the device.
func (d *driver) closeLibraries() error {
	return d.do("closing the GPU's libraries", func() result {
		if l := d.vendor.blas; l != nil {
			l.api.Destroy(l.handle)
		}
		if l := d.vendor.fft; l != nil {
			l.destroyPlans()
		}
		return success
	})
}

func libraryError(err error, variable string) error {
	return errs.WithHint(err, "with %s=none, gpuarr uses its own kernels instead", variable)
}
