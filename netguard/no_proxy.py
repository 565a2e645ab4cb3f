"""The `no_proxy` variable: which destinations a client reaches without its proxy."""

import ipaddress

from netguard import hosts


def exempts(no_proxy: str, host: str, port: int | None = None, *, by_every_client: bool = False) -> bool:
    """Whether the list covers a canonical host: as a name with its subdomains, an address, a block or `*`.

    Clients differ on `*.example.com`, `host:443` and a `*` among other entries. `by_every_client` leaves those out.
    """
    entries = no_proxy.lower().replace(",", " ").split()
    if entries == ["*"] or ("*" in entries and not by_every_client):
        return True
    if not by_every_client:
        entries = [entry.lstrip("*").removesuffix(f":{port}") for entry in entries] + entries
    names = [name for entry in entries if (name := entry.strip(".[]"))]
    if (address := hosts.as_address(host)) is not None:
        return any(_is_in_block(address, name) for name in names)
    return any(host == name or host.endswith(f".{name}") for name in names)


def _is_in_block(address: hosts.Address, block: str) -> bool:
    try:
        return address in ipaddress.ip_network(block, strict=False)
    except ValueError:
        return False
