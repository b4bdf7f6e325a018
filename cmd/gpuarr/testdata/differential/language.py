"""Random programs over Python's own values, with functions, closures and exceptions: each must print what Python prints."""

import re

from programs import compare

# What an expression of each type can be. A hole is $ and a type: Int, Float, String, List of integers, Dict, Bool or Any.
GRAMMAR = {
    "I": """0; 1; 2; -3; 7; 10**20; n; $I + $I; $I * $I; $I - $I; $I // $I; $I % $I; -$I; $I ** 2; $I >> 1; $I & $I; $I ^ $I;
        len($S);
        len($L); int($F); int($S); abs($I); min($I, $I); max($L); max($L, default=0, key=abs); sum($L); $L[$I]; $D[$S];
        $D.get($S, $I); $S.find($S); $S.count($S); $L.index($I); round($F); round($I, -1); $I if $B else $I; twice(bump, $I);
        bump(); bump(by=$I); spread(*$L); (lambda a, b=$I: a - b)($I); xs.pop(); d.pop($S, 0); d.setdefault($S, $I); $I or $I;
        sum(v for v in $L if $B); next(iter($L), -1); ord($S); (m := $I) * m; divmod($I, $I)[1]; pow($I, 3, 7); $B + $B""",
    "F": """0.0; 0.1; -2.5; 1e16; 3.0; 1e-7; $F + $F; $F * $I; $F - $F; $I / $I; $F / $F; $F // $F; $F % $F; abs($F) ** 0.5;
        float($I); float($S); round($F, 1); round($F, -1); sum([$F, $F, $F, $I]); max($F, $F); math.sqrt($F); math.fmod($F, $F)""",
    "S": """''; 'a'; 'b c'; ' 12 '; 'Éa,b'; '1_0'; '-3.5'; $S + $S; $S * 2; $S[$I]; $S[$I:$I]; $S[::-1]; str($A); repr($A);
        $S.upper(); $S.title(); $S.strip(); $S.strip($S); $S.replace($S, $S); $S.join(map(str, $L)); $S.zfill(5); $S.center(6, '*');
        '%s|%5d|%-6.2f' % ($A, $I, $F); '{1:>4}{0!r}{x:.3g}'.format($A, $I, x=$F); f'{n:+04d}{str(n):^5}'; format($F, '10.3e');
        $S.split()[0]; $S.rsplit($S, 1)[-1]; $S.partition($S)[2]; min($D); hex($I); type($A).__name__; '%x %r' % ($I, $S)""",
    "L": """[]; [1]; [3, -1, 2]; xs; [$I, $I]; $L + $L; $L * 2; $L[$I:]; $L[::-2]; sorted($L); sorted($L, key=abs, reverse=$B);
        list(range(n % 5)); list(reversed($L)); [v * $I for v in $L if $B]; [*$L, $I]; list($D.values()); list(set($L) & set($L));
        list(map(bump, $L)); list(filter(None, $L)); [a - b for a, b in zip($L, $L)]; list(set($L)); [f() for f in late($L)]""",
    "D": """{}; {'a': 1}; d; {$S: $I, $S: $I}; {**$D, $S: $I}; {c: i for i, c in enumerate($S)}; dict(zip($S, $L)); $D | $D;
        dict(sorted($D.items(), key=lambda kv: -kv[1])); named(a=$I, **$D)""",
    "B": """True; False; $I < $I; $I <= $F < $I; $S == $S; $S < $S; $L == $L; $L < $L; $I in $L; $S in $S; $S not in $D;
        not $A; $B and $B; $B or $B; any($L); all(v > 0 for v in $L); isinstance($A, (int, str)); $S.startswith($S);
        $S.isdigit()""",
    "A": "$I; $F; $S; $L; $D; $B; None; ($I, $S); ($F,); list($D.items()); $S.split($S)",
}
STATEMENTS = """print($A); print($A, $A, sep=$S); xs.append($I); xs.insert($I % 5, $I); xs[$I:$I] = $L; del xs[$I]; xs.sort();
    xs.remove($I); d[$S] = $I; d[$S] += $I; del d[$S]; d.update($D); n = $I % 9; a, *rest = $L; a, b = $L; assert $B"""
PRELUDE = """import math
n, xs, d = 3, [4, 1], {'a': 2}
def counter():
    total = 0
    def bump(by=1):
        nonlocal total
        total += by
        return total
    return bump
bump = counter()
def twice(f, v): return f(f(v))
def spread(first, *more): return first * len(more)
def named(a, **others): return {**others, 'a': a}
def late(items): return [lambda: v for v in items]
"""


def expand(rng, choices, depth):
    options = [option.strip() for option in choices.split(";")]
    options = [option for option in options if depth > 0 or "$" not in option] or options
    return re.sub(r"\$(\w)", lambda hole: f"({expand(rng, GRAMMAR[hole[1]], depth - 1)})", options[rng.integers(len(options))])


def check(rng, size):
    for _ in range(size):
        statements = [expand(rng, STATEMENTS, 3) for _ in range(300)]
        # Python does not allow := within a comprehension's iterable.
        statements = [s for s in statements if ":=" not in s or " for " not in s]
        cases = [f"try:\n    {s}\nexcept Exception as e:\n    print(type(e).__name__)\nprint(n, xs, d)\n" for s in statements]
        compare("a random program", {"main.py": PRELUDE + "".join(cases)})
