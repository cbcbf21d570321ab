"""What `--redis` may be, and what a node of a Cluster says of the others."""

import pytest
from redis.crc import key_slot

from relay.settings import parse_redis
from relay.store.layout import parse_layout, slot_of
from relay.store.location import Address, ConnectOptions, parse_location
from shared.errors import LongwireError


def test_a_sentinel_url_keeps_the_two_passwords_apart():
    location = parse_location("redis+sentinel://me:p%40ss@one,[::1]:5000,one/main/2?sentinel_password=a+b")
    assert location.addresses == (("one", 26379), ("::1", 5000)), "one that is listed twice has one vote"
    assert (location.name, location.options) == ("main", ConnectOptions("me", "p@ss", 2))
    assert location.sentinel_options == ConnectOptions(None, "a+b")
    assert "p@ss" not in repr(location)


def test_a_unix_url_takes_its_database_from_an_option():
    location = parse_location("unix://:secret@/run/my%20redis?db=3")
    assert (location.addresses, location.options) == (
        (("/run/my redis", None),),
        ConnectOptions(None, "secret", 3),
    )


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("sentinel://:hunter2@one", "redis+sentinel://"),
        ("redis://:hunter2@one,two", "redis://HOST:PORT"),
        ("redis://:hunter2/x@one", "percent-encode"),
        ("redis://:hunter2@one:70000", "redis://HOST:PORT"),
        ("redis://:hunter2@one..two", "redis://HOST:PORT"),
        ("redis://:hunter2@one/first", "redis://HOST:PORT"),
        ("unix://:hunter2@", "unix:///PATH"),
        ("redis+sentinel://:hunter2@one,two", "/NAME"),
        ("redis+cluster://:hunter2@one,,two", "redis+cluster://"),
        ("redis+cluster://:hunter2@one/1", "database 0"),
        ("redis+cluster://one?sentinel_password=hunter2", "unknown option"),
        ("redis://:hunter2@one?ssl_ca_certs=ca.pem", "rediss"),
        ("rediss://:hunter2@one?ssl_cert_reqs=none", "unknown option"),
        ("rediss://:hunter2@one?ssl_keyfile=key.pem", "ssl_certfile"),
        ("rediss://:hunter2@one?ssl_ca_certs=/no/such.pem", "No such file"),
        (f"rediss://:hunter2@one?ssl_ca_certs={__file__}", "PEM"),
    ],
)
def test_a_bad_url_is_explained_and_not_repeated(url, advice):
    with pytest.raises(LongwireError) as caught:
        parse_redis(url)
    assert advice in caught.value.message and "hunter2" not in caught.value.message


def test_a_layout_has_the_primaries_that_count_under_the_names_that_they_announce():
    nodes = (
        b"a :7000@17000 myself,master - 0 0 1 connected 0-99 200 [200->-b]\n"
        b"b 10.0.0.2:7000@17000,two.internal,tls-port=0 master,fail - 0 0 5 disconnected 100-199\n"
        b"c ::1:7000@17000, master - 0 0 0 connected\n"
        b"d 10.0.0.4:7000@17000 slave a 0 0 1 connected\n"
        b"e 10.0.0.5:7000@17000 master,fail - 0 0 2 disconnected\n"
    )
    layout = parse_layout(nodes, Address("seed", 7000))
    assert {it.id: (it.address.host, it.failed, it.slots) for it in layout.primaries.values()} == {
        "a": ("seed", False, (range(100), range(200, 201))),
        "b": ("two.internal", True, (range(100, 200),)),
        "c": ("::1", False, ()),
    }
    assert layout.at("10.0.0.2:7000") is layout.at("two.internal:7000") is layout.primaries["b"]


@pytest.mark.parametrize("key", [b"lw:1:accounts", b"lw:1:{ab}:state", b"{}{a}", b"a{b", b"a}{{b}}", b""])
def test_a_keys_slot_is_the_one_that_other_clients_find(key):
    assert slot_of(key) == key_slot(key)
