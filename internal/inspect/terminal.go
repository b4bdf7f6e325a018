package inspect

import (
	"fmt"
	"image"
	"image/color"
	"strings"
)

// Terminal is a screen that a picture can be drawn on, at two pixels to a character.
type Terminal struct {
	Columns, Lines int
	TrueColour     bool // or else it has xterm's 256 colours
	NoColour       bool // it gets no escape sequences
}

const plainColours = "\x1b[0m"

// Bounds returns the most pixels that leave space for the legend and a prompt.
func (t Terminal) Bounds() image.Point { return image.Pt(max(t.Columns, 1), 2*max(t.Lines-3, 1)) }

// Render returns the text that draws a picture, enlarged if it is small, and its legend.
func (t Terminal) Render(p *Picture) string {
	const largest = 8
	zoom := max(min(t.Bounds().X/p.width, t.Bounds().Y/p.height, largest), 1)
	if t.NoColour {
		return renderShades(p, zoom)
	}
	at := func(x, y int) color.NRGBA {
		// What is transparent shows a chequerboard.
		c, grey := p.pixel(x/zoom, y/zoom), uint8(0x66+0x33*((x/4+y/4)%2))
		return blend(color.NRGBA{grey, grey, grey, 0xff}, c, float64(c.A)/0xff)
	}
	var text strings.Builder
	for y := 0; y < p.height*zoom; y += 2 {
		last := ""
		for x := range p.width * zoom {
			colours := t.code(38, at(x, y))
			if y+1 < p.height*zoom {
				colours += t.code(48, at(x, y+1))
			}
			if colours != last {
				text.WriteString(colours)
			}
			text.WriteString("▀")
			last = colours
		}
		text.WriteString(plainColours + "\n")
	}
	return text.String() + t.legend(p) + "\n"
}

func (t Terminal) legend(p *Picture) string {
	const steps = 24
	swatch := func(c color.NRGBA) string { return t.code(38, c) + "█" + plainColours }
	text := fmt.Sprintf("%.6g ", p.Low)
	for i := range steps {
		c := p.shade(float64(i) / (steps - 1))
		grey := uint8(i * 0xff / (steps - 1))
		if p.Channels > 1 {
			c = color.NRGBA{grey, grey, grey, 0xff}
		}
		text += swatch(c)
	}
	text += fmt.Sprintf(" %.6g", p.High)
	if p.HasNaN {
		text += "  " + swatch(markColours[markNaN]) + " nan"
	}
	if p.HasInf {
		text += "  " + swatch(markColours[markBelow]) + " -inf  " + swatch(markColours[markAbove]) + " inf"
	}
	return text
}

// code returns the escape sequence that sets the foreground (38) or the background (48).
func (t Terminal) code(layer int, c color.NRGBA) string {
	if t.TrueColour {
		return fmt.Sprintf("\x1b[%d;2;%d;%d;%dm", layer, c.R, c.G, c.B)
	}
	// The 256 colours hold a cube with the levels 0, 95, 135, 175, 215 and 255, and 24 greys from 8 in steps of 10.
	if brightest := max(c.R, c.G, c.B); brightest-min(c.R, c.G, c.B) < 16 && brightest > 4 && brightest < 243 {
		return fmt.Sprintf("\x1b[%d;5;%dm", layer, 232+(int(brightest)-3)/10)
	}
	level := func(v uint8) int {
		if v < 115 {
			return min(int(v)/48, 1)
		}
		return (int(v) - 35) / 40
	}
	return fmt.Sprintf("\x1b[%d;5;%dm", layer, 16+36*level(c.R)+6*level(c.G)+level(c.B))
}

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
