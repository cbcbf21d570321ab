from tests.upkeep.conftest import lived_in

__all__ = ["lived_in"]
