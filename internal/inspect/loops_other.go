//go:build !amd64

package inspect

func fastBounds[T float32 | float64]([]T, *[3 * lanes]T) int { return 0 }

func fastSpread[T number]([]T, *binning, *sums, []byte) int { return 0 }

func fastGaps[T float32 | float64](_, _ []T, _ Tolerance) (gaps, bool) { return gaps{}, false }

func fastCount([]byte, []int) int { return 0 }
