"""What `GET /metrics` reports. No label names an account or a host."""

from functools import cache

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()

_PREFIX = "longwire_relay_"
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)

connections = Gauge(_PREFIX + "connections", "Open connections, logged in or not")
sessions = Gauge(_PREFIX + "sessions", "Hosts logged in to this replica")
turned_away = Counter(_PREFIX + "turned_away", "Connections refused before the greeting", ["reason"])
disconnects = Counter(_PREFIX + "disconnects", "Sessions that ended", ["reason"])
redis_up = Gauge(_PREFIX + "redis_up", "1 while Redis answers")
shards_down = Gauge(_PREFIX + "shards_down", "Primaries of a Redis Cluster that don't answer")

requests = Counter(_PREFIX + "requests", "Requests answered", ["request", "outcome"])
request_seconds = Histogram(_PREFIX + "request_seconds", "Time to answer", ["request"], buckets=_SECONDS)
envelopes = Counter(_PREFIX + "envelopes", "Envelopes stored, claimed, expired and so on", ["outcome"])
wait_seconds = Histogram(
    _PREFIX + "wait_seconds", "From storing an envelope to its claim", buckets=(*_SECONDS, 60, 3600, 86400)
)
epochs = Counter(_PREFIX + "epochs", "Epochs begun, by new accounts and after possible loss of writes")

# These gauges describe Redis as of the last sweep, so every replica reports the same.
accounts = Gauge(_PREFIX + "accounts", "Accounts")
accounts_unswept = Gauge(
    _PREFIX + "accounts_unswept", "Of those, not counted below, since their shard failed"
)
queued_envelopes = Gauge(_PREFIX + "queued_envelopes", "Envelopes waiting for their host")
queued_bytes = Gauge(_PREFIX + "queued_bytes", "Their size")
queue_age_seconds = Gauge(_PREFIX + "queue_age_seconds", "The longest wait of an account's next to expire")
OF_THE_SWEEP = (accounts, accounts_unswept, queued_envelopes, queued_bytes, queue_age_seconds)

# Finding a series by its labels takes longer than counting in it.
envelopes_with = cache(envelopes.labels)
requests_with = cache(requests.labels)
request_seconds_with = cache(request_seconds.labels)

# A series must be there at 0, or Prometheus misses its first increase.
for _outcome in ("stored", "repeated", "claimed", "expired", "revoked"):
    envelopes.labels(_outcome)
for _outcome in ("ok", "retry", "mailbox_full"):
    requests.labels("submit", _outcome)
