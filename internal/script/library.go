package script

// group is some built-in functions, under the title that the manual gives them or the name of their module.
type group struct {
	title   string
	entries func() []entry
}

// seriesTitle is that of a group that the manual sums up by hand, as each of its functions has six names.
const seriesTitle = "Series"

// numpyGroups are NumPy's names. Of two entries with one name the later counts.
func numpyGroups() []group {
	return []group{
		{"Elementwise", elementwiseFunctions},
		{"Reductions", reductionFunctions},
		{"Views and copies", layoutFunctions},
		{"Shared memory", sharingFunctions},
		{"Joining and cutting", joiningFunctions},
		{"Rearranging", rearrangingFunctions},
		{"Creation", creationFunctions},
		{"Ranges", rangeFunctions},
		{"Grids", gridFunctions},
		{"Diagonals", matrixFunctions},
		{"Choosing", choiceFunctions},
		{"Closeness", closenessFunctions},
		{"Dtypes", typeFunctions},
		{"Dates", dateFunctions},
		{"Business days", businessDayFunctions},
		{"Strings", characterFunctions},
		{"Iterating", functionalFunctions},
		{"Settings", settingsFunctions},
		{"Order", sortingFunctions},
		{"Scans", scanFunctions},
		{"Picking", pickingFunctions},
		{"Counting", histogramFunctions},
		{"Statistics", statisticsFunctions},
		{"Products", productFunctions},
		{"Signals", signalFunctions},
		{"Dense solvers", solverFunctions},
		{"Polynomials", polynomialFunctions},
		{seriesTitle, seriesFunctions},
		{"Matrices", matrixClassFunctions},
		{"Masked arrays", maskedArrayFunctions},
		{"Files", fileFunctions},
		{"Bytes", byteFunctions},
		{"Tables of text", textTableFunctions},
		{"Mapped files", memmapFunctions},
		{"Exceptions", numpyExceptions},
		{"Hints", numpyHints},
		{"Random", randomFunctions},
	}
}

// methodGroups are the methods and properties that arrays have and NumPy has no functions for.
func methodGroups() []group {
	return []group{
		{"Methods", ownMethods},
		{"Methods", composedMethods},
		{"Methods", sortingMethods},
	}
}

// builtinGroups are the names that need no import.
func builtinGroups() []group {
	return []group{
		{"Python's", pythonFunctions},
		{"gpuarr's", kernelFunctions},
	}
}

// moduleGroups are the modules that can be imported beside NumPy. A title may have dots, and may be given more than once.
func moduleGroups() []group {
	return []group{
		{"__future__", futureModule},
		{"argparse", argparseModule},
		{"collections", collectionsModule},
		{"copy", copyModule},
		{"functools", functoolsModule},
		{"gc", gcModule},
		{"glob", globModule},
		{"itertools", itertoolsModule},
		{"json", jsonModule},
		{"math", mathModule},
		{"ml_dtypes", minifloatTypes},
		{"os", osModule},
		{"os.path", osPathModule},
		{"pathlib", pathlibModule},
		{"random", randomModule},
		{"scipy.special", specialFunctions},
		{"sys", sysModule},
		{"time", timeModule},
		{"timeit", timeitModule},
		{"tqdm", tqdmModule},
		{"tqdm.auto", tqdmModule},
		{"types", typesModule},
		{"typing", typingModule},
		{"warnings", warningsModule},
	}
}
