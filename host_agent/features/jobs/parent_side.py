"""The parent's side of delegation: following each job to its end, and telling the parent once per batch."""

from host_agent.access.modes import caution
from host_agent.access.party import LONGWIRE, Party
from host_agent.agents.directory import Directory
from host_agent.agents.registry import OwnCardChanged
from host_agent.base.clock import now
from host_agent.base.text import harmless
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.jobs.records import Job, JobStatus, Work, shorten
from host_agent.link.account import HERE, HostWasRevoked
from host_agent.link.parts import LinkParts
from host_agent.link.tables import Table
from host_agent.mail.parts import MailParts
from host_agent.mail.wording import explain_failure
from host_agent.store.arrears import Arrears
from host_agent.store.gap import gap_end
from shared.errors import LongwireError
from shared.status import AgentStatus, MessageKind, Reason, Status


class ParentSide:
    def __init__(
        self,
        table: Table[Job],
        works: Table[Work],
        jobs: JobDirectory,
        mail: MailParts,
        directory: Directory,
        network: LinkParts,
    ) -> None:
        self.table = table
        self._jobs = jobs
        self._mail = mail
        self._directory = directory
        self._account = network.account
        self._gap_end = gap_end(network.database)
        arrears = Arrears("how a job has ended")
        works.listen(self._follow)
        mail.ledger.listen(lambda message: arrears.write(self._follow, message.id) if message.job else None)
        network.events.listen_and_write(HostWasRevoked, lambda _: arrears.write(self._follow_all))
        network.events.listen_and_write(
            OwnCardChanged, lambda event: arrears.write(self._offer_to, event.agent)
        )

    def catch_up(self) -> None:
        for job in self.table.own():
            if job.status is JobStatus.STARTING and job.created_at <= self._gap_end:
                # Its child may have done the work since, so it must not be cleared away.
                self._close(job.id, JobStatus.FAILED, "This host lost track of it. Look at its child.")
            elif job.status is JobStatus.STARTING:  # an earlier daemon died before it sent the brief
                self.table.update(job.id, status=JobStatus.ABANDONED, finished_at=now())
        self._follow_all()

    def check_parent(self, parent: Party) -> None:
        card = self._directory.get(HERE, parent.id)
        if card and card.stopped:
            raise LongwireError("not_allowed", "You have been stopped, and can open no jobs.")
        if card and not card.inbox:
            raise LongwireError("no_reply_inbox", "You have no inbox, so no result could reach you.")

    def propose(self, jobs: list[Job]) -> None:
        with self._mail.ledger.transaction():
            for job in jobs:
                self.table.put(job)

    def begin(self, briefs: list[tuple[Job, bytes]]) -> None:
        """All the briefs of a batch are sent, or none."""
        with self._mail.ledger.transaction():
            for job, brief in briefs:
                self.check_parent(job.parent_party)
                self.table.update(job.id, status=JobStatus.RUNNING)
                self._mail.mailer.send(
                    job.parent_party, job.child_party, MessageKind.CREATED, brief, job=job.id
                )

    def call_off(self, id: str, status: JobStatus, result: str) -> Job:
        """End it from this side. Its child keeps running, but an undelivered brief is taken back."""
        with self._mail.ledger.transaction():
            if brief := self._mail.ledger.get(id):
                self._mail.withdrawals.withdraw(brief, Reason.CANCELLED)
            return self._close(id, status, result)

    def _close(self, id: str, status: JobStatus, result: str, **more: object) -> Job:
        with self._mail.ledger.transaction():
            text, is_cut = shorten(harmless(result))
            job = self.table.update(
                id, status=status, result=text, finished_at=now(), **{"is_cut": is_cut} | more
            )
            self._offer(job.batch)
        return job

    def prune(self, before: int) -> None:
        for job in self.table.own():
            is_wanted = (
                job.notice is None
                and job.status is not JobStatus.ABANDONED
                and self._exists(job.parent_party)
            )
            if job.finished_at and job.finished_at < before and not is_wanted:
                self.table.remove(job.id)

    def _follow_all(self) -> None:
        for job in self.table.own():
            self._follow(job.id)
            self._offer(job.batch)

    def _follow(self, id: str) -> None:
        job = self.table.get(id)
        if job is None or job.status not in (JobStatus.RUNNING, JobStatus.PAUSED):
            return
        work, brief = self._jobs.work_of(job), self._mail.ledger.get(id)
        is_cut_off = job.child_host != HERE and any(map(self._account.is_revoked, (job.child_host, HERE)))
        if is_cut_off:
            self._close(
                id, JobStatus.FAILED, f"{self._account.name_of(job.child_host)} or this host was revoked."
            )
        elif work and not work.status.is_open:
            self._close(id, work.status, work.result, is_cut=work.is_cut, steps=work.steps)
        elif brief and brief.status is Status.NOT_DELIVERED:
            self._close(id, JobStatus.FAILED, f"Its brief failed. {explain_failure(brief)}")
        elif work:
            self.table.update(id, status=work.status)
            self._tell_setback(id)

    def _tell_setback(self, id: str) -> None:
        """Once for each sort. A person has had an alert of a limit or a login."""
        job = self.table.get(id)
        if not (job and (work := self._jobs.work_of(job)) and self._jobs.setback_of(job)):
            return
        parent, sort = job.parent_party, work.waiting_for
        if sort in job.told or (parent.is_person and sort != "interrupted"):
            return
        if self._can_hear(parent):
            text = (
                f"Job {job.id[:8]} of {self._describe_child(job)} is still open, but stands still. "
                f"{work.setback} To give it up, run: longwire job fail {job.id[:8]}"
            )
            with self._mail.ledger.transaction():
                self._mail.mailer.send(
                    LONGWIRE, parent, MessageKind.NOTICE, text.encode(), steps=work.steps + 1
                )
                self.table.update(job.id, told=(*job.told, sort))

    def _offer_to(self, parent: str) -> None:
        own = [job for job in self.table.own() if job.parent.id == parent]
        for batch in {job.batch for job in own if job.finished_at}:
            self._offer(batch)
        for job in own:
            self._tell_setback(job.id)

    def _offer(self, batch: str) -> None:
        """Again and again, if the parent was not there to take it."""
        jobs = [
            job for job in self.table.own() if job.batch == batch and job.status is not JobStatus.ABANDONED
        ]
        if not jobs or any(job.status.is_open for job in jobs):
            return
        parent, earlier = jobs[0].parent_party, self._mail.ledger.get(jobs[0].notice or "")
        if jobs[0].notice and (earlier is None or earlier.reason is not Reason.AGENT_GONE):
            return
        if self._can_hear(parent):
            text, steps = self._report(jobs), max(job.steps for job in jobs) + 1
            with self._mail.ledger.transaction():
                notice = self._mail.mailer.send(
                    LONGWIRE, parent, MessageKind.NOTICE, text.encode(), steps=steps
                )
                for job in jobs:
                    self.table.update(job.id, notice=notice.id)

    def _report(self, jobs: list[Job]) -> str:
        """A result is quoted line by line, so that it can't pass for another job's."""
        parts = [f"All {len(jobs)} jobs that you delegated together have ended."] if len(jobs) > 1 else []
        for job in sorted(jobs, key=lambda job: job.created_at):
            short = job.id[:8]
            lines = [f"Job {short} {job.status}: {self._describe_child(job)}"]
            lines += [f"| {line}" for line in job.result.splitlines()]
            lines += filter(None, [caution(job.child_party, job.parent_party, self._directory)])
            if job.is_cut:
                lines.append(f"That is only its start. For all of it, run: longwire job show {short}")
            if job.branch:
                lines.append(
                    f"Its work is on the branch {job.branch}. To merge it, run: longwire job merge {short}"
                )
            parts.append("\n".join(lines))
        return "\n\n".join(parts)

    def _describe_child(self, job: Job) -> str:
        child = job.child_party
        return f"{child.label} ({child.kind} on {self._account.name_of(child.host)})"

    def _can_hear(self, parent: Party) -> bool:
        card = self._directory.get(HERE, parent.id)
        is_there = card and card.inbox and not card.stopped and card.status is not AgentStatus.EXITED
        return parent.is_person or bool(is_there)

    def _exists(self, party: Party) -> bool:
        return party.is_person or self._directory.get(party.host, party.id) is not None
