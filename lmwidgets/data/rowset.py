"""A set of rows that can be compared and hashed."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from lmwidgets.arrays import Bools, Ints


@dataclass(frozen=True)
class RowSet:
    """Rows by position, one bit each."""

    bits: bytes = field(default=b"", repr=False)
    count: int = field(default=0, compare=False)

    @classmethod
    def from_mask(cls, mask: Bools) -> RowSet:
        return cls(np.packbits(mask).tobytes().rstrip(b"\0"), int(np.count_nonzero(mask)))

    @classmethod
    def from_positions(cls, positions: Ints | list[int]) -> RowSet:
        mask = np.zeros(np.max(positions, initial=-1) + 1, dtype=bool)
        mask[positions] = True
        return cls.from_mask(mask)

    def __bool__(self) -> bool:
        return self.count > 0

    def __or__(self, other: RowSet) -> RowSet:
        length = 8 * max(len(self.bits), len(other.bits))
        return RowSet.from_mask(self.mask(length) | other.mask(length))

    def __sub__(self, other: RowSet) -> RowSet:
        length = 8 * len(self.bits)
        return RowSet.from_mask(self.mask(length) & ~other.mask(length))

    def mask(self, length: int) -> Bools:
        if not self.bits:
            return np.zeros(length, dtype=bool)
        return np.unpackbits(np.frombuffer(self.bits, np.uint8), count=length).view(bool)

    def has(self, positions: Ints) -> Bools:
        packed = np.frombuffer(self.bits + b"\0", np.uint8).take(positions >> 3, mode="clip")
        return np.asarray(packed << (positions & 7) & 128, dtype=bool)

    def positions(self) -> Ints:
        return np.flatnonzero(self.mask(8 * len(self.bits)))
