"""Names an object's copy so that Object Info > Random gives it the same value.

Cycles and EEVEE derive that value from a hash of the name, which reads its bytes as a number in base 37, modulo 2^32.
So seven more letters can steer any name to any hash.
"""

from itertools import count

import bpy

_BASE, _MODULUS = 37, 2**32
_LETTERS = 7
_LONGEST_STEM = 48  # bytes; a name has room for 63


def name_with_same_random(name: str) -> str:
    """Returns an unused name that starts like this one, such as "Crate.3 KdPAXbF"."""
    stem = name.encode()[:_LONGEST_STEM].decode(errors="ignore")
    names = (_completed(f"{stem}.{number} ", _hash(name)) for number in count(1))
    return next(own for own in names if own[-_LETTERS:].isalpha() and own not in bpy.data.objects)


def _hash(name: str) -> int:
    return sum(byte * _BASE**place for place, byte in enumerate(reversed(name.encode()))) % _MODULUS


def _completed(start: str, wanted_hash: int) -> str:
    missing = (wanted_hash - _hash(start + "A" * _LETTERS)) % _MODULUS
    return start + "".join(chr(ord("A") + missing // _BASE**place % _BASE) for place in reversed(range(_LETTERS)))
