"""Getting in. Tansu's own TLS does not start, so a proxy ends it, and no user can be made for its SASL."""

import socket
import ssl
from contextlib import suppress
from select import select
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

import pytest
from confluent_kafka import Producer

import kafka_rig
import rig
from streamseg import SettingsError
from streamseg_connectors.kafka.cluster import Cluster

PASSWORD = "hunter2:%s #1"


@pytest.fixture
def guarded(stack, tmp_path, certificates, compiled):
    """A broker that wants TLS and a client certificate, and the properties that it takes."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "client.pem")
    context.load_cert_chain(tmp_path / "broker.pem", tmp_path / "broker.key")
    context.verify_mode = ssl.CERT_REQUIRED

    class Proxy(BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection((rig.HOST, kafka.port)) as inner:
                outer = context.wrap_socket(self.request, server_side=True)
                ends = {inner: outer, outer: inner}
                while data := (source := select([*ends], [], [])[0][0]).recv(1 << 16):
                    ends[source].sendall(data)

    server = ThreadingTCPServer((rig.HOST, 0), Proxy)
    server.daemon_threads = True
    Thread(target=stack.enter_context(server).serve_forever, daemon=True).start()
    stack.callback(server.shutdown)
    kafka = stack.enter_context(kafka_rig.Kafka(tmp_path, front=server.server_address[1]))
    files = {"ca": "broker.pem", "certificate": "client.pem", "key": "client.key"}
    return kafka, "".join(f"ssl.{part}.location={tmp_path / name}\n" for part, name in files.items())


def test_tls_and_sasl_settings_pass_through_and_no_log_shows_the_password(guarded, stack, tmp_path):
    kafka, files = guarded
    (tls := tmp_path / "tls").write_text(f"security.protocol=SSL\n{files}")
    login = f"sasl.mechanism=SCRAM-SHA-512\nsasl.username=worker\nsasl.password={PASSWORD}\n"
    (sasl := tmp_path / "sasl").write_text(f"security.protocol=SASL_SSL\n{files}{login}")
    refused, worker = (
        stack.enter_context(kafka.worker(each.name, "--kafka-config", each)) for each in (sasl, tls)
    )

    worker.wait_until_ready()
    producer = Producer(Cluster.at(kafka.address, "streamseg", tls).client_options())
    producer.produce("streamseg.in", '[{"text": "roses"}, {"control": "end"}]', "club")
    rig.until(lambda: worker.metrics()["events_total:end"])

    rig.until(lambda: "SCRAM-SHA-512 mechanism handshake" in refused.log.read_text())
    assert not refused.health()["healthy"]
    assert "hunter2" not in refused.log.read_text()


@pytest.mark.parametrize(
    "saved",
    [
        f"sasl.username=worker\nsasl.password={PASSWORD}",
        f"\ufeff# Ours\r\n\r\nSASL.Username = worker \r\n  sasl.password: {PASSWORD}\r\nacks=0\r\n",
    ],
)
def test_properties_as_people_save_them(tmp_path, saved):
    (path := tmp_path / "client.properties").write_bytes(saved.encode())
    cluster = Cluster.at("127.0.0.1:1, [::1]:2", "site/a", path)
    assert cluster.properties == {"sasl.username": "worker", "sasl.password": PASSWORD}
    assert (cluster.topic("in"), "hunter2" in repr(cluster)) == ("site.a.in", False)


@pytest.mark.parametrize(
    ("servers", "prefix", "saved", "cause"),
    [
        ("user:hunter2@127.0.0.1:1", "a", "", "HOST:PORT"),
        ("127.0.0.1", "a", "", "HOST:PORT"),
        ("127.0.0.1:1", "café", "", "ASCII"),
        ("127.0.0.1:1", "a", "client.id=a\nsasl.password hunter2", "line 2"),
        ("127.0.0.1:1", "a", "sasl.password=a\n\nsasl.password=hunter2", "line 3"),
        ("127.0.0.1:1", "a", "[consumer]\nsasl.password=hunter2", "section"),
        ("127.0.0.1:1", "a", "[kafka]\nsasl.password=hunter2", "section"),
        ("127.0.0.1:1", "a", 'sasl.password="hunter2"', "quotes"),
        ("127.0.0.1:1", "a", "sasl.jaas.config=hunter2", "JAAS"),
        ("127.0.0.1:1", "a", "security.protocl=ssl", "security.protocl"),
    ],
)
def test_mistakes_are_named(tmp_path, servers, prefix, saved, cause):
    (path := tmp_path / "client.properties").write_text(saved)
    with pytest.raises(SettingsError, match=cause) as caught:
        Cluster.at(servers, prefix, path)
    assert "hunter2" not in str(caught.value)
