package backend

// Details is what a driver knows about a device, for `gpuarr devices -v`. What it does not know is zero.
type Details struct {
	Platform      string   `json:"platform"`
	Version       string   `json:"version"`
	Driver        string   `json:"driver_version"`
	Compiler      string   `json:"compiler,omitzero"`
	PCI           string   `json:"pci_id,omitzero"`
	UUID          string   `json:"uuid,omitzero"`
	FreeBytes     int      `json:"free_bytes,omitzero"`
	LargestBytes  int      `json:"largest_allocation_bytes"`
	LocalBytes    int      `json:"local_memory_bytes"`
	ConstantBytes int      `json:"constant_memory_bytes"`
	GroupSize     int      `json:"max_group_size"`
	GroupShape    [3]int   `json:"max_group_shape"`
	Groups        [3]int   `json:"max_groups,omitzero"`
	FP16          bool     `json:"fp16"`
	FP64          bool     `json:"fp64"`
	IL            string   `json:"intermediate_languages,omitzero"`
	Extensions    []string `json:"extensions,omitzero"`
	ImageFormats  []string `json:"image_formats,omitzero"`
}
