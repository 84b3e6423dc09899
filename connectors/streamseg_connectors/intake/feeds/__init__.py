"""Speech recognisers' own messages and finished transcripts, to utterances that are each used once.

A recogniser's module keeps no state: it checks a whole message and turns it into `steps`. Only then does
`Feeds` apply them, which cannot fail, so a refused message leaves no trace.
"""

from streamseg_connectors.intake.feeds.decoder import Feeds
from streamseg_connectors.intake.feeds.recognisers import is_feed_message, is_list_of_records, is_utterance
from streamseg_connectors.intake.feeds.statuses import error_in, is_plainly_status

__all__ = ["Feeds", "error_in", "is_feed_message", "is_list_of_records", "is_plainly_status", "is_utterance"]
