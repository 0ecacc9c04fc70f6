"""Hashing and checking passwords."""

import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from posecore.errors import InputError

SHORTEST, LONGEST = 12, 256

# Argon2id at OWASP's setting. The library's default takes 64 MiB and four threads for each of a burst of logins.
_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


def hash_password(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise InputError(f"A password needs {SHORTEST} to {LONGEST} characters")
    return _HASHER.hash(_normal(password))


def is_right(password: str, stored: str | None) -> bool:
    """Without a `stored` hash it takes as long, so that the time does not tell which names exist."""
    try:
        return _HASHER.verify(stored or _decoy(), _normal(password)) and stored is not None
    except (VerificationError, InvalidHashError):
        return False


def _normal(password: str) -> bytes:
    """Keyboards differ in how they compose an accented letter."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


@cache
def _decoy() -> str:
    return _HASHER.hash("")
