import pytest

from streamseg_connectors.readers import Entry, UnreadableError


@pytest.mark.parametrize(
    "text",
    [
        'start,end,speaker,text\n61.5,64,Chair,"Well, hello."',
        'start, end, speaker, text\n61.5, 64, Chair, "Well, hello."',
        "sep=;\nStart Time;End Time;Speaker Name;Transcript\n61,5;64;Chair;Well, hello.",
        "TEXT\tWHO\tBEGIN\tSTOP\nWell, hello.\tChair\t1:01.5\t00:01:04,000",
        'Transcript,,,\n,,,\nstart,end,speaker,text\n,,,\n\n61.5,64,Chair,"Well,\nhello.",,',
        "Transcript, weekly\nid;start_ms;end_ms;speaker;text\n7;61500;64000;Chair;Well, hello.",
        "start;end;speaker;text\n6.15E+04;64000.0;Chair;Well, hello.",
        '"Start (ms)","End","Speaker","Text"\n"61500","64000","Chair","Well, hello."',
        'start,end,speaker,text\nstart,end,speaker,text\n61500,64000,Chair," Well, hello."',
    ],
)
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ""])
def test_layouts_read_alike(said, text, suffix):
    assert said(text, suffix) == [("Chair", 61.5, 64, "Well, hello.")]


def test_whisper_tsv_has_milliseconds_and_no_quoting(said):
    text = 'start\tend\ttext\n0\t1500\t"Stop\n1500\t3000\tthat now"\n3000\t3040\t"No," I said.\n'
    assert said(text, ".tsv") == [
        (None, 0, 1.5, '"Stop'),
        (None, 1.5, 3, 'that now"'),
        (None, 3, 3.04, '"No," I said.'),
    ]


def test_whole_seconds_stay_seconds(said):
    text = "start,end,text\n1200,1204,Hello.\n1204,1205.5,Hi."
    assert said(text, ".csv") == [(None, 1200, 1204, "Hello."), (None, 1204, 1205.5, "Hi.")]


@pytest.mark.parametrize(
    "rows", ["0,4,Hello.\n4000,9000,Hi.", "0,900,Hello.\n900,904,Good morning to you.", ",4200,Hello."]
)
def test_doubtful_unit_is_a_problem(read, rows):
    assert "start_ms" in read(f"start,end,text\n{rows}", ".csv")[-1].cause


def test_missing_cells_are_left_out_and_empty_text_is_kept(read):
    assert read("text,start,speaker,ref\nHello.,NA\n,2,Chair,u7\n", ".csv") == [
        Entry(2, {"text": "Hello."}),
        Entry(3, {"text": "", "start": 2, "speaker": "Chair", "ref": "u7"}),
    ]


def test_single_column_keeps_its_commas(said):
    assert said("Sentence\nWell, hello.\n", ".csv") == [(None, None, None, "Well, hello.")]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('1,Chair,"Never closed', "not closed"),
        ("1,Chair,Well, hello.", "put quotes around"),
        ("1,Chair", "this row has 2"),
        ("soon,Chair,Hello.", "cannot read the time"),
    ],
)
def test_bad_row_costs_only_itself(read, bad, cause):
    problem, *rest = read(f'start,speaker,text\n{bad}\n2,Chair,Next.\n3,Chair,It is 5"\n', ".csv")
    assert problem.line == 2
    assert cause in problem.cause
    assert [(item.line, item.message["text"]) for item in rest] == [(3, "Next."), (4, 'It is 5"')]


def test_unclosed_quote_in_a_table_without_times_loses_no_other_row(read):
    problem, *rest = read('speaker,text\nChair,"Never closed\n' + "Chair,Next.\n" * 300, ".csv")
    assert "not closed" in problem.cause
    assert [item.line for item in rest] == list(range(3, 303))


def test_table_without_text_is_refused_with_its_columns(read):
    with pytest.raises(UnreadableError, match=r"no column of text among \['start', 'remark'\]") as caught:
        read("Weekly\nstart,remark\n1,Hello.\n", ".csv")
    assert caught.value.line == 2


def test_milliseconds_with_a_comma_are_refused(read):
    assert "'1,500' has two readings" in read('start_ms,text\n"1,500",Hello.\n', ".csv")[0].cause


@pytest.mark.parametrize(
    ("units", "row"),
    [
        ("s,s,,", "61.5,64"),
        ("-,-,,", "61.5,64"),
        ("[ms],[ms],-,-", "61500,64000"),
        ("hh:mm:ss,hh:mm:ss,name,text", "1:01.5,1:04"),
    ],
)
@pytest.mark.parametrize("suffix", [".csv", ""])
def test_row_of_units_under_the_header(said, units, row, suffix):
    assert said(f"start,end,speaker,text\n{units}\n{row},Chair,Hello.\n", suffix) == [
        ("Chair", 61.5, 64, "Hello.")
    ]


def test_row_of_units_states_the_unit(said):
    assert said("time,text\nmin,\n2,Hello.\n", ".csv") == [(None, 120, None, "Hello.")]


def test_markdown_table(said):
    text = "# Club\n\n| Time | Speaker | Text |\n|---|:--|---|\n| 0:04 | Chair | Hello. |\n"
    assert said(text, ".md") == [("Chair", 4, None, "Hello.")]
