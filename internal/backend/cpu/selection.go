package cpu

import (
	"math/bits"
	"slices"
)

// For more places than this in a row, sorting it is quicker than selecting.
const maxSelected = 8

// selectValues puts at some places of dst the elements that sorting src would put there.
func selectValues[K word](dst, src, spare []K, code keyCode[K], places []int) {
	code.encode(dst, src)
	selectWords(dst, spare, 0, places, 2*bits.Len(uint(len(dst))))
	for _, place := range places {
		code.decode(dst[place : place+1])
	}
}

// selectWords is quickselect, for words that start at some place of their row. After some tries it sorts, so no input is slow.
func selectWords[K word](words, spare []K, first int, places []int, tries int) {
	for ; len(places) > 0; tries-- {
		if len(words) <= maxInserted || tries == 0 {
			sortWords(words, spare, 0)
			return
		}
		pivot := pivotFor(words, places[len(places)/2]-first)
		less := partition(words, pivot)
		rest := less
		if less <= len(words)/16 && pivot < ^K(0) { // many may equal the pivot, and those are where they belong
			rest += partition(words[less:], pivot+1)
		} else if less == 0 {
			return
		}
		below, _ := slices.BinarySearch(places, first+less)
		above, _ := slices.BinarySearch(places, first+rest)
		selectWords(words[:less], spare, first, places[:below], tries-1)
		words, first, places = words[rest:], first+rest, places[above:]
	}
}

// pivotFor returns the word of a sample that should lie near some place, and a little towards the middle so that the larger side goes.
func pivotFor[K word](words []K, place int) K {
	var buffer [15]K
	sample := buffer[:3]
	if len(words) >= 512 {
		sample = buffer[:]
	}
	step := len(words) / len(sample)
	for i := range sample {
		sample[i] = words[i*step+step/2]
	}
	insertionSort(sample)
	at, middle := min(place/step, len(sample)-1), len(sample)/2
	return sample[at+max(min(middle-at, 1), -1)]
}

// partition moves the words that are less than a pivot to the front, with no branch, and returns how many they are.
func partition[K word](words []K, pivot K) (less int) {
	for i, w := range words {
		words[i] = words[less]
		words[less] = w
		less += oneIf(w < pivot)
	}
	return less
}
