"""What every user of the relay needs, in one parcel."""

from host_agent.link.account import Account
from host_agent.link.pending import Pending
from host_agent.link.relay_link import RelayLink
from host_agent.link.sealing import Sealer
from host_agent.link.witness import Witness
from host_agent.store.database import Database
from host_agent.store.events import EventLog
from host_agent.store.follow_ups import FollowUps


class LinkParts:
    def __init__(self, database: Database, events: EventLog, key_file: str) -> None:
        self.database = database
        self.events = events
        self.follow_ups = FollowUps(database, events)
        self.account = Account(database, events, key_file)
        self.pending = Pending(self.account, database, events)
        self.witness = Witness(events)
        self.link = RelayLink(self.account, database, events, self.witness)
        self.sealer = Sealer(self.account, events, self.witness)
