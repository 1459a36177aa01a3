"""The HTTP client for calls that do not go through litellm: one pool for each event loop."""

import asyncio
import json
import os
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from pydantic_core import from_json, to_json

from judge.core.call import Fault
from judge.core.errors import InputError
from judge.models.failures import brief, failure_of_response, unusable_key
from judge.models.protocol import UNAVAILABLE, CallFailed

if TYPE_CHECKING:
    from aiohttp import ClientSession

MAX_REPLY_BYTES = 64_000_000


@dataclass
class _Pool:
    session: "ClientSession | None" = None
    users: int = 0


_pools: dict[asyncio.AbstractEventLoop, _Pool] = {}


@asynccontextmanager
async def kept_connections() -> AsyncIterator[_Pool]:
    """Keep this loop's connections open until the last such block ends."""
    loop = asyncio.get_running_loop()
    pool = _pools.setdefault(loop, _Pool())
    pool.users += 1
    try:
        yield pool
    finally:
        pool.users -= 1
        if not pool.users and (session := _pools.pop(loop).session):
            await session.close()


class Server(NamedTuple):
    """Where one model's requests go. Its failures are sorted as those through litellm are."""

    model: str
    base_url: str
    headers: Mapping[str, str]
    proxy: str | None
    certificates: ssl.SSLContext | None

    @classmethod
    def at(cls, model: str, base_url: str, headers: Mapping[str, str]) -> "Server":
        """Take the proxy and the certificates from the environment."""
        from urllib.request import getproxies, proxy_bypass

        if not all(value.isprintable() and value.isascii() for value in headers.values()):
            raise unusable_key(model)
        url, proxies = urlsplit(base_url), getproxies()
        proxy = proxies.get(url.scheme) or proxies.get("all")
        if proxy and proxy_bypass(url.netloc.rpartition("@")[2]):
            proxy = None
        proxy = proxy and (proxy if "://" in proxy else f"http://{proxy}")
        trusted = _certificates(os.environ.get("SSL_CERT_FILE")) if url.scheme == "https" else None
        sent = {"Content-Type": "application/json", **headers}
        return cls(model, base_url.rstrip("/"), sent, proxy, trusted)

    async def json(self, path: str, body: Any = None) -> Any:
        content = await self.send(path, None if body is None else _encoded(body))
        try:
            return _decoded(content)
        except (ValueError, RecursionError):
            cause = "the reply is not JSON, as from a proxy's page or a wrong --api-base"
            raise self._unavailable(cause, maybe_billed=True) from None

    async def send(self, path: str, body: bytes | None, most: int = MAX_REPLY_BYTES) -> bytes:
        """Post the body or, without one, get the path."""
        import aiohttp

        try:
            async with kept_connections() as pool:
                pool.session = pool.session or aiohttp.ClientSession(
                    connector=aiohttp.TCPConnector(limit=0),  # the rate limiter bounds the calls
                    timeout=aiohttp.ClientTimeout(),  # and the caller sets the deadline
                    cookie_jar=aiohttp.DummyCookieJar(),
                )
                async with pool.session.request(
                    "GET" if body is None else "POST",
                    self.base_url + path,
                    data=body,
                    headers=self.headers,
                    proxy=self.proxy,
                    ssl=self.certificates or True,
                ) as response:
                    content = bytearray()
                    while chunk := await response.content.readany():
                        content += chunk
                        if len(content) > most:
                            raise self._unavailable(f"the reply is over {most:,} bytes", True)
        except aiohttp.InvalidURL:
            raise InputError(f"The address of {self.model} is no URL. Check --api-base.") from None
        except aiohttp.ClientError as error:
            arrived = not isinstance(
                error, aiohttp.ClientConnectorError | aiohttp.ClientHttpProxyError
            )
            raise self._unavailable(brief(str(error) or type(error).__name__), arrived) from None
        if response.status >= 300:
            said = content.decode(errors="replace")
            raise failure_of_response(response.status, response.headers, said, self.model)
        return bytes(content)

    def _unavailable(self, cause: str, maybe_billed: bool) -> CallFailed:
        fault = Fault(kind=UNAVAILABLE, message=f"{self.model}: {cause}.", transport=True)
        return CallFailed(fault, retry=True, maybe_billed=maybe_billed)


def _encoded(body: Any) -> bytes:
    try:
        return to_json(body)
    except ValueError:  # half of a surrogate pair
        return json.dumps(body, ensure_ascii=False).encode(errors="replace")


def _decoded(content: bytes) -> Any:
    try:
        return from_json(content)
    except ValueError:  # it refuses half of a surrogate pair, which a model can write
        return json.loads(content)


@lru_cache(maxsize=4)
def _certificates(file: str | None) -> ssl.SSLContext:
    import certifi

    own = file if file and os.path.isfile(file) else None  # noqa: PTH113
    return ssl.create_default_context(cafile=own or certifi.where())
