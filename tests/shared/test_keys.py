"""Keys of small order are refused, however they are written."""

import pytest

from shared.codec import Malformed
from shared.keys import HostKeys, PublicKeys, check_signing_key

P = 2**255 - 19
D = -121665 * pow(121666, -1, P) % P
GOOD = HostKeys(b"\1" * 32, b"\2" * 32).public


def square_roots(square):
    root = pow(square, (P + 3) // 8, P)
    return [
        r
        for base in (root, root * pow(2, (P - 1) // 4, P) % P)
        for r in (base, P - base)
        if (r * r - square) % P == 0
    ]


# Worked out from the curve, so as not to share a mistake with the code. Doubling a point of order 8 gives
# y = 0, which means that d y^4 + 2 y^2 - 1 = 0.
ORDER_8 = [y for root in square_roots(1 + D) for y in square_roots((root - 1) * pow(D, -1, P) % P)]
EDWARDS_Y = [0, 1, P - 1, *ORDER_8]
MONTGOMERY_U = [0, 1, P - 1, *((1 + y) * pow(1 - y, -1, P) % P for y in ORDER_8)]


def spellings(values):
    unreduced = [value + P for value in values if value + P < 2**255]
    return [(value | top).to_bytes(32, "little") for value in values + unreduced for top in (0, 2**255)]


def test_signing_keys_of_small_order_are_refused():
    assert len(ORDER_8) == 2
    for key in spellings(EDWARDS_Y):
        with pytest.raises(Malformed, match="small order"):
            check_signing_key(key)
        with pytest.raises(Malformed, match="small order"):
            PublicKeys(key, GOOD.sealing).check()


def test_sealing_keys_of_small_order_are_refused():
    for key in spellings(MONTGOMERY_U):
        with pytest.raises(Malformed, match="small order"):
            PublicKeys(GOOD.signing, key).check()


def test_ordinary_keys_pass_and_both_make_the_id():
    other = HostKeys.generate().public
    other.check()
    mixed = (PublicKeys(GOOD.signing, other.sealing), PublicKeys(other.signing, GOOD.sealing))
    assert len({keys.host_id for keys in (GOOD, other, *mixed)}) == 4
