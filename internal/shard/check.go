package shard

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gpuarr/internal/errs"
)

// Check returns an error unless the output is complete and current, and with it
// the parts that are missing, if any part has been begun. It changes nothing.
func (j *Job) Check() ([]Part, error) {
	f := j.folder()
	count, done, err := f.progress(j.size())
	// This comes second because the last task renames the output before it removes the marks.
	if f.finished() {
		return nil, nil
	}
	if err != nil {
		return nil, errs.File(j.Name, err)
	}
	if count == 0 {
		return nil, errs.File(j.Name, errors.New("every part is missing"+f.whyNothing()))
	}
	parts := missing(done, count)
	if len(parts) == 0 {
		return []Part{{0, count}}, errs.WithHint(fmt.Errorf("%s: all %d parts are written, but it has not been renamed into place", j.Name, count),
			"running any part again does that")
	}
	return parts, errs.WithHint(fmt.Errorf("%s: missing %d of %d parts: %s", j.Name, len(parts), count, ranges(parts)),
		"running the job again does only those")
}

// missing returns, in order, the parts out of count that are not among done.
func missing(done []Part, count int) (parts []Part) {
	marked := make([]bool, count)
	for _, p := range done {
		if p.Count == count {
			marked[p.Index] = true
		}
	}
	for i := range count {
		if !marked[i] {
			parts = append(parts, Part{i, count})
		}
	}
	return parts
}

// ranges writes the indices of parts as "1,4-7".
func ranges(parts []Part) string {
	var items []string
	for len(parts) > 0 {
		n := 1
		for n < len(parts) && parts[n].Index == parts[0].Index+n {
			n++
		}
		item := strconv.Itoa(parts[0].Index)
		if n > 1 {
			item += "-" + strconv.Itoa(parts[n-1].Index)
		}
		items, parts = append(items, item), parts[n:]
	}
	return strings.Join(items, ",")
}
