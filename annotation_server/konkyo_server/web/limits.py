"""Limits on how often one address or account may try something."""

import ipaddress
import math
import threading
import time
from collections import OrderedDict

from fastapi import HTTPException, Request


class RateLimit:
    """Allows `most` attempts for each key in a window that begins with the key's first."""

    def __init__(self, most: int, seconds: float) -> None:
        self._most, self._seconds = most, seconds
        self._windows: OrderedDict[str, tuple[float, int]] = OrderedDict()
        self._lock = threading.Lock()

    def spend(self, key: str) -> None:
        """Count an attempt, or raise a 429."""
        with self._lock:
            now = time.monotonic()
            while self._windows and next(iter(self._windows.values()))[0] <= now:
                self._windows.popitem(last=False)
            ends, used = self._windows.get(key, (now + self._seconds, 0))
            if used >= self._most:
                wait = {"Retry-After": str(math.ceil(ends - now))}
                raise HTTPException(429, "Too many attempts. Wait a while and try again.", wait)
            self._windows[key] = ends, used + 1

    def refund(self, key: str) -> None:
        """Take back an attempt that turned out to be good."""
        with self._lock:
            if key in self._windows:
                ends, used = self._windows[key]
                self._windows[key] = ends, used - 1


def client_address(request: Request) -> str:
    """Who is asking. One subscriber holds a whole IPv6 /64, so that counts as one address."""
    host = request.client.host if request.client else ""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
