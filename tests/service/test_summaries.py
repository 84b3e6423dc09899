"""A language model's answers in a service, through `forget` and restarts."""

from chat_server import chapters_about, chat_server
from streamseg_connectors.llm import ChatClient, SummaryQueue

END = {"control": "end"}


def publish(bench):
    bench.folder.summaries.wait()
    bench.service.publish_summaries()
    bench.publish()


def test_a_forgotten_stream_gets_no_summary(bench, stack):
    server, bench = stack.enter_context(chat_server(is_held=True)), bench(web=True)
    bench.folder.summaries = stack.enter_context(SummaryQueue(ChatClient(server.url)))
    bench.send("club", *chapters_about("secret", "private"), END)
    bench.work()
    assert (bench.published["club", "events"][-1]["type"], server.is_asked.wait(30)) == ("end", True)
    bench.folder.database.write("INSERT INTO to_forget VALUES ('club')")
    bench.folder.commit()
    bench.wait(0)
    bench.send("club", *chapters_about("roof"), END)
    bench.work()
    server.may_answer.set()
    publish(bench)
    assert [each["title"] for each in bench.published["club", "summaries"]] == ["On roof"]
    assert len(server.requests) == 2
    assert b"secret" not in bench.bytes_on_disk()


def test_a_restart_asks_nothing_twice_and_keeps_a_persons_title(bench, stack):
    server, bench = stack.enter_context(chat_server()), bench(web=True)
    first, second = [*chapters_about("roof", "budget"), {"control": "rename", "title": "Ours"}], [END]
    for messages in (first, second):
        bench.crash()
        bench.folder.summaries = stack.enter_context(SummaryQueue(ChatClient(server.url)))
        bench.send("club", *messages)
        bench.work()
        publish(bench)
    assert [(each["title"], each["summary"]) for each in bench.published["club", "summaries"]] == [
        ("On roof", "It begins with roof."),
        (None, "It begins with budget."),
    ]
