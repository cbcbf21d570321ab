from websockets.client import ClientProtocol
from websockets.protocol import State
from websockets.uri import parse_uri

from host_agent.link.dial import _Socket


async def test_a_tunnel_that_ends_before_its_socket_has_begun_is_no_fault():
    socket = _Socket(ClientProtocol(parse_uri("wss://relay.test")))
    socket.eof_received()
    socket.connection_lost(None)
    assert socket.state is State.CONNECTING
