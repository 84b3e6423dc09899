"""Patterns that tell a title, a label or a date from an item."""

import re
from functools import partial

_AGENDA = "agenda|tagesordnung|traktanden|ordre du jour|orden del día|ordine del giorno|повестка(?: дня)?"
_AGENDA_CJK = "议程|議程|議題|议题|アジェンダ|안건"
_PEOPLE = (
    "attendees?|attendance|attending|participants?|present|invitees|invited|guests|members|absent|"
    "teilnehmer|teilnehmende|anwesend|présents|asistentes|участники|参会人员?|参加者|出席者?"
)
_WHEN = "date|date ?(?:/|&|and) ?time|when|datum|fecha|дата|日期|日時|时间"
_DETAILS = (
    "time|start|end|duration|where|location|place|venue|room|link|zoom|teams|dial-in|meeting(?: id| link)?|"
    "passcode|chair(?:person)?|facilitator|host|organi[sz]er|note[- ]?taker|minutes|scribe|secretary|"
    "apologies|from|to|cc|sent|subject|title|project|purpose|goals?|objectives?|"
    "zeit|uhrzeit|ort|raum|leitung|lieu|heure|lugar|hora|время|место|地点|場所|主持人?"
)
_WEEKDAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|\w{3,7}tag|mittwoch)\b"
_MONTH = (
    r"(?:jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch)?|märz|apr(?:il)?|ma[yi]|jun[ei]?|jul[yi]?|aug(?:ust)?|"
    r"sept?(?:ember)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?)\b\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_any_case = partial(re.compile, flags=re.IGNORECASE)

# The whole of a line that announces the list.
LABEL = _any_case(
    r"\W{0,4}(?:(?:the|our|today's|meeting|proposed|draft|discussion) ){0,2}"
    rf"(?:(?:{_AGENDA})(?: items| topics)?(?: for today)?|topics?|items?|title|themen|order of business|"
    rf"(?:会议|會議)?(?:{_AGENDA_CJK}))(?: ?\([^()]*\))?\W{{0,4}}"
)
NAMES_AGENDA = _any_case(rf"\b(?:{_AGENDA})(?:$| ?[-–—:,(]| \d| (?:for|of|für|du|de)\b)|{_AGENDA_CJK}")
NAMES_MEETING = _any_case(
    r"\b(?:meeting|sync|stand-?up|weekly|agm|réunion|reunión)(?:$| ?[-–—:,(]| \d| on )|sitzung\b|"
    r"(?:会议|會議|例会)$"
)
# Words that show "Approval of the agenda" and "Minutes of the last meeting" to be items, not titles.
BUSINESS = _any_case(
    r"\b(?:approv|adopt|agree|confirm|accept|chang|open|call|start|welcome|intro|genehmig|approb|aprob)"
    r"|^review|\b(?:last|previous|next|minutes|apologies)\b"
)
DETAIL = _any_case(rf"(?:{_PEOPLE}|{_WHEN}|{_DETAILS}) ?:")
SURE_DETAIL = _any_case(rf"(?:{_PEOPLE}) ?[:\t]|(?:{_WHEN}) ?[:\t].{{0,20}}(?:\d|today|tomorrow|{_WEEKDAY})")
ATTENDEES = _any_case(rf"(?:{_PEOPLE})(?: ?:)?")
OTHER_SECTION = _any_case(
    rf"(?:{_PEOPLE}|{_WHEN}|{_DETAILS}|action items|actions|notes|decisions|links|parking lot) ?:?"
)
DATE = _any_case(
    rf"(?:{_WEEKDAY}\.?,? )?"
    r"(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|"
    rf"{_DAY} {_MONTH}|{_MONTH} {_DAY})(?:,? \d{{4}})?(?:$|,| [-–—|·@]| at | \d)"
)
