package csv

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"sync"
)

// number is a decimal number: mantissa times ten to the exponent.
type number struct {
	mantissa uint64
	exponent int
	negative bool
	integer  bool // it is spelled with digits alone
	long     bool // it has more digits than the mantissa holds
}

// maxDigits fit a mantissa, whatever they are.
const maxDigits = 19

// scanNumber reads the number that text starts with, and returns its length, or zero if there is none.
// The mark is the decimal point; with zero there is none.
func scanNumber(text []byte, mark byte) (n number, size int) {
	if len(text) == 0 {
		return n, 0
	}
	// Signs come at random, so no branch depends on them.
	n.negative = text[0] == '-'
	start := int(boolByte(n.negative) | boolByte(text[0] == '+'))
	var at int
	n.mantissa, at = scanDigits(text, start, 0)
	digits := at - start
	n.integer = at == len(text) || text[at] != mark || mark == 0
	if !n.integer {
		point := at
		n.mantissa, at = scanDigits(text, at+1, n.mantissa)
		n.exponent = point + 1 - at
		digits -= n.exponent
	}
	if digits == 0 {
		return n, 0
	}
	for i := start; digits > maxDigits && i < at && (text[i] == '0' || text[i] == mark); i++ {
		if text[i] == '0' {
			digits--
		}
	}
	n.long = digits > maxDigits
	if at < len(text) && text[at]|0x20 == 'e' {
		exponent, size := scanExponent(text[at:])
		n.exponent, n.integer, at = n.exponent+exponent, n.integer && size == 0, at+size
	}
	return n, at
}

func isDigit(c byte) bool { return c-'0' <= 9 }

var wholePowers = [16]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// leadingDigits returns how many of the eight bytes in a word are digits before one is not, and their value.
func leadingDigits(word uint64) (value uint64, count int) {
	const ones = 0x0101010101010101
	digits := word ^ '0'*ones
	count = bits.TrailingZeros64((digits|(digits+(0x7f-9)*ones))&(0x80*ones)) / 8
	digits <<= uint(64 - 8*count)
	pairs := digits * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	fours := pairs * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return fours * (1e4<<32 + 1) >> 32, count
}

// scanDigits appends the digits from an offset on to a mantissa.
func scanDigits(text []byte, at int, mantissa uint64) (uint64, int) {
	for at+8 <= len(text) {
		value, count := leadingDigits(binary.LittleEndian.Uint64(text[at:]))
		mantissa, at = mantissa*wholePowers[count&15]+value, at+count
		if count < 8 {
			return mantissa, at
		}
	}
	for ; at < len(text) && isDigit(text[at]); at++ {
		mantissa = 10*mantissa + uint64(text[at]-'0')
	}
	return mantissa, at
}

// scanExponent reads such text as "e-7", and returns its length, or zero if it has no digits.
func scanExponent(text []byte) (exponent, size int) {
	const huge = 1 << 40 // more than any row has digits
	at, sign := 1, 1
	if at < len(text) && (text[at] == '-' || text[at] == '+') {
		sign, at = int(','-int8(text[at])), 2 // the comma lies between the two signs
	}
	for ; at < len(text) && isDigit(text[at]); at++ {
		exponent, size = min(10*exponent+int(text[at]-'0'), huge), at+1
	}
	return sign * exponent, size
}

// int returns the value of an integer that fits.
func (n number) int() (int64, bool) {
	if n.negative {
		return -int64(n.mantissa), n.integer && !n.long && n.mantissa <= 1<<63
	}
	return int64(n.mantissa), n.integer && !n.long && n.mantissa < 1<<63
}

// rounds reports whether the number is an integer that no float64 equals, or is so large that it may be.
func (n number) rounds() bool {
	return n.integer && (n.long || n.mantissa >= 1<<63 || bits.Len64(n.mantissa)-bits.TrailingZeros64(n.mantissa) > 53)
}

var exactPowers = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

// float returns the nearest float64. It needs the number's text for the rare cases that it leaves to package strconv.
func (n number) float(text []byte) float64 {
	v, ok := float64(int64(n.mantissa)), !n.long
	switch {
	case !ok || n.mantissa == 0:
	case n.mantissa < 1<<53 && -len(exactPowers) < n.exponent && n.exponent <= 0:
		v /= exactPowers[-n.exponent] // both are exact, so there is one rounding
	default:
		v, ok = scale(n.mantissa, n.exponent)
	}
	if !ok {
		v, _ = strconv.ParseFloat(string(bytes.Replace(text, []byte{','}, []byte{'.'}, 1)), 64) // out of range is infinite
		return v
	}
	return math.Float64frombits(math.Float64bits(v) | uint64(boolByte(n.negative))<<63)
}

// shortWindow is how much text shortFloats needs from the start of a number on.
const shortWindow = 24

// shortFloats stores the numbers at the start of text that are like -123.456, with up to seven digits on each side,
// and have a delimiter or the end of a line after them. It returns how many bytes of each it has dealt with.
// Most tables hold little else, and this is quicker than scanNumber.
func shortFloats(text, elements []byte, mark, delimiter byte) (read, stored int) {
	for stored+8 <= len(elements) && read+shortWindow <= len(text) {
		window := (*[shortWindow]byte)(text[read:])
		sign := int(boolByte(window[0] == '-'))
		whole, wholeCount := leadingDigits(binary.LittleEndian.Uint64(window[sign&1:]))
		point := sign&1 + wholeCount&7
		fraction, count := leadingDigits(binary.LittleEndian.Uint64(window[point+1:]))
		end := point + 1 + count&7
		if window[point] != mark || (wholeCount|count)&8 != 0 || count == 0 || window[end] != delimiter && (stored+8 < len(elements) || window[end] > '\r') {
			break
		}
		v := float64(int64(whole*wholePowers[count&7]+fraction)) / exactPowers[count&7]
		binary.LittleEndian.PutUint64(elements[stored:], math.Float64bits(v)|uint64(sign)<<63)
		read, stored = read+end+1, stored+8
	}
	return read, stored
}

const minPower, maxPower = -330, 310

// powers has the first 64 bits of each power of ten.
var (
	powers     [maxPower - minPower]uint64
	powersOnce sync.Once
)

func fillPowers() {
	power, ten := big.NewInt(1), big.NewInt(10)
	leading := func(x *big.Int) uint64 { return x.Rsh(x, uint(x.BitLen()-64)).Uint64() }
	for e := 0; e <= -minPower; e++ {
		if e < maxPower {
			powers[e-minPower] = leading(new(big.Int).Lsh(power, 64))
		}
		inverse := new(big.Int).Lsh(big.NewInt(1), uint(power.BitLen()+64))
		powers[-e-minPower] = leading(inverse.Quo(inverse, power))
		power.Mul(power, ten)
	}
}

// scale returns a mantissa that is not zero times a power of ten, by Eisel and Lemire's method. The product with the
// power's first bits is low by less than one unit of its upper word. It gives up where that could change the rounding.
func scale(mantissa uint64, exponent int) (float64, bool) {
	if exponent < minPower || exponent >= maxPower {
		return 0, false
	}
	powersOnce.Do(fillPowers)
	zeros := bits.LeadingZeros64(mantissa)
	high, low := bits.Mul64(mantissa<<zeros, powers[exponent-minPower])
	// 54 bits are kept: the last decides the rounding.
	dropped := 9 + uint(high>>63)
	kept, rest := high>>dropped, high&(1<<(dropped+1)-1)
	half := uint64(1) << dropped
	const log2Of10 = 217706 // times 2^16
	biased := log2Of10*exponent>>16 + 63 + 1023 + int(high>>63) - zeros
	if rest == half-1 || rest == half && low == 0 || biased < 1 || biased > 2045 {
		return 0, false
	}
	// The mantissa's leading bit, and any carry out of it, add to the exponent.
	return math.Float64frombits(uint64(biased-1)<<52 + (kept+1)>>1), true
}
