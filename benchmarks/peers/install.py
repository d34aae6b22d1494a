"""Installs the other tools from PyPI, and keeps them from calling out."""

import os
import socket
import subprocess
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

HOME = Path(__file__).resolve().parents[2] / "target/peers"
# Later releases of ingestr and Sling have no program in their packages: they download it from GitHub.
VERSIONS = {"ingestr": "1.1.22", "Sling": "1.4.11", "dlt": "1.31.0"}
PACKAGES = {
    "ingestr": [f"ingestr=={VERSIONS['ingestr']}"],
    "Sling": [f"sling-linux-amd64=={VERSIONS['Sling']}"],
    "dlt": [
        f"dlt[parquet,postgres,sql-database]=={VERSIONS['dlt']}",
        "adbc-driver-postgresql==1.13.0",
        "connectorx==0.4.6",
        "psycopg2-binary==2.9.13",
        "pyarrow==27.0.0",
        "sqlalchemy==2.1.10",
    ],
}


def install() -> None:
    for tool, packages in PACKAGES.items():
        pip = HOME / tool / "bin/pip"
        if not pip.exists():
            venv.create(HOME / tool, with_pip=True)
        subprocess.run(
            [pip, "install", "-q", "--disable-pip-version-check", "--only-binary=:all:", *packages], check=True
        )


def program(tool: str, pattern: str) -> Path:
    [path] = (HOME / tool).glob(pattern)
    return path


@contextmanager
def offline_environment() -> Iterator[dict[str, str]]:
    """Sling has no switch for its update check, so the web goes through a proxy that refuses every connection."""
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        yield {
            **{name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ},
            "HTTP_PROXY": proxy,
            "HTTPS_PROXY": proxy,
            "INGESTR_DISABLE_TELEMETRY": "true",
            "SLING_DISABLE_TELEMETRY": "true",
            "RUNTIME__DLTHUB_TELEMETRY": "false",
        }
