"""Codex's channel: its app-server, with the person's interface as one client and the daemon as another.

holder ─ runner ─┬─ interface ─► proxy, in the runner ─► server ◄─ daemon
                 └─ server          └─ which thread the interface shows ─► daemon
"""
