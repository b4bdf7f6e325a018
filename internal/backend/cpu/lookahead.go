package cpu

// lookahead fetches the next block's memory a little before each instruction of this one. Left to
// itself, the processor would wait for memory in the first instruction and let it idle in the others.
type lookahead struct {
	prefetch func([]byte)
	wanted   [][]byte
	turns    int // left to spread them over
}

func (l *lookahead) restart(turns int) { l.wanted, l.turns = l.wanted[:0], turns }

func (l *lookahead) add(data []byte) {
	if l.prefetch != nil {
		l.wanted = append(l.wanted, data)
	}
}

func (l *lookahead) fetchSome() {
	if l.turns <= 0 {
		return
	}
	for i, data := range l.wanted {
		if n := len(data) / l.turns; n > 0 {
			l.prefetch(data[:n])
			l.wanted[i] = data[n:]
		}
	}
	l.turns--
}
