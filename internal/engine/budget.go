package engine

// Budget returns the memory that the job may use.
func (h *Host) Budget() int {
	budget, _ := h.scriptLimit()
	return budget
}
