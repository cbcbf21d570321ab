import random

import pytest

from tests.fuzz.target import swap_value, targets

CHANGES = 100


@pytest.mark.parametrize("name", targets())
def test_a_target_holds_for_its_seeds_and_a_few_changes_to_them(name):
    target, chance = targets()[name], random.Random(name)
    for seed in target.seeds():
        target.check(seed)
    for _ in range(CHANGES):
        seed = chance.choice(target.seeds())
        target.check(swap_value(seed, chance))
        target.check(seed[: chance.randrange(len(seed))])
