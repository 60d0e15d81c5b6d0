"""Linux's capabilities, and those that Compose's cap_add and cap_drop leave a service."""

from ctbench.formats.apps.services import Service

ALL = "ALL"
_DOCKERS = """AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_RAW
    SETFCAP SETGID SETPCAP SETUID SYS_CHROOT"""
_OTHERS = """AUDIT_CONTROL AUDIT_READ BLOCK_SUSPEND BPF CHECKPOINT_RESTORE DAC_READ_SEARCH IPC_LOCK
    IPC_OWNER LEASE LINUX_IMMUTABLE MAC_ADMIN MAC_OVERRIDE NET_ADMIN NET_BROADCAST PERFMON SYSLOG
    SYS_ADMIN SYS_BOOT SYS_MODULE SYS_NICE SYS_PACCT SYS_PTRACE SYS_RAWIO SYS_RESOURCE SYS_TIME
    SYS_TTY_CONFIG WAKE_ALARM"""
EVERY = frozenset(f"{_DOCKERS} {_OTHERS}".split())


def kept(service: Service) -> list[str] | None:
    """As under Docker. None where it names none, and so gets the engine's usual ones."""
    added, dropped = set(service.added_capabilities), set(service.dropped_capabilities)
    if service.privileged:
        return sorted(EVERY)
    if not added | dropped:
        return None
    if ALL in added:
        return sorted(EVERY - dropped)
    return sorted(added if ALL in dropped else set(_DOCKERS.split()) - dropped | added)
