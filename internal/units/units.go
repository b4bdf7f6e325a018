// Package units reads and prints byte counts.
package units

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Binary multiples.
const (
	KiB = 1 << 10
	MiB = 1 << 20
	GiB = 1 << 30
)

const prefixes = "KMGTPE"

// Parse reads a size such as 4096, 512M, 2GiB or 1.5g. Every prefix is a power of 1024.
func Parse(text string) (int, error) {
	m := regexp.MustCompile(`^(\d+\.?\d*|\.\d+) ?(?:([` + prefixes + `])I?)?B?$`).
		FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text)))
	if m == nil {
		return 0, fmt.Errorf("%q is not a size such as 512M, 2GiB or 1.5g", text)
	}
	size, err := strconv.ParseFloat(m[1], 64)
	if m[2] != "" {
		size *= float64(int(KiB) << (10 * strings.Index(prefixes, m[2])))
	}
	if err != nil || size >= 1<<62 {
		return 0, fmt.Errorf("%q is too large a size", text)
	}
	return int(size), nil
}

// Format prints a size with a binary prefix and at most one decimal.
func Format(size int) string {
	if size < KiB {
		return fmt.Sprintf("%d B", size)
	}
	value, prefix := float64(size)/KiB, 0
	for ; value >= KiB-0.05; prefix++ {
		value /= KiB
	}
	return fmt.Sprintf("%s %ciB", strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0"), prefixes[prefix])
}

// Count prints a number and a noun in the matching form: "1 tile", "2 tiles".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
