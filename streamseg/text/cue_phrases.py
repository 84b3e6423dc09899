"""Model-written English phrases of one or two words. Each kind shares one fitted weight a side.

Sharing lets a phrase count although the meetings used for fitting happen not to hold it.
"""


def _phrases(*lines: str) -> tuple[str, ...]:
    return tuple(phrase for line in lines for phrase in line.split(", "))


PHRASES = {
    "announcing": _phrases(
        "agenda, next item, next topic, next thing, next point, next question, next up, next section",
        "next subject, next on, next is, next we, item number, item one, item two, item three, item four",
        "item five, item six, move on, moving on, move onto, moving onto, move to, moving to, moving along",
        "let's move, let's turn, turn to, turning to, turn now, brings us, brings me, other business",
        "another topic, another item, last item, last topic, final item, first item, second item, new topic",
        "switch gears, switching gears, change gears, changing gears, different topic, different subject",
    ),
    "opening": _phrases(
        "let's talk, let's start, let's look, let's get, let's go, let's discuss, let's hear, talk about",
        "another thing, other thing, last thing, second thing, first thing, more thing, another point",
        "another issue, another question, other issue, last question, final question, shall we, should we",
        "wanted to, i'd like, would like, you wanna, update on, report on, speaking of, how about",
        "what about, now we, now i, now let's, now for, start with, finally, lastly, go ahead",
    ),
    "closing": _phrases(
        "that's it, that's all, thank you, thanks, anything else, what else, any other, any questions",
        "any more, other questions, we'll see, sounds good, all right, okay good, okay great, okay so",
        "very good, we're done, wrap up, that's settled, that's agreed, that's done",
    ),
}
