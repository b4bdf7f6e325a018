package syntax

// About what parsing takes, in bytes.
const (
	tokenBytes = 40
	nodeBytes  = 224 // with its value, and its place in the node above
	textCopies = 2   // the text itself, and the strings that are made from it
	// Memory is asked for in steps of this size.
	reserveStep = 64 << 10
)

// meter counts the memory of a parse, and asks for it before it is taken. The zero value allows any amount.
type meter struct {
	reserve        func(bytes int) error
	used, reserved int
}

// add counts more bytes, and fails at some place if they are refused.
func (m *meter) add(at Position, bytes int) {
	m.used += bytes
	if m.reserve == nil || m.used <= m.reserved {
		return
	}
	m.reserved = m.used + reserveStep
	if err := m.reserve(m.reserved); err != nil {
		fail(at, "%w", err)
	}
}
