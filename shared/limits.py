"""Every limit, in one place. Sizes are bytes; times are milliseconds."""

KIB = 1024
MIB = 1024 * KIB
SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

# Messages
MAX_BODY = 16 * MIB
MAX_ENVELOPE = MAX_BODY + 16 * KIB
MAX_TYPED_BODY = 64 * KIB  # a longer body reaches its agent as a file
MAX_KEY = 256  # of `send --key`
MESSAGE_TTL = 24 * HOUR
MAX_MESSAGE_TTL = 30 * DAY
STOPPED_AGENT_WAIT = 24 * HOUR  # how long a collected message waits for an agent that isn't running
FATE_RETENTION = 30 * DAY  # how long past its deadline the relay remembers what became of an envelope
CLOCK_SKEW = 5 * MINUTE

# Connections
CHUNK = 256 * KIB
MAX_FRAME = CHUNK + 64 * KIB
MAX_FRAME_BEFORE_LOGIN = 64 * KIB
MAX_BLOB = MAX_FRAME - KIB  # so that the relay can pass it on in a frame of its own
LOGIN_TIMEOUT = 15 * SECOND
ENROLL_TIMEOUT = 5 * MINUTE  # replaces it once a token or an admission was shown: a person may be deciding
SEND_TIMEOUT = 60 * SECOND  # how long a host may leave one frame unread
PRESENCE_LEASE = 30 * SECOND  # how long a host looks online after its replica died
PING_INTERVAL = 20 * SECOND
MAX_REQUESTS = 64  # unanswered at once, per connection
MAX_UPLOADS = 4  # unfinished at once, per connection
MAX_CHUNKS = 1024  # of one envelope
UPLOAD_TIMEOUT = 2 * MINUTE  # between two chunks
MAX_BATCH = 500  # items in one frame
CONNECTIONS_PER_ADDRESS = 1024
LOGINS_PER_ADDRESS = 1200  # a minute

# What the relay stores
MAILBOX_MESSAGES = 100_000
MAILBOX_BYTES = 512 * MIB
ACCOUNT_MESSAGES = 1_000_000
ACCOUNT_BYTES = 2048 * MIB
CALL_TTL = 60 * SECOND
CALL_BACKLOG = 1024  # packets waiting for one host
CALL_BYTES = 64 * MIB  # of those packets together
MAX_RECORD = 32 * KIB
FEED_RECORDS = 20_000  # per host and feed
ACCOUNT_FEEDS = 1024
ACCOUNT_FEED_BYTES = 512 * MIB

# Rosters
MAX_HOSTS = 256  # not revoked
MAX_ROSTER = 8192  # entries, after which only revocations and cancellations are added
MAX_ENTRY = KIB
ROSTER_PAGE = 32  # entries in one frame
INVITE_TTL = 15 * MINUTE
MAX_INVITE_TTL = 7 * DAY
TICKET_TTL = 24 * HOUR  # of an operator's token
MAX_TICKET_TTL = 30 * DAY

# Teams
MAX_DEPTH = 2  # levels of agents below the one that a person started
MAX_JOBS = 32  # in one batch
