"""Keeps the work in a file. A file is only ever replaced whole, and only if it is known to hold this kind of work."""

from __future__ import annotations

import hashlib
import os
import secrets
import shutil
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from weakref import WeakValueDictionary

from lmwidgets.errors import ModelError
from lmwidgets.explorer.context import explain
from lmwidgets.explorer.follower import Follower
from lmwidgets.explorer.session import Session
from lmwidgets.explorer.state import State
from lmwidgets.explorer.store.reader import Reader
from lmwidgets.explorer.store.writer import Writer
from lmwidgets.wording import listing

_DELAY = 0.03  # seconds, in which the click's screen leaves the kernel
_LARGEST_FILE = 2**30  # 200 steps that each exclude another half of 20 million rows take two thirds of this
_SAVE_ELSEWHERE = "To keep this work, call save() with another name."

_open_files: WeakValueDictionary[Path, StoreFile] = WeakValueDictionary()


class StoreFile:
    """Opens the work in a file, if there is any, and writes each later change to it."""

    def __init__(self, session: Session, path: object) -> None:
        self.path, self._session = _resolved(path), session
        self._writer = Writer(session.fit.table, session.state.model.table)
        self._follower = Follower(self._write, _DELAY, self._report)
        self._problem = ""
        self._is_superseded = False
        if earlier := _open_files.get(self.path):
            earlier._follower.flush()
        try:
            content = _content(self.path)
            self._on_disk = None if content is None else _digest([content])
            if content is None:
                self._replace(session.state)
            else:
                state = Reader(content, self._writer.fingerprint, self._writer.table_number).state(session.cache)
                session.move_to(replace(state, notice=f"This is the work that was saved in {self.path.name}."))
        except (ModelError, OSError) as error:
            raise _refusal("use", self.path, error) from None
        if earlier:  # most often, the cell has been run again
            earlier._is_superseded = True
        _open_files[self.path] = self
        self._followed = session.state
        session.followers.append(self._follow)

    def finish(self) -> str:
        """Wait until the last change is written, and say what went wrong, if anything did."""
        self._follower.flush()
        return self._problem

    def _follow(self, state: State) -> None:
        """To report a problem is no change of the work, and must not lead to another attempt."""
        before, self._followed = self._followed, state
        if state.unsaved == before.unsaved:
            self._follower.follow(state)

    def _write(self, state: State) -> None:
        try:
            if self._is_superseded:
                raise ModelError(f"A newer explorer has opened that file. {_SAVE_ELSEWHERE}")
            if state.model.table != self._writer.table_number:
                raise ModelError(f"The model on screen is on other data than the file's. {_SAVE_ELSEWHERE}")
            self._replace(state)
            self._problem = _about_left_out(self._writer, state, self.path)
        except Exception as error:
            reason = f"{error.strerror}. {_SAVE_ELSEWHERE}" if isinstance(error, OSError) else explain(error)
            self._problem = f"The last change is not saved in {self.path.name}. {reason}"

    def _replace(self, state: State) -> None:
        lines = self._writer.lines(state)
        if (digest := _digest(lines)) != self._on_disk or not self.path.exists():
            _replace_file(self.path, lines, self._on_disk)
            self._on_disk = digest

    def _report(self) -> None:
        self._session.report_unsaved(self._problem)


def save(session: Session, path: object) -> Path:
    """Write the work once. An existing file gives way only if this explorer could have opened it."""
    resolved = _resolved(path)
    if following := _open_files.get(resolved):
        following._follower.flush()
    with session.lock:
        state, writer = session.state, Writer(session.fit.table, session.state.model.table)
    try:
        if (content := _content(resolved)) is not None:
            Reader(content, writer.fingerprint, writer.table_number)
        lines = writer.lines(state)
        _replace_file(resolved, lines, None if content is None else _digest([content]))
    except (ModelError, OSError) as error:
        raise _refusal("save to", resolved, error) from None
    if following and following._session is session:
        following._on_disk = _digest(lines)
        following._follower.follow(state)
    if caution := _about_left_out(writer, state, resolved):
        warnings.warn(caution, stacklevel=3)
    return resolved


def _resolved(path: object) -> Path:
    """Absolute, so that a later change of directory does not move it; and past any link, which must stay one."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise ModelError("Give the name of the file that keeps the work, such as 'work.json'.")
    return Path(path).expanduser().resolve()


def _refusal(verb: str, path: Path, error: Exception) -> ModelError:
    reason = f"{error.strerror}." if isinstance(error, OSError) else str(error)
    untouched = " The file is left as it is; to start afresh, give another name." if os.path.isfile(path) else ""
    return ModelError(f"Cannot {verb} {path}. {reason}{untouched}")


def _about_left_out(writer: Writer, state: State, path: Path) -> str:
    names = writer.left_out(state)
    return f"Kept models on other data are not saved in {path.name}: {listing(names)}." if names else ""


def _content(path: Path) -> bytes | None:
    if not path.exists():
        return None
    if not path.is_file():
        raise ModelError("It is not a file.")
    if path.stat().st_size > _LARGEST_FILE:
        raise ModelError("It is too large to be a file that an explorer wrote.")
    return path.read_bytes()


def _digest(lines: Iterable[bytes]) -> bytes:
    digest = hashlib.sha1(usedforsecurity=False)
    for line in lines:
        digest.update(line)
    return digest.digest()


def _replace_file(path: Path, lines: list[bytes], expected: bytes | None) -> None:
    """Whatever fails, and whenever, the file is either the old one or the new one."""
    temporary = path.with_name(f".lmwidgets-{secrets.token_hex(6)}.tmp")
    try:
        with temporary.open("xb") as stream:
            if path.is_file():
                shutil.copymode(path, temporary)
            stream.writelines(lines)
            stream.flush()
            os.fsync(stream.fileno())
        # This comes last, so that another writer has the least time to slip in.
        if (content := _content(path)) is not None:
            if _digest([content]) != expected:
                raise ModelError(f"Another explorer or program has changed that file. {_SAVE_ELSEWHERE}")
            if not os.access(path, os.W_OK):
                raise ModelError(f"That file is read-only. {_SAVE_ELSEWHERE}")
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
