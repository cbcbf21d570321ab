from tests.relay.conftest import start, world

__all__ = ["start", "world"]
