package gpu

import (
	"fmt"

	"gpuarr/internal/kernel"
)

// specialised returns a kernel of one of gpuarr's own programs, compiled with some lines of #define before it, or found in the cache on disk.
func (d *Device) specialised(file, defines, name string) (loadedKernel, error) {
	return d.kernel(file+"\n"+defines+name, name, func() (module Module, err error) {
		c := d.driver.Compiler()
		source := fmt.Sprintf("%s%s#line 1 %q\n%s", kernelFile("portable.h"), defines, file, kernelFile(file))
		p := &kernel.Program{Dialect: c.Language(), Files: []kernel.File{{Name: file, Text: source}}, Strict: true, Generated: true}
		_, err = Compile(c, p, func(binary *kernel.Binary) (err error) {
			module, err = d.driver.Load(binary)
			return err
		})
		if err == nil {
			d.programs = append(d.programs, module)
		}
		return module, err
	})
}
