"""Titles and summaries by a language model, as messages that follow the events. See docs/chapters.md."""

from streamseg_connectors.llm.answers import Answer, AnswerError, ServerError, Summariser
from streamseg_connectors.llm.client import ChatClient
from streamseg_connectors.llm.summary_queue import SummaryQueue, summarise
from streamseg_connectors.summaries import SegmentSummary, summarised

__all__ = [
    "Answer",
    "AnswerError",
    "ChatClient",
    "SegmentSummary",
    "ServerError",
    "Summariser",
    "SummaryQueue",
    "summarise",
    "summarised",
]
