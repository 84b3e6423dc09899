"""A Kafka cluster's address and client properties, and our topics on it."""

import configparser
import logging
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, get_args

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient, NewTopic

from streamseg import SettingsError
from streamseg_connectors.session.messages import Channel

CHANNELS: tuple[Channel, ...] = get_args(Channel)
TIMEOUT = 10.0
# No record is lost or reordered, and keys are partitioned as by Java's producer.
IDEMPOTENT_PRODUCER = {"enable.idempotence": True, "acks": "all", "partitioner": "murmur2_random"}
# Quix reads the retention from each topic, and some brokers report only what was set.
_RETENTION = {"retention.ms": str(7 * 86_400_000), "retention.bytes": "-1"}
_RESERVED = ("bootstrap.servers", "metadata.broker.list", "group.id", "transactional.id")
# librdkafka logs the failures that it also reports.
_SILENT = logging.Logger("kafka", logging.CRITICAL)


@dataclass(frozen=True)
class Cluster:
    """`properties` are librdkafka's, and may hold passwords."""

    servers: str
    prefix: str
    properties: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def at(cls, servers: str, prefix: str, path: Path | None) -> Self:
        if not re.fullmatch(r"[\w.:\[\]-]+:\d+(,[\w.:\[\]-]+:\d+)*", servers := servers.replace(" ", "")):
            raise SettingsError(
                "write --kafka as HOST:PORT, or several with commas; credentials go in a file"
            )
        if not re.fullmatch(r"[\w./-]{1,100}", prefix, re.ASCII):
            raise SettingsError("on Kafka, a prefix takes up to 100 ASCII letters, digits and . _ - /")
        cluster = cls(servers, prefix.replace("/", "."), _read(path) if path else {})
        try:
            # With no servers, this checks the properties and connects nowhere.
            AdminClient(cluster.properties | {"logger": _SILENT})
        except KafkaException as error:
            raise SettingsError(f"{path}: {cause_of(error)}") from None
        return cluster

    def topic(self, channel: str) -> str:
        return f"{self.prefix}.{channel}"

    def client_options(self) -> dict[str, Any]:
        return self.properties | {"bootstrap.servers": self.servers, "logger": _SILENT}

    def make_topics(self, partitions: int) -> None:
        """Create the missing topics. A `KafkaException` says why the cluster cannot be used."""
        errors: list[KafkaError] = []
        admin = AdminClient(self.client_options() | {"error_cb": errors.append})
        try:
            present = admin.list_topics(timeout=TIMEOUT).topics
        except KafkaException:
            admin.poll(0)
            specific = [each for each in errors if each.code() != KafkaError._ALL_BROKERS_DOWN]
            raise KafkaException(specific[-1] if specific else KafkaError(KafkaError._TIMED_OUT)) from None
        policies = dict.fromkeys(("in", *CHANNELS), "delete") | {"state": "compact,delete"}
        missing = [
            NewTopic(self.topic(channel), partitions, config=_RETENTION | {"cleanup.policy": policy})
            for channel, policy in policies.items()
            if self.topic(channel) not in present
        ]
        for outcome in admin.create_topics(missing, request_timeout=TIMEOUT).values() if missing else ():
            if (error := outcome.exception()) and error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise error


def cause_of(error: Exception) -> str:
    first = error.args[0] if error.args else None
    return re.sub(r" \(after \d+ms.*", "", first.str() if isinstance(first, KafkaError) else str(error))


def _read(path: Path) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None, comment_prefixes=("#", "!"))
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        parser.read_file(["[kafka]", *map(str.strip, lines)])
    except (OSError, UnicodeError) as error:
        raise SettingsError(f"{path}: {getattr(error, 'strerror', 'it is not UTF-8')}") from None
    except (configparser.ParsingError, configparser.DuplicateOptionError) as error:
        # The library's message would quote the line, which may hold a password.
        line = error.errors[0][0] if isinstance(error, configparser.ParsingError) else error.lineno or 1
        raise SettingsError(f"{path}, line {line - 1}: write NAME=VALUE, and each name once") from None
    except configparser.DuplicateSectionError:
        parser.add_section("another")
    if parser.sections() != ["kafka"]:
        raise SettingsError(f"{path}: write only lines of NAME=VALUE, with no [section]")
    for name, value in parser["kafka"].items():
        if re.fullmatch("\".*\"|'.*'", value):
            raise SettingsError(f"{path}: remove the quotes around the value of {name}, which would count")
    ours = *_RESERVED, *IDEMPOTENT_PRODUCER
    return {name: value for name, value in parser["kafka"].items() if name not in ours}
