package cli

import (
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/launch"
	"gpuarr/internal/script"
	"gpuarr/internal/store"
)

func evalCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "eval EXPR [NAME=VALUE]...",
		Short: "Work out a NumPy expression, in as few passes as it allows",
		Long: `Work out a NumPy expression, in as few passes as it allows.

A value is a number if it reads as one, and otherwise the name of an input.
NumPy's names need no np. before them. On a terminal the result is printed.`,
		Example: `  gpuarr eval '(x - x.mean(0)) / x.std(0)' x=features.npy -o z.npy
  gpuarr eval 'where(a > t, a, 0).astype(float16)' a=scores.npy t=0.5 -o kept.npy
  gpuarr eval 'x[y == 3]' x=images.npy y=labels.npy -o threes.npy
  gpuarr eval '-log(abs(x)).mean()' x=features.npy --print`,
		Args: takes(1, 1<<16),
	}
	output, texts := outputFlag(command), textFlag(command)
	prints := command.Flags().Bool("print", false, "print the result as print does; with -o it is saved too")
	return asJob(command, func(j *engine.Job, args []string) error {
		bindings, err := parseArguments(args[1:], *texts)
		if err != nil {
			return err
		}
		program, err := script.ParseExpression(args[0])
		if err != nil {
			return errs.Usagef("%w", err)
		}
		// A driver starts while the graph is built.
		if err := j.StartDevice(engine.ForFiles); err != nil {
			return err
		}
		host, saves := engine.NewHost(j), command.Flags().Changed("output")
		if *prints && saves && *output != "" {
			return program.Print(bindings, host, *output)
		}
		if !saves && (*prints || screen{}.isTerminal()) {
			return program.Print(bindings, host, "")
		}
		result, err := program.Evaluate(bindings, host)
		if err != nil {
			return err
		}
		return j.Save(*output, result)
	})
}

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run SCRIPT [NAME=VALUE]..." + passesArguments,
		Short: "Run a script in a subset of Python with NumPy; no Python is involved",
		Long: `Run a script in a subset of Python with NumPy; no Python is involved.

Each NAME is a variable: a number if its value reads as one, and otherwise a string,
which is loaded if it is used as an array. What follows -- is the script's
sys.argv. Outputs appear only if all of the script succeeds.`,
		Example: `  gpuarr run prepare.py
  gpuarr run join.py -- recordings/ --gain 2
  gpuarr run --check analysis.py
  gpuarr run heat.py steps=1000 start=plate.npy --device cuda
  echo 'print(x.mean(0))' | gpuarr run - x=features.npy`,
		Args: takes(1, 1<<16),
	}
	texts := textFlag(command)
	onlyChecks := command.Flags().Bool("check", false, "run nothing, and list all that the script needs and gpuarr lacks")
	return asJob(command, func(j *engine.Job, args []string) error {
		bindings, err := parseRunArguments(args, *texts)
		if err != nil {
			return err
		}
		args = bindings.Argv
		name, text, err := readScript(args[0])
		if err != nil {
			return errs.File(name, err)
		}
		host := engine.NewHost(j)
		host.LoadKernel = launch.Loader(j)
		program, err := script.ParseScript(name, text, host)
		if err != nil {
			return err
		}
		if err := program.Check(bindings, *onlyChecks); err != nil || *onlyChecks {
			j.Done = true
			return err
		}
		j.Recipe = append(j.Recipe, program.Texts()...)
		if files, found := program.Kernels(); found {
			// A script that came through a pipe cannot be read again by a worker.
			if isRegular(args[0]) && needsSupervisor(command) {
				j.Done = true
				return supervise()
			}
			if err := launch.StartDeviceFor(j, files); err != nil {
				return err
			}
		}
		if err := j.StartDevice(engine.ForFiles); err != nil {
			return err
		}
		var status script.Exit
		err = program.Run(bindings, host)
		if errors.As(err, &status) {
			return exitStatus(status)
		}
		return err
	})
}

func textFlag(command *cobra.Command) *[]string {
	return command.Flags().StringArray("text", nil, "bind `NAME=VALUE` as a string, even if it reads as a number or names a file")
}

// parseArguments reads the NAME=VALUE arguments, and those given by --text.
func parseArguments(values, texts []string) (script.Arguments, error) {
	all, err := parseBindings(slices.Concat(values, texts))
	if err != nil {
		return script.Arguments{}, err
	}
	return script.Arguments{Values: all[:len(values)], Texts: all[len(values):]}, nil
}

// parseRunArguments reads the script's name, the NAME=VALUE arguments, and those after "--", which also bind if they can.
func parseRunArguments(args, texts []string) (script.Arguments, error) {
	own, passed := args, []string(nil)
	if i := slices.Index(args, "--"); i >= 0 {
		own, passed = args[:i], args[i+1:]
	}
	if len(own) == 0 && len(passed) == 0 {
		return script.Arguments{}, errs.Usagef("missing SCRIPT")
	} else if len(own) == 0 {
		own, passed = passed[:1], passed[1:]
	}
	all, err := parseArguments(own[1:], texts)
	if err != nil {
		return all, errs.WithHint(err, "a script's own arguments go after --")
	}
	all.Argv, all.Values = slices.Concat(own[:1], passed), slices.Clip(all.Values)
	for _, arg := range passed {
		b, ok := script.SplitBinding(arg)
		if ok && !slices.ContainsFunc(slices.Concat(all.Values, all.Texts), func(other script.Binding) bool { return other.Name == b.Name }) {
			all.Values = append(all.Values, b)
		}
	}
	return all, nil
}

func parseBindings(args []string) (bindings []script.Binding, err error) {
	for _, arg := range args {
		b, ok := script.SplitBinding(arg)
		if !ok {
			return nil, withOutputHint(errs.Usagef("%.60q is not NAME=VALUE", arg), arg)
		}
		if slices.ContainsFunc(bindings, func(other script.Binding) bool { return other.Name == b.Name }) {
			return nil, errs.Usagef("%s is given twice", b.Name)
		}
		bindings = append(bindings, b)
	}
	return bindings, nil
}

func readScript(path string) (name, text string, err error) {
	if path == store.StandardStream {
		text, err = script.ReadText(os.Stdin)
		return "stdin", text, err
	}
	file, err := os.Open(path)
	if err != nil {
		return path, "", err
	}
	defer file.Close()
	text, err = script.ReadText(file)
	return path, text, err
}
