"""Which names anyone can register under, from the Public Suffix List."""

import functools
from typing import Any


@functools.cache
def _suffix_list(only_icann: bool, punycode: bool) -> Any:
    from publicsuffixlist import PublicSuffixList

    # Encoding the list to punycode doubles its load time, so that waits for a name that needs it.
    return PublicSuffixList(only_icann=only_icann, accept_unknown=False, accept_encoded_idn=punycode)


def is_icann_suffix(name: str) -> bool:
    """`com`, `co.uk`."""
    return bool(_suffix_list(True, "xn--" in name).is_public(name))


@functools.lru_cache(16_384)
def is_open_suffix(name: str) -> bool:
    """Strangers can get names directly under it: an ICANN suffix, or shared hosting such as `github.io`."""
    suffixes = _suffix_list(False, "xn--" in name)
    return bool(suffixes.is_public(name) or suffixes.is_public(f"any-tenant.{name}"))
