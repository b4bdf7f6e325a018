"""Random statements over arrays that a script holds itself, from short vectors to long rows, threads and recycled buffers."""

import numpy as np
from harness import FAILURES, differs, gpuarr

SHAPES = [(5000,), (70, 65), (3, 2100), (300, 33), (9, 8, 130), (200, 260), (40, 3), (20000, 2), (3,), (8,), (11,)]


def view(rng, shape, lengths):
    """The key of a view with some lengths."""
    parts = []
    for n, length in zip(shape, lengths, strict=True):
        step = int(rng.choice([1, 1, 1, 2])) if 2 * length <= n else 1
        start = int(rng.integers(n - (length - 1) * step))
        parts.append(f"{start}:{start + (length - 1) * step + 1}:{step}")
    return f"[{', '.join(parts)}]" + rng.choice(["", "[..., ::-1]", "[::-1]"], p=[0.8, 0.1, 0.1])


def operand(rng, shape, lengths, depth):
    name, axis = rng.choice(list("abc")), int(rng.integers(len(shape)))
    whole = name + view(rng, shape, lengths)
    thin = name + view(rng, shape, [1 if rng.random() < 0.5 else n for n in lengths])
    if depth == 0:
        return rng.choice([whole, whole, f"np.roll({whole}, {rng.integers(-99, 99)}, {axis})"])
    x, y = (operand(rng, shape, lengths, depth - 1) for _ in "xy")
    return rng.choice(
        [
            f"({x} + {y})",
            f"({x} - {thin} * 2)",
            f"np.maximum({x}, {y})",
            f"np.where({x} > {thin}, {y}, 1)",
            f"({x} - ({y}).max(axis={axis}, keepdims=True))",
            f"({x} + ({y} > 3).sum(axis={axis}, keepdims=True, dtype=a.dtype))",
            f"np.roll({x}, ({rng.integers(9)}, -1), ({axis}, -1))",
            f"np.stack([{x}, {y}], {axis}).min(axis={axis})",
            f"np.concatenate(np.array_split({x}, 2, {axis})[::-1], {axis})",
            f"twice({x})",
            f"{whole}[::-1][tuple(np.indices({lengths}))]",
            f"{whole}[::-1][np.ones({lengths}, bool)].reshape({lengths})",
            f"({x} + (weights[...{', None' * len(shape)}] * {whole}).sum(axis=(0, 1)) % 3)",
            f"({x} + ({name}.reshape(1, -1) // 1 % 3 @ (b.reshape(-1, 1) // 4 * np.ones(2, a.dtype)))[0, 1] % 5)",
            f"(-{x} * {y} / 4).astype(a.dtype)",
            f"np.rint(np.fft.ifft(np.fft.fft({whole} // 1 % 8, axis={axis}), axis={axis}).real).astype(a.dtype)",
            f"sum(v for v in ({x}, {y}))",
        ]
    )


def statement(rng, shape):
    lengths = [int(rng.choice([n, n, max(n - 2, 1), rng.integers(1, n + 1)])) for n in shape]
    name, depth = rng.choice(list("abc")), int(rng.integers(3))
    element = ", ".join(str(rng.integers(-n, n)) for n in shape)
    whole, part = operand(rng, shape, shape, depth), operand(rng, shape, lengths, depth)
    places = f"(np.arange({shape[0]}) ** 2 % {shape[0]} - {rng.integers(2)})"
    return rng.choice(
        [
            f"np.add.at({name}, {places}, {rng.choice([whole + ' % 3', name, '2'])}); {name} %= 9",
            f"np.add.at({name}, ({', '.join([places + ' % 2'] * len(shape))}), 1); {name} %= 9",
            f"{name}[{element}] = np.bincount(abs({places}), {rng.choice(['None', f'b.ravel()[:{shape[0]}]'])}, 2)[::2].sum() % 7",
            f"{name}{view(rng, shape, lengths)} = {part} % 7",
            f"{name}{view(rng, shape, lengths)} += {part} % 3",
            f"{name}[...] = {whole} % 7",
            f"{name} = {whole} % 9",
            f"kept.append({whole})",
            f"{name}[{element}] = max(a[{element}], b[{element}] - 1)",
            f"m = {whole} > 2; {name}[m] = (b[m] + c[m]) % 5",
            f"m = {part} > 2; {name}{view(rng, shape, lengths)}[m] = np.arange(m.sum()) % 5",
            f"m = {part} > 2; {name}{view(rng, shape, lengths)}[m] += b{view(rng, shape, lengths)}[m] % 2",
            f"np.add.at({name}[::-1], tuple(np.indices({shape}) // 2), {whole} % 3); {name} %= 9",
            "a, b = b, a",
        ]
    )


def check(rng, size):
    for _ in range(size):
        shape, dtype = SHAPES[rng.integers(len(SHAPES))], rng.choice(["f8", "f4", "i8", "i4", "i2", "i1"])
        lines = ["import numpy as np", "kept = []", "def twice(x): return x + x"]
        lines += [
            f"{name} = (np.arange({np.prod(shape)}) ** 2 % {n}).reshape({shape}).astype('{dtype}')"
            for name, n in zip("abc", (7, 11, 13), strict=True)
        ]
        lines += ["weights = np.arange(6, dtype=a.dtype).reshape(2, 3).T"]
        lines += ["for turn in range(2):"] + ["    " + statement(rng, shape) for _ in range(8)]
        results = ["a", "b", "c", "np.array(kept)"]
        names = {}
        exec("\n".join(lines), names)
        flags = [[], [], ["--threads", "1"], ["--memory", "1M"]][rng.integers(4)]
        got = gpuarr(lines, {}, results, *flags)
        found = (
            [got] if isinstance(got, str) else [differs(x, eval(r, names), zeros=False) for x, r in zip(got, results, strict=True)]
        )
        if any(found):
            FAILURES.append("\n".join([*lines, str(flags), *filter(None, found)]))
