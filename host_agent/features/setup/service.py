"""`longwire service`: handing the daemon to the service manager, and taking it back."""

from host_agent.base.autostart import (
    daemon_command,
    daemon_environment,
    start_daemon,
    start_service,
    starting_alone,
    stop_daemon,
)
from host_agent.base.connecting import connect
from host_agent.base.home import Home
from host_agent.base.service import Service, service_of
from host_agent.base.settings import SettingsFile
from host_agent.cli_support.calling import ask_daemon, require_person, show_own
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs
from host_agent.features.hosts.commands import ShowStatus
from host_agent.features.setup.commands import ManageService
from host_agent.features.setup.results import ServiceView
from shared.errors import LongwireError


def run_service(invocation: Invocation[ManageService]) -> int:
    home, action = Home(), invocation.args.action
    service, hints = service_of(home), []
    if action != "status":
        require_person(f"{action} the service")
    if action == "install":
        was_running = service.is_installed and service.is_running()
        _install(home, service)
        if not was_running and ask_daemon(connect(home), ShowStatus())["agents"]:
            hints.append("The agents that already run belong to your login until you stop and resume them.")
    elif action == "uninstall" and service.is_installed:
        _uninstall(home, service)
    step = service.to_outlast_logout() if service.is_installed else None
    hints += [f"A logout would end the daemon and its agents. {step}"] if step else []
    result: ServiceView = {
        "manager": service.manager,
        "name": service.name,
        "path": str(service.path),
        "installed": service.is_installed,
        "running": service.is_installed and service.is_running(),
        "outlasts_logout": service.is_installed and not step,
    }
    show_own(invocation, result, _summary(result), "\n".join(hints))
    return 0


def _install(home: Home, service: Service) -> None:
    """If the service doesn't work, it is taken out again, and a daemon that ran runs again."""
    SettingsFile(home.settings).load()
    service.check_manager()
    with starting_alone(home):
        service.write(daemon_command(home.service_root))
        had_daemon = stop_daemon(home)
        try:
            service.enable()
            if not start_service(home, service):
                raise LongwireError(
                    "service_failed", "The service didn't start. `longwire logs` may say why."
                )
        except LongwireError as error:
            service.remove()
            if had_daemon:
                start_daemon(home, daemon_environment())
            raise LongwireError(error.code, f"{error.message} It has been taken out again.") from None


def _uninstall(home: Home, service: Service) -> None:
    """The daemon is started again outside the service, so that messages go on."""
    with starting_alone(home):
        had_daemon = stop_daemon(home)
        try:
            service.remove()
        except OSError as error:
            raise LongwireError(
                "service_failed", f"Can't delete {service.path}: {error.strerror}. Delete it yourself."
            ) from None
        finally:
            if had_daemon:
                start_daemon(home, daemon_environment())


def _summary(service: ServiceView) -> str:
    if not service["installed"]:
        return "No service is installed. Any command starts the daemon when it is needed."
    state = "and running" if service["running"] else "but not running"
    return f"{service['name']} is installed, {state}: {service['path']}"


RUNNERS = (runs(ManageService, run_service),)
