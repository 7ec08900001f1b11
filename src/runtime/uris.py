"""Keeps the credentials in a URI out of what is printed, logged or saved."""

import re
from importlib import import_module
from typing import Any
from urllib.parse import quote, unquote

HIDDEN = "***"
URI_KEYS = ("tracking.uri", "solver.cluster")

# Any other option may be a secret: drivers take `password`, `sslpassword`, `token`, `odbc_connect` and more.
_HARMLESS_OPTIONS = {"charset", "connect_timeout", "driver", "host", "port", "sslmode", "timeout"}
_SHORT_WORD = 3  # letters; a secret this short is hidden only as a whole word


def redacted(uri: str) -> str:
    """Return a URI without its user, its password and any option that may be a secret.

    If it is unclear which part is the password, as when the password has an unescaped @, only the scheme is kept.
    """
    scheme, separator, rest = uri.partition("://")
    if not separator or ":" in scheme:
        return HIDDEN if re.search(r":.*@|\?.*=", uri, re.DOTALL) else uri
    if not {"@", "?", "="} & set(rest):
        return uri

    sqlalchemy = import_module("sqlalchemy")  # the small install for serving lacks it, and never gets here
    try:
        url = sqlalchemy.make_url(f"scheme://{rest}")
    except ValueError:  # the port is not a number
        return f"{scheme}://{HIDDEN}"

    place = rest if url.username is None else rest.rpartition("@")[2]
    place, mark, options = place.partition("?")
    is_a_local_path = rest.startswith("/")
    has_a_stray_at = rest.count("@") > (0 if url.username is None else 1)
    has_an_at_in_an_option = re.search(r"[?;&].*=.*@", rest, re.DOTALL)
    if not is_a_local_path and (has_a_stray_at or has_an_at_in_an_option or "=" in place):
        return f"{scheme}://{HIDDEN}"
    if mark and not all(map(_is_harmless, options.split("&"))):
        options = HIDDEN
    return f"{scheme}://{place}{mark}{options}"


def _is_harmless(option: str) -> bool:
    name, _, value = option.partition("=")
    return name in _HARMLESS_OPTIONS and "=" not in value


def redacted_override(override: str) -> str:
    """Hide any URI credentials in a KEY=VALUE override. This applies to every key, since a key may be mistyped."""
    key, _, value = override.partition("=")
    if ":" in key:  # a URI that was typed without a key
        return redacted(override)
    unquoted = value.strip("'\"")
    shown = redacted(unquoted)
    return override if shown == unquoted else f"{key}={shown}"


def redacted_settings(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return a copy of nested or dotted settings, with the credentials hidden in the values of `URI_KEYS`."""
    copy = dict(settings)
    for key, value in settings.items():
        if isinstance(value, dict):
            copy[key] = redacted_settings(value, f"{prefix}{key}.")
        elif isinstance(value, str) and f"{prefix}{key}" in URI_KEYS:
            copy[key] = redacted(value)
    return copy


def redacted_message(message: str, *uris: str) -> str:
    """Hide the credentials of these URIs wherever they appear in a library's error message.

    A library that misreads a URI may quote pieces of it, such as half a password. So each word is hidden separately.
    """
    for uri in uris:
        shown = redacted(uri)
        if shown == uri:
            continue
        secrets = _words(uri) - _words(shown) - {"password"}
        pieces = message.split(uri)
        for word in sorted(secrets, key=len, reverse=True):
            pattern = word if len(word) > _SHORT_WORD else rf"\b{word}\b"
            pieces = [re.sub(pattern, HIDDEN, piece, flags=re.IGNORECASE) for piece in pieces]
        message = shown.join(pieces)
    return message


def _words(uri: str) -> set[str]:
    """Return the words in a URI, each as typed, percent-decoded and percent-encoded."""
    words = set(re.findall(r"\w+", f"{uri} {unquote(uri)}"))
    return words | set(map(quote, words))
