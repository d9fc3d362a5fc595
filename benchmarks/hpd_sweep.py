"""Check `hpd` on each of SciPy's continuous laws: ``python -m benchmarks.hpd_sweep``.

The tests run the same check on all but the slowest laws.
"""

import sys
import time

import coverset as cs
from tests.hpd_check import EXAMPLES, faults


def main():
    raised, wrong = [], []
    for name, shapes in EXAMPLES:
        start = time.process_time()
        try:
            mass, density = faults(name, shapes)
        except cs.CoversetError:
            raised.append(name)
            continue
        if mass > 1e-6 or density > 1e-6:
            wrong.append(name)
        seconds = time.process_time() - start
        print(f"{name}{shapes}: level off by {mass:.1e}, density by {density:.1e}; {seconds:.2f} s")
    print(f"{len(EXAMPLES)} laws. Raised: {raised or 'none'}. Wrong: {wrong or 'none'}.")
    return bool(wrong) or len(raised) > 5


if __name__ == "__main__":
    sys.exit(main())
