from streamseg_connectors.session import deliveries as module
from streamseg_connectors.session.deliveries import RETRY_PERIOD, Deliveries, Refusal
from streamseg_connectors.session.messages import OutboundMessage, Packet

DENIED, TOO_LARGE = Refusal("Not authorized"), Refusal("Packet too large", is_too_large=True)


def add(deliveries, first, *topics):
    deliveries.add(
        OutboundMessage(number, *each.split("/"), "{}") for number, each in enumerate(topics, first)
    )


def publish(deliveries, refused=None):
    ids = [each.id for each in deliveries.next_batch()]
    deliveries.mark_sent(ids[-1] if ids else 0, refused or {})
    return ids


def test_recent_events_and_the_latest_state_go_again_until_they_are_old():
    deliveries = Deliveries(window=10)
    add(deliveries, 1, "a/events", "a/state", "a/errors", "a/events", "a/state")
    assert (publish(deliveries), deliveries.pop_settled()) == ([1, 2, 3, 4, 5], [2, 3])
    deliveries.advance(9)
    deliveries.rewind()
    assert publish(deliveries) == [1, 4, 5]
    deliveries.advance(9)
    assert deliveries.pop_settled() == []
    deliveries.advance(1)
    assert deliveries.pop_settled() == [1, 4, 5]


def test_no_event_overtakes_a_refused_one_unless_that_is_too_large():
    deliveries = Deliveries()
    add(deliveries, 1, "a/events", "b/events")
    publish(deliveries, {1: DENIED, 2: TOO_LARGE})
    add(deliveries, 3, "a/events", "b/events", "a/events")
    assert (publish(deliveries), deliveries.unsent, deliveries.pop_settled()) == ([4], 0, [4])
    deliveries.advance(RETRY_PERIOD)
    assert publish(deliveries, {2: TOO_LARGE}) == [1, 2]
    add(deliveries, 6, "a/events")
    assert (publish(deliveries), deliveries.pop_settled()) == ([3, 5, 6], [1, 3, 5, 6])


def test_refused_states_and_errors_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(module, "MAX_REFUSED_ERRORS", 2)
    deliveries = Deliveries()
    for number, topic in enumerate(["a/state", "a/state", "a/errors", "a/errors", "a/errors"], 1):
        add(deliveries, number, topic)
        publish(deliveries, {number: DENIED})
    assert deliveries.pop_settled() == [1, 3]


def test_nothing_of_an_erased_stream_goes_again():
    deliveries = Deliveries(window=10)
    add(deliveries, 1, "a/events", "a/state", "a/events", "b/events")
    publish(deliveries, {2: DENIED, 3: DENIED})
    add(deliveries, 5, "a/errors")
    deliveries.next_batch()
    add(deliveries, 6, "a/errors")
    deliveries.erase("a")
    deliveries.rewind()
    assert publish(deliveries) == [4]


def test_packets_are_known_after_the_broker_has_gone_back_to_earlier_numbers(bench):
    bench = bench()

    def send(numbers, word, is_resent=False):
        for number in numbers:
            bench.send("club", {"text": f"{word} {number}"}, packet=Packet(number, is_resent))

    send(range(1, 41), "before")
    bench.service.resume(is_new_session=False)
    # The broker's save had these queued. Only a window of them comes before the subscription's answer.
    send(range(1, 21), "before", is_resent=True)
    send(range(21, 31), "before")
    send(range(31, 36), "after")
    bench.crash()
    send(range(33, 37), "after", is_resent=True)
    bench.send("club", {"control": "end"})
    bench.work()
    assert bench.published["club", "events"][-1]["seen"] == 46
