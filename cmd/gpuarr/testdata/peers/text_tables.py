"""loadtxt, genfromtxt and savetxt do in a script what they do in Python, and raise the same exceptions."""

import contextlib
import gzip
import io
from pathlib import Path

from common import gpuarr

FILES = {
    "plain": "# x y z\n1.5 -2 3e2 # note\n\n  4\t0.25 nan\n7 8 -inf\n",
    "comma": "a,b c,print\r\n1,2.5,x\r\n3,,yy\r\n5,N/A, z \r\n",
    "ints": "1;2\n3;4\n5;9007199254740993\n",
    "quoted": '"a,b",1\n"say ""hi""\nthen",2\n',
    "fixed": "  1 2.5abc\n 10-3.0 de\n",
    "ragged": "1 2\n3\n5 6\nend\n",
    "kinds": "True 1 1.5 1+2j 2024-02-29\nFalse 2 2 3j 2023-01-01\n",
    "one": "5\n",
    "empty": "# nothing\n",
}
LOADS = """
loadtxt('plain')
loadtxt('plain', 'f4', usecols=(-1, 0), unpack=True, skiprows=2)
loadtxt('plain', usecols=1, max_rows=2, ndmin=2)
loadtxt('plain', int)
loadtxt('plain', comments=None)
loadtxt('plain', comments=['#', '7'], converters={-1: lambda s: len(s)})
loadtxt('plain', converters=lambda s: float(s) * 2)
loadtxt('plain', [('p', 'f8'), ('q', 'f4', 2)])
loadtxt('plain', 'f8,f4,f2', unpack=True)[1]
loadtxt('ints', int, delimiter=';')
loadtxt('ints', '>u2', delimiter=';', max_rows=2)
loadtxt('ints', 'u1', delimiter=';')
loadtxt('ints', delimiter=';;')
loadtxt('comma', str, delimiter=',')
loadtxt('comma', delimiter=',', skiprows=1, usecols=[0])
loadtxt('comma', delimiter=',', skiprows=1)
loadtxt('quoted', [('s', 'U20'), ('n', 'i4')], delimiter=',', quotechar='"')
loadtxt('ragged', max_rows=2)
loadtxt('ragged', usecols=0, max_rows=3)
loadtxt('kinds', complex, usecols=(2, 3))
loadtxt('kinds', 'M8[D]', usecols=4)
loadtxt('one')
loadtxt('one', ndmin=1)
loadtxt('empty')
loadtxt('absent')
loadtxt('packed.gz')
loadtxt('old', str, encoding='latin1')
loadtxt(Path('ints'), delimiter=';')
loadtxt(['1 2', '3 4\\n'])
loadtxt(line.replace(';', ' ') for line in open('ints'))
[loadtxt(f, max_rows=1).tolist() + loadtxt(f, usecols=0).tolist() for f in [open('plain')]]
genfromtxt('plain')
genfromtxt('plain', names=True)
genfromtxt('comma', delimiter=',')
genfromtxt('comma', delimiter=',', names=True)
genfromtxt('comma', delimiter=',', names=True, dtype=None, missing_values='N/A')
genfromtxt('comma', delimiter=',', names=True, dtype=None, autostrip=True, case_sensitive='upper', usecols=('A', 'PRINT'))
genfromtxt('comma', delimiter=',', skip_header=1, filling_values=-9, usecols=(0, 1))
genfromtxt('comma', delimiter=',', skip_header=1, filling_values={1: 7}, skip_footer=1)
genfromtxt('comma', delimiter=',', skip_header=1, dtype=int)
genfromtxt('comma', delimiter=',', skip_header=1, dtype=(int, float, 'U2'), names='p, q, r')
genfromtxt('comma', delimiter=',', skip_header=1, dtype=None, defaultfmt='c%02i', max_rows=2)
genfromtxt('comma', delimiter=',', skip_header=1, converters={2: lambda s: float(len(s))})
genfromtxt('comma', delimiter=',', dtype=str)
genfromtxt('comma', delimiter=',', loose=False)
genfromtxt('comma', delimiter=',', names=True, unpack=True)[0]
genfromtxt('ints', delimiter=';', dtype=None)
genfromtxt('ints', delimiter=';', names=['a', 'a'])
genfromtxt('fixed', delimiter=(3, 4, 3), dtype=None)
genfromtxt('fixed', delimiter=5, dtype='U5')
genfromtxt('ragged')
genfromtxt('ragged', invalid_raise=False)
genfromtxt('kinds', dtype=None)
genfromtxt('one', ndmin=2)
genfromtxt('empty')
""".strip().splitlines()
SAVES = """
x
x[0], '%.3f', header='a\\nb', footer='end', comments='% '
x.astype('f4'), '%s', ';', '|'
x, ['%d', '%10.2e', '%-8g'], ','
x, 'at %05.1f: %+i and %G'
x, '%d %d'
x, ['%d']
x[None]
np.array([np.nan, -np.inf, -0.0]), '%.1f'
np.array([np.nan]), '%d'
np.array([[2**64 - 1, 255]], 'u8'), '%d %#06x'
x > 0, '%d %s %.1f'
x + 1j * x[::-1], '%.1f'
np.array([['a', 'bé']]), '%3s'
np.array(['a'])
np.array([(1, 0.1, 'q')], 'i2,f4,U1'), '%d %s %s'
np.zeros((0, 2)), header='only'
np.arange(90000).reshape(-1, 3).T[::-1].T * 2, '%d'
""".strip().splitlines()

lines = ["import sys, numpy as np", "from pathlib import Path", "x = np.array([[1.5, -2, 3e20], [0.1, 1e-7, 12345.678]])"]
steps = [
    [f"r = {call.replace('loadtxt', 'np.loadtxt').replace('genfromtxt', 'np.genfromtxt')}", "print(repr(r))"] for call in LOADS
]
steps += [[f"np.savetxt('out', {arguments})", "print(repr(open('out', newline='').read()[-400:]))"] for arguments in SAVES]
steps += [["np.savetxt('out.gz', x)", "print(np.loadtxt('out.gz').tolist())"], ["np.savetxt(sys.stdout, x, '%g')"]]
steps += [["with open('out', 'w') as f: f.write('1 2 3\\n'); np.savetxt(f, x)", "print(np.loadtxt('out').tolist())"]]
for step in steps:
    lines += [f"print('@', {step[0]!r})", "try:", *(f"    {line}" for line in step)]
    lines += ["except (ValueError, TypeError, AttributeError, OSError) as e:", "    print(type(e).__name__)"]
for name, content in FILES.items():
    Path(name).write_bytes(content.encode())
Path("packed.gz").write_bytes(gzip.compress(b"1 2\n3 4\n"))
Path("old").write_bytes("é µ\n".encode("latin1"))
Path("s.py").write_text("\n".join(lines))

got = gpuarr("run", "s.py", warnings=True).decode()
with contextlib.redirect_stdout(io.StringIO()) as want:
    exec("\n".join(lines), {})
differences = [
    f"{ours}but NumPy: {theirs}" for ours, theirs in zip(got.split("@"), want.getvalue().split("@"), strict=True) if ours != theirs
]
assert not differences, "\n".join(differences)
