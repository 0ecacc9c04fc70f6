"""Loaded by every Python process of an example, which may then look up and reach loopback alone."""

import sys

LOOPBACK = ("127.0.0.1", "::1", "localhost")


def refuse_other_hosts(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = None if arguments[0] == "0.0.0.0" else arguments[0]  # waitress parses its default, and does not use it
    else:
        return
    if host is not None and host not in LOOPBACK:
        raise PermissionError(f"an example may not reach {host}")


if __name__ == "sitecustomize":
    sys.addaudithook(refuse_other_hosts)
