"""The checks of the level `baseline`. Each returns the API server's words for a violation, or ""."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from kschedctl.admission.pod_security.subject import (
    Container,
    Profile,
    Spec,
    Subject,
    in_quotes,
    named,
    noun_for,
    using,
)
from kschedctl.api.gates import NEVER
from kschedctl.phrases import quoted, word_set

_CAPABILITIES = word_set("""AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP
    SETGID SETPCAP SETUID SYS_CHROOT""")
# Each with the minor version from which it is allowed.
_SELINUX_TYPES = {
    "": 0,
    "container_t": 0,
    "container_init_t": 0,
    "container_kvm_t": 0,
    "container_engine_t": 31,
}
_SYSCTLS = {"kernel.shm_rmid_forced": 0} | {
    f"net.ipv4.{name}": since
    for since, names in {
        0: "ip_local_port_range tcp_syncookies ping_group_range ip_unprivileged_port_start",
        27: "ip_local_reserved_ports",
        29: "tcp_keepalive_time tcp_fin_timeout tcp_keepalive_intvl tcp_keepalive_probes",
        32: "tcp_rmem tcp_wmem",
        37: "tcp_slow_start_after_idle tcp_notsent_lowat",
    }.items()
    for name in names.split()
}
_APP_ARMOR = "container.apparmor.security.beta.kubernetes.io/"


def _is_unconfined(profile: Profile | None) -> bool:
    return profile is not None and profile.type not in ("RuntimeDefault", "Localhost")


def _unconfining(pod: Subject, is_about: Callable[[str], bool], *allowed: str) -> list[str]:
    """List the annotations about a profile that name neither an allowed one nor one on the node."""
    return sorted(
        f"{key}={quoted(str(note))}"
        for key, note in pod.annotations.items()
        if is_about(key) and note not in allowed and not str(note).startswith("localhost/")
    )


def with_app_armor_fields(spec: Spec, annotations: dict[str, Any]) -> Spec:
    """Copy `unconfined` from a container's annotation to its field, as the API server does first."""
    unconfined = Profile("Unconfined")
    if spec.os.name == "windows" or spec.security_context.app_armor_profile == unconfined:
        return spec

    def synced(each: Container) -> Container:
        if annotations.get(_APP_ARMOR + each.name) != "unconfined" or each.security_context.app_armor_profile:
            return each
        return replace(each, security_context=replace(each.security_context, app_armor_profile=unconfined))

    main, init = (tuple(map(synced, group)) for group in (spec.containers, spec.init_containers))
    return replace(spec, containers=main, init_containers=init)


def app_armor(pod: Subject) -> str:
    profiles = (context.app_armor_profile for context in pod.contexts())
    types = sorted({profile.type for profile in profiles if profile and _is_unconfined(profile)})
    notes = _unconfining(pod, lambda key: key.startswith(_APP_ARMOR), "", "runtime/default")
    setters = pod.setters_of(lambda context: _is_unconfined(context.app_armor_profile))
    who = " and ".join(filter(None, (setters, noun_for("annotation", notes) * bool(notes))))
    reason = noun_for("forbidden AppArmor profile", types + notes)
    return who and f"{reason} ({who} must not set AppArmor profile type to {in_quotes(types + notes)})"


def added_capabilities(pod: Subject, allowed: frozenset[str]) -> str:
    added = {name for each in pod.containers for name in each.security_context.capabilities.add} - allowed
    who = pod.containers_with(lambda context: added.intersection(context.capabilities.add))
    return who and f"{who} must not include {in_quotes(sorted(added))} in securityContext.capabilities.add"


def capabilities(pod: Subject) -> str:
    problem = added_capabilities(pod, _CAPABILITIES)
    return problem and f"non-default capabilities ({problem})"


def host_namespaces(pod: Subject) -> str:
    flags = {"hostNetwork": pod.spec.host_network, "hostPID": pod.spec.host_pid, "hostIPC": pod.spec.host_ipc}
    shared = ", ".join(f"{name}=true" for name, is_set in flags.items() if is_set)
    return shared and f"host namespaces ({shared})"


def host_paths(pod: Subject) -> str:
    who = named("volume", [str(each.get("name")) for each in pod.spec.volumes if each.get("hostPath")])
    return who and f"hostPath volumes ({who})"


def host_ports(pod: Subject) -> str:
    def ports_of(container: Container) -> set[str]:
        numbers = (port.host_port or port.container_port * pod.spec.host_network for port in container.ports)
        return {str(number) for number in numbers if number}

    names = [each.name for each in pod.containers if ports_of(each)]
    ports = sorted({port for each in pod.containers for port in ports_of(each)})
    return (
        f"hostPort ({using('container', names)} {noun_for('hostPort', ports)} {', '.join(ports)})"
        if names
        else ""
    )


def probe_hosts(pod: Subject) -> str:
    def hosts_of(each: Container) -> set[str]:
        probes = each.liveness_probe, each.readiness_probe, each.startup_probe
        handlers = (*probes, each.lifecycle.post_start, each.lifecycle.pre_stop)
        return {address.host for one in handlers for address in (one.http_get, one.tcp_socket)} - {""}

    names = sorted(each.name for each in pod.containers if pod.version >= 34 and hosts_of(each))
    hosts = named(
        "probe or lifecycle host", sorted({host for each in pod.containers for host in hosts_of(each)})
    )
    return f"probe or lifecycle host ({using('container', names)} {hosts})" if names else ""


def privileged(pod: Subject) -> str:
    who = pod.containers_with(lambda context: context.privileged)
    return who and f"privileged ({who} must not set securityContext.privileged=true)"


def any_proc_mount(pod: Subject) -> str:
    types = sorted({each.security_context.proc_mount for each in pod.containers} - {"Default"})
    who = pod.containers_with(lambda context: context.proc_mount in types)
    return who and f"procMount ({who} must not set securityContext.procMount to {in_quotes(types)})"


def proc_mount(pod: Subject) -> str:
    return "" if pod.has_own_users else any_proc_mount(pod)


def selinux(pod: Subject) -> str:
    options = [context.se_linux_options for context in pod.contexts()]
    types = sorted({each.type for each in options if pod.version < _SELINUX_TYPES.get(each.type, NEVER)})
    faults = [named("type", types)]
    faults += [
        f"{name} may not be set" for name in ("user", "role") if any(getattr(o, name) for o in options)
    ]
    detail = "; ".join(filter(None, faults))
    who = pod.setters_of(
        lambda context: (own := context.se_linux_options).type in types or own.user or own.role
    )
    return who and f"seLinuxOptions ({who} set forbidden securityContext.seLinuxOptions: {detail})"


def seccomp(pod: Subject) -> str:
    if pod.version < 19:
        return _seccomp_annotations(pod)
    profiles = (context.seccomp_profile for context in pod.contexts())
    types = in_quotes(sorted({profile.type for profile in profiles if profile and _is_unconfined(profile)}))
    who = pod.setters_of(lambda context: _is_unconfined(context.seccomp_profile))
    return who and f"seccompProfile ({who} must not set securityContext.seccompProfile.type to {types})"


def _seccomp_annotations(pod: Subject) -> str:
    prefix = "seccomp.security.alpha.kubernetes.io/"
    keys = {f"{prefix}pod", *(f"container.{prefix}{each.name}" for each in pod.containers)}
    notes = _unconfining(pod, lambda key: key in keys, "runtime/default", "docker/default")
    return f"seccompProfile (forbidden {noun_for('annotation', notes)} {', '.join(notes)})" if notes else ""


def sysctls(pod: Subject) -> str:
    names = (each.name for each in pod.spec.security_context.sysctls)
    unsafe = ", ".join(name for name in names if pod.version < _SYSCTLS.get(name, NEVER))
    return unsafe and f"forbidden sysctls ({unsafe})"


def host_process(pod: Subject) -> str:
    who = pod.setters_of(lambda context: context.windows_options.host_process)
    return who and f"hostProcess ({who} must not set securityContext.windowsOptions.hostProcess=true)"


# In the order of the API server's message.
CHECKS = (
    app_armor,
    capabilities,
    host_namespaces,
    host_paths,
    host_ports,
    probe_hosts,
    privileged,
    proc_mount,
    selinux,
    seccomp,
    sysctls,
    host_process,
)
