package script

import (
	"fmt"
	"strings"
	"time"

	"gpuarr/internal/sys"
)

// started is the origin of time.perf_counter.
var started = time.Now()

func timeModule() []entry {
	var all []entry
	sinceStart := func() int64 { return int64(time.Since(started)) }
	for name, nanoseconds := range map[string]func() int64{
		"time": func() int64 { return time.Now().UnixNano() }, "perf_counter": sinceStart, "monotonic": sinceStart, "process_time": processTime,
	} {
		read := func(in *interpreter) int64 {
			in.awaitWork()
			return nanoseconds()
		}
		all = append(all,
			entry{name, "", 0, func(in *interpreter, _ []Value) Value { return float64(read(in)) / 1e9 }},
			entry{name + "_ns", "", 0, func(in *interpreter, _ []Value) Value { return int(read(in)) }},
		)
	}
	return append(all,
		entry{"sleep", "seconds", 0, func(in *interpreter, a []Value) Value {
			seconds := in.float(a[0])
			if !(seconds >= 0) {
				raise(valueError, "sleep length must be non-negative")
			}
			in.flushLines()
			time.Sleep(time.Duration(min(seconds, 1e9) * 1e9))
			return none{}
		}},
		entry{"localtime", "seconds?", 0, func(in *interpreter, a []Value) Value { return &clockTime{in.moment(a[0])} }},
		entry{"gmtime", "seconds?", 0, func(in *interpreter, a []Value) Value { return &clockTime{in.moment(a[0]).UTC()} }},
		entry{"ctime", "seconds?", 0, func(in *interpreter, a []Value) Value { return in.moment(a[0]).Format(time.ANSIC) }},
		entry{"asctime", "time?", 0, func(in *interpreter, a []Value) Value { return in.moment(a[0]).Format(time.ANSIC) }},
		entry{"strftime", "format time?", 0, func(in *interpreter, a []Value) Value { return strftime(text(a[0]), in.moment(a[1])) }},
	)
}

// timeitModule times functions, but no code in a string.
func timeitModule() []entry {
	now := func(in *interpreter, _ []Value) Value { return in.callValue(module("time").find("perf_counter")) }
	measure := func(in *interpreter, f, number Value) Value {
		if !isCallable(f) {
			failWithHint("give a lambda", "only a function can be timed, not %s", describe(f))
		}
		start := now(in, nil)
		for range in.each(in.python("range", number)) {
			in.callValue(f)
		}
		return in.binary("-", now(in, nil), start)
	}
	return []entry{
		{"default_timer", "", 0, now},
		{"timeit", "stmt * number=1000000", 0, func(in *interpreter, a []Value) Value { return measure(in, a[0], a[1]) }},
		{"repeat", "stmt * repeat=5 number=1000000", 0, func(in *interpreter, a []Value) Value {
			times := &list{}
			for range in.int(a[1]) {
				in.push(times, measure(in, a[0], a[2]))
			}
			return times
		}},
	}
}

// clockTime is time.struct_time.
type clockTime struct{ time.Time }

func (*clockTime) typeName() string { return "time.struct_time" }

func (t *clockTime) attribute(_ *interpreter, name string) Value {
	return map[string]Value{
		"tm_year": t.Year(), "tm_mon": int(t.Month()), "tm_mday": t.Day(), "tm_hour": t.Hour(), "tm_min": t.Minute(), "tm_sec": t.Second(),
		"tm_wday": (int(t.Weekday()) + 6) % 7, "tm_yday": t.YearDay(),
	}[name]
}

// moment returns the time that a struct_time or a count of seconds stands for; None is now.
func (in *interpreter) moment(v Value) time.Time {
	if t, ok := v.(*clockTime); ok {
		return t.Time
	} else if isNone(v) {
		return time.Now()
	}
	return time.UnixMilli(int64(in.float(v) * 1e3))
}

// timeLayouts gives Go's layout for each of strftime's directives.
var timeLayouts = map[byte]string{
	'Y': "2006", 'y': "06", 'm': "01", 'd': "02", 'e': "_2", 'j': "002", 'H': "15", 'I': "03", 'M': "04", 'S': "05", 'p': "PM",
	'a': "Mon", 'A': "Monday", 'b': "Jan", 'B': "January", 'c': time.ANSIC, 'x': "01/02/06", 'D': "01/02/06",
	'X': time.TimeOnly, 'T': time.TimeOnly, 'F': time.DateOnly, 'Z': "MST", 'z': "-0700", '%': "%",
}

func strftime(format string, t time.Time) string {
	var b strings.Builder
	for {
		before, rest, found := strings.Cut(format, "%")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		if rest == "" || timeLayouts[rest[0]] == "" {
			fail("the directive %%%.1s is not supported", rest)
		}
		fmt.Fprint(&b, t.Format(timeLayouts[rest[0]]))
		format = rest[1:]
	}
}

// processTime returns the nanoseconds that all threads have run for.
func processTime() int64 { return int64(sys.ProcessTime()) }
