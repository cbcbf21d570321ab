"""An artifact as JSON, and whose it is."""

from host_agent.base.clock import rfc3339
from host_agent.features.artifacts.records import Artifact
from host_agent.features.artifacts.results import ArtifactView
from host_agent.link.account import Account
from host_agent.link.foreign import user_of
from host_agent.operations.views import Views


class ArtifactViews:
    def __init__(self, views: Views, account: Account) -> None:
        self._views = views
        self._account = account

    def artifact(self, artifact: Artifact) -> ArtifactView:
        return {
            "name": artifact.name,
            "task": artifact.task,
            "type": artifact.type,
            "size": artifact.size,
            "sha256": artifact.sha256,
            "host": self._account.name_of(artifact.host),
            "at_relay": artifact.copy is not None,
            "published_by": self._views.party(artifact.editor),
            "published_at": rfc3339(artifact.time),
            "other_users": other_users(artifact),
        }


def other_users(artifact: Artifact) -> list[str]:
    """The row's host counts as well as the publisher's, since it could name anyone as the publisher."""
    return [user] if (user := user_of(artifact.host) or user_of(artifact.by_host)) else []


def whose(artifact: Artifact) -> list[str]:
    return [f"It was published by {user}, who is not your person." for user in other_users(artifact)]
