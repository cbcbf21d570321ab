"""The container's health check: exits 0 if the relay that the environment describes is ready."""

import os
import sys
from http.client import HTTPConnection, HTTPException


def is_ready(listen: str) -> bool:
    connection = HTTPConnection(
        listen.replace("0.0.0.0:", "127.0.0.1:").replace("[::]:", "[::1]:"), timeout=4
    )
    try:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()


if __name__ == "__main__":
    sys.exit(0 if is_ready(os.environ["LONGWIRE_RELAY_LISTEN"]) else 1)
