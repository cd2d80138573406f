"""Headings and labels that suggest a role. Each pattern is matched against `words(text)`."""

import re
import unicodedata


def words(text: object) -> str:
    """A heading as plain words: "ResponseId" gives "response id", and "Grade/5.00" "grade"."""
    plain = unicodedata.normalize("NFKC", str(text))
    bare = re.sub(r"(?<=.)(\(.*\)|/\s*[\d.,]+)\s*$", "", plain).replace("%", " percent")
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare)
    return re.sub(r"[\W_]+", " ", spaced).strip().lower()


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


# Columns that label people. Scores go by the names in PERHAPS_ID too.
_WHO = "person|student|pupil|subj(ect)?|participant|respondent|examinee|candidate|user"
ID = _any_of(
    rf"({_WHO})( ?(id|no|nr|number|code))?",
    r"((response|case|sis) ?)?id( number)?",
    "学号|學號|考号|编号|編號|座號|(学籍|受験|出席)?番号",
)
EMAIL = _any_of(r"(recipient )?e ?mail( address)?")
NAME = _any_of(
    rf"(recipient )?(({_WHO}|first|last|sur|full|family|given|(what is )?your) ?)?name",
    "姓名|氏名|名前",
)
ROW_NAME = _any_of("row ?names?|unnamed 0")
PERHAPS_ID = _any_of("(case ?)?(no|nr|number|code)|index|first|last|case|.* id|id .*")

# What a quiz or survey system records about a sitting.
RECORD = _any_of(
    "state|status|progress|finished|attempt|duration|time( taken| spent)?|time ?stamp|submitted",
    "date|(start|end|recorded|completion) (date|time)|started( on)?|completed|ip ?address",
    "section|institution|department|(quiz )?class|quiz (name|created)|data exported|key version",
    "location (latitude|longitude|accuracy)|distribution channel|user language|response set",
    "external (data )?ref(erence)?|q recaptcha score",
)
OTHER_RECORD = _any_of(r".* (id|first click|last click|page submit|click count|text)|sc\d+")
TOTAL = _any_of(
    "((grand|sub|overall|final|raw|earned|possible|total|sum|mean|n|num|number|percent) ?)*"
    "(total|sum|score|mean|average|avg|percent(age)?|pct|grade|points|(in)?correct|questions)",
    "final|overall|总分|總分|合计|合計|得点|平均",
)
PERHAPS_TOTAL = _any_of(
    ".*(total|sum|score|mean|average|avg|percent|pct|grade|points|correct).*", TOTAL.pattern
)
COUNT = _any_of("n|freq(uency)?|counts?|weight|(n|number)( of)? (people|persons|cases)|人数|度数")
NOT_ITEM = _any_of(
    *(kind.pattern for kind in (ID, EMAIL, NAME, ROW_NAME, RECORD, OTHER_RECORD, TOTAL))
)

# The columns of a long table.
ITEM = _any_of("(items?|questions?)( ?(id|no|number|name))?")
RESPONSE = _any_of("resp(onses?)?|scores?|answers?|(is )?correct|value|rating|points|y")

# Rows that are not people.
KEY = _any_of(
    "((answer|scoring|pri) ?)?keys?|(correct|right) (answer|option|response)s?|solutions?",
    "(标准|標準|正确|正確)?答案|正解|正答",
)
KEY_ROW = _any_of(KEY.pattern, "correct|answers")
_OF = "grand|sub|overall|class|group|item|question|column|total"
_STATISTIC = "totals?|sums?|means?|averages?|avg|median|s ?d|st(andar)?d? ?dev(iation)?( [sp])?|std"
_MARKS = "points?|pts|marks|scores?|possible|available"
SUMMARY = _any_of(
    f"(({_OF}) ?)?({_STATISTIC}|max(imum)?|min(imum)?)( ?(mark|{_MARKS}))*",
    f"((full|possible) )?({_MARKS})( ({_MARKS}))?|out of|variance|count|n",
    "(percent|proportion|number|total) (correct|right)|difficulty|facility|p value",
    "highest|lowest|mode",
    "合计|合計|总计|總計|平均|满分|満点|配点",
)
ALSO_A_NAME = _any_of("key|max|min|sum|s ?d|n")

# Answers in rising order, from which a message can offer a whole `recode=`.
SCALES = (
    "strongly disagree|disagree|somewhat disagree|neutral|neither agree nor disagree|"
    "somewhat agree|agree|strongly agree",
    "never|rarely|sometimes|often|very often|always",
    "none|mild|moderate|severe",
    "no|yes",
    "wrong|incorrect|right|correct",
)
