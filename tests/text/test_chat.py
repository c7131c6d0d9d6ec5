"""Chat replies, through the real front end and no model. The readings are model-labelled."""

import logging
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corevoice.models.opening import open_model
from corevoice.text.chat.narration import Narration, narrated, passages
from corevoice.text.sentences import sentences

VOICE = open_model("kokoro").voice(None, None, None)


def said(text):
    assert "".join(Narration(iter(text), "en")) == narrated(text, "en")
    return " ".join(re.findall(r"[\w']+", VOICE.describe(text).fields["spoken"].lower()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<think>The user wants a city.</think>It is Lisbon.", "it is lisbon"),
        ('<thinking>\nOne. "Two."\n\n```\nThree `</thinking>`\n</thinking>\n\nFour.', "four"),
        ("Well. <REASONING> so it goes\n\non</REASONING>Yes.", "well yes"),
        ('<details type="reasoning" done="true">\n<summary>Thought</summary>\n> Hm\n</details>\nYes.', "yes"),
        ("<think>\nIt is in </think> tags.\n</think>\nYes.", "yes"),
        ("[THINK]Hm.[/THINK]Yes.", "yes"),
        ("It is <think>hm</think> four.", "it is four"),
        ("<think>\n\n</think>\n<answer>Four</answer>", "four"),
        ("<think>\nCut off in the mid", ""),
        ("Use the <think> tag. End with </think>.", "use the think tag end with think"),
        ("<think> opens it.\n\nThen </think> ends it.", "think opens it then think ends it"),
        ("Write `<think>`, your plan, `</think>`.", "write think your plan think"),
        ("Use <think>like this</think> tags.", "use think like this think tags"),
        ("The tag:\n<think>\nThat is all.", "the tag think that is all"),
    ],
)
def test_reasoning_is_silent_and_a_mention_is_not(text, expected):
    assert said(text) == expected


def test_a_whole_reply_may_lack_the_opening_tag():
    assert narrated("The user asks.\n\nSo be it.\n</think>\nYes.", "en").split() == ["Yes."]
    assert narrated("It ends with </think> as a rule.", "en") == "It ends with </think> as a rule."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The area is $x^2 + 3x$ in all.", "the area is x squared plus three x in all"),
        (r"So $\frac{1}{2}$ of it remains.", "so one half of it remains"),
        (r"\(2\tfrac34 \neq \frac{a+b}{2m}\)", "two and three quarters is not equal to a plus b over two m"),
        (r"$$\sqrt[3]{8} \le \sqrt{\pi}$$", "the cube root of eight is less than or equal to the square root of pi"),
        (r"$e^{-x^2}, 2^10$", "e to the power of minus x squared two to the power of ten"),
        (r"\[\sum_{k=1}^n x_k\]", "the sum from k equals one to n of x sub k"),
        (r"$\int_0^\infty f(t)\,dt$", "the integral from zero to infinity of f of t d t"),
        (r"$\lim_{h \to 0} \sin h$", "the limit as h approaches zero of sine h"),
        (r"$\log_2(n) = n(n+1)$", "log base two of n equals n times the quantity n plus one"),
        (r"$P(A|B) + |x| + ||v||$", "p of a given b plus the absolute value of x plus the norm of v"),
        (r"$x \in [0, 1)$", "x in the interval from zero to one"),
        (
            r"$5\,\text{kg}, 20^\circ C, 9\%, \$1{,}000$",
            "five kilograms twenty degrees celsius nine percent one thousand dollars",
        ),
        (r"\begin{bmatrix}1&0\\0&b\end{bmatrix}", "the two by two matrix with rows one zero zero b"),
        (r"$\begin{cases}1&\text{if $x$ is odd}\\0&\text{else}\end{cases}$", "one if x is odd zero else"),
        ("> $$\n> y &= 1 \\\\\n>\n> &= z\n> $$", "y equals one equals z"),
        ("```math\nn! \\novel\n```", "n factorial novel"),
        (r"It is \boxed{42}, the $n$th, or $ y = 5 $.", "it is forty two the nth or y equals five"),
        (r"\(\left( \frac{1}{x^\)", "one over x"),
        ("Pay $5 for $x$.", "pay five dollars for x"),
    ],
)
def test_latex_is_read_as_mathematics(text, expected):
    assert said(text) == expected


def test_a_tower_of_powers_is_read_to_its_top():
    assert narrated("$" + "x^{" * 11 + "y" + "}" * 11 + "$", "en").count("power") == 11
    assert narrated("$" + "(" * 500 + "y$", "en") == "Y"


def test_the_letter_a_is_not_the_article():
    assert VOICE.describe("Take $a$ now.").fields["words"][1]["phonemes"] == "ˈA"


@pytest.mark.parametrize(
    "text",
    [
        "It is $5 and $10.",
        "From $5-$10, or US$ 4, or 5$ and 6$.",
        "De 5 $ + 10 $ = 15 $.",
        "So $ 5 + $ 10 is $15.\nOr 20$.",
        "It is $$ (cheap) or $$$ (dear).",
        'Set $HOME/$USER and "$my_file" "$other".',
        r"Open C:\temp\pi or \[sic\].",
        "Take a[1], grid[2][3], my_list[4] and f()[1].",
        "It lies in [1, 3], the interval [2, 5] or [0, 1].",
        "The list [1, 2, 3] and x = [4]. See [2].",
        "[1] Smith, Bees.",
        "It takes ~~5 minutes.\n\nOr ~~6.",
        "✅ Saved your file. Done ✅",
        "❌ Not supported",
        "She don`t and he won`t.",
    ],
)
def test_what_only_looks_alike_is_left_alone(text):
    assert narrated(text, "en") == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Bees can count [1][2]. They also dance.", "bees can count they also dance"),
        ("They count [1, 3], [5] and dance[2-4].[6] So【4:0†source】 [^a]!", "they count and dance so"),
        ("Studies [1]–[3] agree.", "studies agree"),
        ("It is old [[1]](https://a.org/b) and big [cite: 2, 3].", "it is old and big"),
        ("The fee is ~~forty~~ thirty now.", "the fee is thirty now"),
        ("It is ~~One. Two.\nThree.~~<del>four</del>five.", "it is five"),
        ("✅ Fast\n❌ Cheap\n⚠️ Loud", "yes fast no cheap warning loud"),
        ("Python ✔️, Java ✗. Wi-Fi: ✅", "python yes java no wi fi yes"),
        ("- ❌ Error handling\n- ❌ Failed.", "no error handling failed"),
        ("| Name | Age | Tall |\n|:-|-:|-|\n| **Ann** | 30 | ✅ |\n| Bo | - | ❌ |\nEnd.",
         "name age tall ann age thirty tall yes bo tall no end"),
        ("Year | Sum\n--|--\n1999 | $|x|$", "year sum year nineteen ninety nine sum the absolute value of x"),
        ("| Term | Meaning |\n|-|-|\n| Ebb | The tide going out |", "term meaning ebb the tide going out"),
        ("Use `cat -n *`, `$x$`, `a[1]`, `<br>` or `#`.", "use cat dash n star dollar x dollar a one b r or hash"),
        ("Run:\n```sh\n$ pip install --user tea\n```\nThen go.", "run pip install dash dash user tea then go"),
        ("So:\n  ~~~py\na = 1\n\nb = 2\nc = 3\nd = 4\n  ~~~\nGo.", "so a block of python code is skipped go"),
        ("```\nDear Ann,\nI am\nvery\nwell.\n```\nGo.", "dear ann i am very well go"),
    ],
)  # fmt: skip
def test_marks_tables_and_code(text, expected):
    assert said(text) == expected


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("es", r"$x^2 + \frac{1}{y}$: ✅", "x al cuadrado más 1 sobre y: sí"),
        ("de_DE", r"$\sqrt{\alpha} \cdot 2$", "Wurzel aus α mal 2"),
        ("cs", r"$\frac{x^3}{2} = y_1$", "X na 3 děleno 2 rovná se y 1"),
        ("", r"答案是 $\frac{1}{2}$", "答案是 2分之1"),
        ("", r"El área es $x^2$", "El área es x al cuadrado"),
    ],
)
def test_other_languages_get_no_english(language, text, expected):
    assert narrated(text, language).lower() == expected.lower()


def test_the_user_is_told_what_is_left_out(caplog):
    with caplog.at_level(logging.INFO, "corevoice"):
        list(Narration("<think>Hm.</think>\n```c\na;\nb;\nc;\nd;\n```", "en"))
    assert caplog.messages == ["Left out: the model's reasoning.", "Left out: a block of code, of 4 lines."]


@pytest.mark.parametrize(
    "text",
    [
        "It is on. Next one",
        "It costs $5. Or $6",
        "# Hi\nThere",
        "A b\n\nc d",
        "Use the <think> tag. Now",
        "If a < b [sic]. So",
    ],
)
def test_a_first_sentence_waits_no_longer(text):
    tokens = re.findall(r"(?s) ?.", text)  # a model sends a space with what follows it
    plain, through_narration = iter(tokens), iter(tokens)
    next(sentences(plain))
    next(sentences(Narration(through_narration, "en")))
    assert list(through_narration) == list(plain)


PARTS = [
    *"$\\`~<>|[]{}()^_&\n -:.,1a✅❌【†】",
    "$$",
    "```",
    "~~",
    "\n\n",
    "<think>",
    "</think>",
    "\\(",
    "\\)",
    "[1]",
    "Word ",
]
PARTS += [
    "\\frac",
    "\\sqrt",
    "\\sum",
    "\\text",
    "\\left",
    "\\begin{pmatrix}",
    "\\end{pmatrix}",
    "\\\\",
    "|-|-|\n",
    "long " * 500,
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=30).map("".join), st.integers(1, 7), st.sampled_from(["", "\\[{}\\]"]))
def test_fragments_change_nothing_and_offsets_lead_back(body, size, frame):
    text = frame.format(body) or body
    whole = Narration([text], "en")
    result = "".join(whole)
    assert "".join(Narration((text[start : start + size] for start in range(0, len(text), size)), "en")) == result
    assert "".join(written for _, written in passages(text, "en")) == text
    offsets = [whole.source_offset(place) for place in range(0, len(result), 3)]
    assert offsets == sorted(offsets) and all(0 <= offset <= len(text) for offset in offsets)


@pytest.mark.parametrize(
    "unit",
    [
        "$a ",
        "<think>a ",
        "~~a ",
        "[1",
        "\\(",
        "`a``",
        "| ",
        "\\[{",
        "\\boxed{",
        "$a{",
        "\\begin{cases}",
        "```\n",
        "$$\n",
    ],
)
def test_marks_that_are_never_closed_lose_no_later_words(unit):
    assert narrated(f"Then {unit * (6000 // len(unit))}\n\nThe end.", "en").endswith("The end.")
