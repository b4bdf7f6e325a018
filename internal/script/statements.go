package script

import (
	"errors"
	"slices"

	"gpuarr/internal/syntax"
)

// flow says where control goes after a statement.
type flow int

const (
	flowNext flow = iota
	flowBreak
	flowContinue
	flowReturn
)

// action runs a statement.
type action func(in *interpreter) flow

// block is statements that follow one another.
type block []action

// run runs statements up to the first that does not lead to the next.
func (b block) run(in *interpreter) flow {
	held := len(in.held)
	for _, statement := range b {
		f := statement(in)
		if len(in.held) != held || len(in.lines) > 0 {
			in.endStatement(held)
		}
		if f != flowNext {
			return f
		}
	}
	return flowNext
}

// endStatement lets go of what has been held since held had some length, and has any work done that is due.
func (in *interpreter) endStatement(held int) {
	if len(in.deferred) > 0 {
		in.settle() // while their operands are still held
	}
	in.release(held)
	in.flushIfDue()
	in.release(held)
}

func (c *compiler) block(nodes []*syntax.Node) (b block) {
	for _, n := range nodes {
		if statement := c.statement(n); statement != nil {
			b = append(b, statement)
		}
	}
	return b
}

// statement returns nil for one that does nothing.
func (c *compiler) statement(n *syntax.Node) action {
	defer c.descend()()
	switch n.Kind {
	case syntax.Pass, syntax.Global, syntax.Nonlocal, syntax.Literal:
		return nil
	case syntax.Break:
		return func(*interpreter) flow { return flowBreak }
	case syntax.Continue:
		return func(*interpreter) flow { return flowContinue }
	case syntax.Return:
		return c.returning(n)
	case syntax.Assign:
		return c.orTypedStore(n, c.orMasked(n, c.assign(n)))
	case syntax.Augmented:
		return c.orTypedStore(n, c.orMasked(n, c.augment(n)))
	case syntax.Delete:
		return c.deletion(n.Args)
	case syntax.If:
		return c.branch(n)
	case syntax.While:
		return c.while(n)
	case syntax.For:
		over, loop := c.expression(n.Args[1]), c.loop(n)
		return func(in *interpreter) flow {
			v := in.keep(over(in))
			in.at = n.Args[1].Position
			return loop.run(in, v)
		}
	case syntax.Item:
		return c.item(n)
	case syntax.Assert:
		return c.assert(n)
	case syntax.Raise:
		return c.raise(n)
	case syntax.Try:
		return c.try(n)
	case syntax.Finally:
		return c.finally(n)
	case syntax.With:
		return c.with(n)
	case syntax.Import:
		return c.importing(n)
	}
	value := c.expression(n)
	return func(in *interpreter) flow {
		value(in)
		return flowNext
	}
}

func (c *compiler) returning(n *syntax.Node) action {
	value := c.expression(n.Args[0])
	return func(in *interpreter) flow {
		v := value(in)
		in.scope.result = v
		return flowReturn
	}
}

func (c *compiler) branch(n *syntax.Node) action {
	test, yes, no := c.test(n.Args[0]), c.block(n.Body), c.block(n.Else)
	return func(in *interpreter) flow {
		held := len(in.held)
		chosen := no
		if test(in) {
			chosen = yes
		}
		if len(in.held) != held {
			in.endStatement(held)
		}
		return chosen.run(in)
	}
}

func (c *compiler) assert(n *syntax.Node) action {
	test, message := c.test(n.Args[0]), c.values(n.Args[1:])
	return func(in *interpreter) flow {
		if test(in) {
			return flowNext
		}
		args, text := message(in), "the assertion failed"
		if len(args) > 0 {
			text += ": " + in.str(args[0])
		}
		in.at = n.Position
		panic(fault{&exception{kind: assertionError, args: args, err: errors.New(text)}})
	}
}

// repeating marks what is compiled as within a loop, until the function that it returns is called.
func (c *compiler) repeating() (end func()) {
	before := c.repeats
	c.repeats = true
	return func() { c.repeats = before }
}

// afterBreak returns the flow after a loop whose body has ended it with some flow.
func afterBreak(f flow) flow {
	if f == flowBreak {
		return flowNext
	}
	return f
}

func (c *compiler) while(n *syntax.Node) action {
	defer c.repeating()()
	test, body, otherwise := c.test(n.Args[0]), c.block(n.Body), c.block(n.Else)
	return func(in *interpreter) flow {
		held, progress, f := len(in.held), in.startLoop(0), flowNext
		for f != flowBreak && f != flowReturn && test(in) {
			in.release(held)
			progress.done++
			f = body.run(in)
		}
		in.loops = in.loops[:len(in.loops)-1]
		if f == flowBreak || f == flowReturn {
			return afterBreak(f)
		}
		return otherwise.run(in)
	}
}

// forLoop is a for statement apart from what it goes over.
type forLoop struct {
	at              syntax.Position
	store           storer
	body, otherwise block
}

func (c *compiler) loop(n *syntax.Node) *forLoop {
	defer c.repeating()()
	return &forLoop{n.Position, c.target(n.Args[0]), c.block(n.Body), c.block(n.Else)}
}

func (l *forLoop) run(in *interpreter, over Value) flow {
	progress := in.startLoop(in.likelyLength(over))
	f, ended := flowNext, false
	if numbers, ok := over.(span); ok {
		for i := 0; i < numbers.count && !ended; i++ {
			progress.done++
			l.store(in, in.boxInt(numbers.start+i*numbers.step))
			f = l.body.run(in)
			ended = f == flowBreak || f == flowReturn
		}
	} else {
		items := in.iterator(over)
		in.hold(items)
		for held := len(in.held); !ended; {
			in.at = l.at
			item, ok := items.next()
			if !ok {
				break
			}
			progress.done++
			l.store(in, item)
			in.release(held)
			f = l.body.run(in)
			ended = f == flowBreak || f == flowReturn
		}
	}
	in.loops = in.loops[:len(in.loops)-1]
	if ended {
		return afterBreak(f)
	}
	return l.otherwise.run(in)
}

// startLoop adds to the running loops. It uses the record of an earlier one again, as inner loops start often.
func (in *interpreter) startLoop(total int) *loopProgress {
	n := len(in.loops)
	in.loops = slices.Grow(in.loops, 1)[:n+1]
	if in.loops[n] == nil {
		in.loops[n] = new(loopProgress)
	}
	*in.loops[n] = loopProgress{total: total}
	return in.loops[n]
}
