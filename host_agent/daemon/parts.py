"""The host's parts, joined up. Only the wiring holds this: each part is given the few that it needs."""

from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from msgspec import Struct

from host_agent.access.admission import Admission
from host_agent.access.policy import Policy
from host_agent.access.reach import Reach
from host_agent.access.targets import Targets
from host_agent.agents.crew import Crew
from host_agent.base.home import Home
from host_agent.base.settings import SettingsFile
from host_agent.base.tasks import Tasks
from host_agent.board.artifacts.output import Output
from host_agent.board.board import Board
from host_agent.board.routines.book import Book
from host_agent.link.calls import Calls
from host_agent.link.network import Network
from host_agent.mail.department import Mail
from host_agent.office.office import Office
from host_agent.operations.agents.launching import Launching
from host_agent.operations.dispatcher import Dispatcher
from host_agent.operations.listing import Listing
from host_agent.operations.mail.waits import Waits
from host_agent.operations.remote import Remote
from host_agent.operations.views import Views
from host_agent.sharing.contents import Downloads
from host_agent.teamwork.team import Team


class Parts:
    def __init__(self, home: Home, settings: SettingsFile, network: Network) -> None:
        self.home = home
        self.settings = settings
        self.network = network
        self.tasks = Tasks()
        self.account = account = network.account
        self.crew = crew = Crew(home, settings, network)
        self.reach = reach = Reach(crew, account, settings)
        self.targets = targets = Targets(crew.directory, account, network.link, reach)
        self.admission = Admission(crew, reach, settings)
        policy = Policy(reach, crew.directory, crew.kinds, settings)
        self.mail = mail = Mail(crew, network, policy, settings)
        self.team = team = Team(crew, mail, network, settings)
        self.board = Board(crew, mail, reach, network, settings)
        self.routines = Book(crew.tables, network)
        self.output = Output(crew.tables, self.board.rights, network.events, home.path("artifacts"))
        self.downloads = Downloads(home.path("shared"), network)
        self.calls = Calls(network)
        self.remote = remote = Remote(self.calls, network, crew, reach)
        self.views = views = Views(account, crew.directory, mail.ledger, mail.inherited)
        self.waits = Waits(mail, views, network)
        self.listing = Listing(crew.directory, crew.tasks, team, reach, views, account)
        self.launching = Launching(crew, self.admission, views, network, settings, self.tasks)
        self.dispatcher = Dispatcher(
            targets=targets,
            policy=policy,
            reach=reach,
            crew=crew,
            remote=remote,
            gate=mail.gate,
            events=network.events,
        )
        self.office = Office(crew, mail, team, reach, network, settings, self.dispatcher.serve_the_person)


class Feature(Struct, frozen=True):
    """What one of the things that a team works on adds to the daemon."""

    handlers: Sequence[object] = ()
    run: Callable[[], Coroutine[Any, Any, None]] | None = None  # for as long as the daemon does
    prune: Callable[[int], None] | None = None  # is given the start of `history.keep`
