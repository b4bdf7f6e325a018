package inspect

import (
	"fmt"
	"strings"
)

// shades run from the least value to the greatest.
const shades = " ░▒▓█"

var markSigns = [...]rune{markBelow: '-', markAbove: '+', markNaN: '?'}

// renderShades draws a picture without colour. A character stands for two pixels, one above the other.
func renderShades(p *Picture, zoom int) string {
	var text strings.Builder
	ramp := []rune(shades)
	for y := 0; y < p.height*zoom; y += 2 {
		for x := range p.width * zoom {
			upper, upperMark := p.under(x/zoom, y/zoom)
			lower, lowerMark := p.under(x/zoom, min((y+1)/zoom, p.height-1))
			if kind := max(upperMark.kind, lowerMark.kind); kind != 0 {
				text.WriteRune(markSigns[kind])
				continue
			}
			level := int((p.brightness(upper) + p.brightness(lower)) / 2 * float64(len(ramp)))
			text.WriteRune(ramp[min(max(level, 0), len(ramp)-1)])
		}
		text.WriteByte('\n')
	}
	fmt.Fprintf(&text, "%.6g [%s] %.6g", p.Low, shades, p.High)
	if p.HasNaN {
		fmt.Fprintf(&text, "  %c nan", markSigns[markNaN])
	}
	if p.HasInf {
		fmt.Fprintf(&text, "  %c -inf  %c inf", markSigns[markBelow], markSigns[markAbove])
	}
	return text.String() + "\n"
}

// brightness is from 0 to 1. Colours are weighted as the eye does, and alpha is ignored.
func (p *Picture) brightness(values []float64) float64 {
	if p.Channels == 1 {
		return p.position(values[0])
	}
	return 0.299*p.position(values[0]) + 0.587*p.position(values[1]) + 0.114*p.position(values[2])
}
