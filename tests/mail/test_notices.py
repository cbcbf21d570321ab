"""A sender hears that its message failed, whatever happens to the daemon or to the sender meanwhile."""

from tests.support.direct import sql

# Every sender seems to be waiting on its message, and so is left to hear from that wait.
ALWAYS_WAITING = "from host_agent.mail.waiters import Waiters; Waiters.has_sender = lambda *_: True"


def ask_one_that_never_takes_it(host):
    lead, worker = host.start("lead"), host.start("worker")
    worker.report("blocked")
    return lead, lead.json("send", "worker", "hello", "--ask")


def notices(host):
    return sql(host.home, "SELECT count(*) FROM messages WHERE sender = 'here/longwire'")[0][0]


def test_a_sender_whose_wait_ended_with_the_daemon_is_told_by_the_next(host):
    host.restart_with(ALWAYS_WAITING)
    lead, request = ask_one_that_never_takes_it(host)
    host.json("stop", "worker")
    host.wait_for(request, status="not_delivered")
    assert notices(host) == 0
    host.restart_with("")
    lead.wait_to_hear(f"{request['id']} to worker")
    assert notices(host) == 1


def test_a_stopped_sender_is_told_when_it_is_resumed(host):
    _, request = ask_one_that_never_takes_it(host)
    host.json("stop", "lead")
    host.json("stop", "worker")
    host.wait_for(request, status="not_delivered")
    assert notices(host) == 0
    host.json("resume", "lead")
    assert notices(host) == 1
