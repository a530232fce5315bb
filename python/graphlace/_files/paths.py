"""Local files: finding one to read, and replacing one whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


def existing_file(path: PathLike) -> Path:
    file = Path(path)
    if not file.is_file():
        raise FileNotFoundError(f"{path} is not a file. Give one local file, not a pattern or URL.")
    return file


def suffix_of(path: PathLike) -> str:
    """In lower case, and before any .gz."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def is_gzipped(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".gz"


def writable_file(path: PathLike) -> Path:
    file = Path(path).resolve()
    if not file.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: its folder does not exist.")
    if file.exists() and not file.is_file():
        raise ValueError(f"Cannot write {path}: it is a folder or a device.")
    if not os.access(file.parent, os.W_OK) or (file.exists() and not os.access(file, os.W_OK)):
        raise PermissionError(f"Cannot write {path}: it or its folder is read-only.")
    return file


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a new file beside the path, which takes its place if nothing goes wrong."""
    file = writable_file(path)
    draft = file.with_name(f".graphlace-{secrets.token_hex(8)}")
    try:
        draft.touch(exist_ok=False)
        if file.exists():
            shutil.copymode(file, draft)
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
