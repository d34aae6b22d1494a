"""The faults. Each is a generator that breaks something, yields while it is broken, and mends it."""

from collections.abc import Callable, Iterator

from benchmarks.soak.node import Node
from benchmarks.soak.world import World

Fault = Callable[[World, Node], Iterator[None]]


def kill(_world: World, node: Node) -> Iterator[None]:
    node.kill_and_restart()
    yield


def dropped_connections(world: World, _node: Node) -> Iterator[None]:
    world.sql.run(f"select pg_terminate_backend(pid) from pg_stat_activity where usename = '{world.role}'")
    yield


def database_outage(world: World, node: Node) -> Iterator[None]:
    world.sql.run(f"alter role {world.role} nologin")
    yield from dropped_connections(world, node)
    world.sql.run(f"alter role {world.role} login")


def http_outage(world: World, _node: Node) -> Iterator[None]:
    world.target_is_up = False
    yield
    world.target_is_up = True


def full_disk(world: World, _node: Node) -> Iterator[None]:
    kept, full = world.home / "kept", world.home / "full"
    kept.hardlink_to(world.appended)
    full.symlink_to("/dev/full")
    full.replace(world.appended)
    yield
    kept.replace(world.appended)


OUTAGES: list[Fault] = [dropped_connections, database_outage, http_outage, full_disk]
