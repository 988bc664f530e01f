"""What a tunnel probe can be told, and the route that follows from it."""

import ssl
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import SplitResult, quote, unquote_to_bytes, urlsplit

from pydantic import Field, SecretStr, ValidationInfo, field_validator, model_validator

from probes.guest.tunnel_trip import PROXY_PORTS, Route
from probes.probe import Probe
from probes.settings import Folders, problem_at
from probes.urls import url_with

OWN_PORT = "sandbox"
_TLS_PORTS = (443, 8443)
_LONGEST_SOCKS_FIELD = 255


class TunnelSettings(Probe):
    proxy: Annotated[SecretStr, url_with(*PROXY_PORTS)] | None = None
    target: str
    origin: Literal["here", "sandbox"] = Field("here", alias="from")
    expect_text: str | None = None
    verify_target: bool = True
    direct_check: bool = True
    ca_file: Path | None = None
    identity_file: Path | None = None
    known_hosts: Path | None = None

    @model_validator(mode="before")
    @classmethod
    def _slower_with_a_sandbox(cls, values: Any) -> Any:
        """A sandbox costs money, and takes time to create."""
        if isinstance(values, dict) and OWN_PORT in (values.get("target"), values.get("from")):
            return {"every": "5m", "timeout": "3m"} | values
        return values

    @field_validator("target")
    @classmethod
    def _an_address(cls, target: str) -> str:
        try:
            parts = _split(target)
            has_port = parts.scheme in ("http", "https") or (parts.port and not parts.scheme)
            host = (parts.hostname or "").encode("idna")
            valid = bool(host and has_port) and parts.port != 0 and " " not in target
        except ValueError:
            valid = False
        if target != OWN_PORT and not (valid and target.isprintable()):
            raise ValueError(f"expected host:port, an http:// or https:// URL, or `{OWN_PORT}`")
        if "@" in _split(target).netloc or _split(target).query:
            raise ValueError("must have no login or query, since claims quote it")
        return target

    @field_validator("ca_file", "identity_file", "known_hosts")
    @classmethod
    def _an_existing_file(cls, path: Path | None, info: ValidationInfo) -> Path | None:
        # From a sandbox, ssh reads its files from the image.
        if path is None or (info.data.get("origin") == "sandbox" and info.field_name != "ca_file"):
            return path
        folders = info.context if isinstance(info.context, Folders) else Folders()
        path = folders.config / path.expanduser()
        if not path.is_file():
            raise ValueError(f"there is no file {path}")
        if info.field_name == "ca_file":
            try:
                ssl.create_default_context(cadata=_pem(path))
            except (OSError, ValueError):
                raise ValueError(f"{path} holds no PEM certificate that can be read") from None
        return path

    @model_validator(mode="after")
    def _proxy_fits_target(self) -> Self:
        if self.target == OWN_PORT:
            if self.proxy or self.origin != "here":
                message = "a sandbox's own port is reached from here, with no `proxy`"
                raise problem_at("target", message=message)
            return self
        if self.proxy is None:
            raise problem_at("target", message=f"needs a `proxy`, unless it is `{OWN_PORT}`")
        proxy = urlsplit(self.proxy.get_secret_value())
        if proxy.scheme == "ssh" and proxy.password:
            raise problem_at("proxy", message="ssh takes an `identity_file`, not a password")
        login = (unquote_to_bytes(part or "") for part in (proxy.username, proxy.password))
        if proxy.scheme.startswith("socks") and max(map(len, login)) > _LONGEST_SOCKS_FIELD:
            raise problem_at("proxy", message="SOCKS5 allows 255 bytes for a name or password")
        return self

    @property
    def may_speak_either(self) -> bool:
        """Whether neither a scheme nor a well-known port says if the target speaks TLS."""
        target = _split(self.target)
        return not target.scheme and target.port not in (80, *_TLS_PORTS)

    @cached_property
    def route(self) -> Route:
        target = _split(self.target)
        tls = target.scheme == "https" or (not target.scheme and target.port in _TLS_PORTS)
        ssh_options = []
        if self.identity_file:
            ssh_options += ["-i", str(self.identity_file), "-oIdentitiesOnly=yes"]
        if self.known_hosts:
            ssh_options.append(f'-oUserKnownHostsFile="{self.known_hosts}"')
        return Route(
            proxy=self.proxy.get_secret_value() if self.proxy else None,
            host=target.hostname or "",
            port=target.port or (443 if tls else 80),
            path=quote(target.path or "/", safe="%/:=&~+!$,;@()*"),
            tls=tls,
            verify=self.verify_target,
            authorities=_pem(self.ca_file) if self.ca_file else None,
            expect_text=self.expect_text,
            ssh_options=ssh_options,
        )


def _split(target: str) -> SplitResult:
    return urlsplit(target if "://" in target else f"//{target}")


def _pem(path: Path) -> str:
    text = path.read_text(encoding="ascii", errors="ignore")
    if "-----BEGIN" not in text:
        raise ValueError
    return text
