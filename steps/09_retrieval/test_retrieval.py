import pytest

import transcripts
from grader.api import expect, expect_equal
from steps.harness import specs
from steps.harness.replies import sentence, word

rule = pytest.mark.rule
MAX_SEARCH_CHARS = 1200


def passages(rng, count, sentences):
    """The sources are in no alphabetical order, and the first and third are one file."""
    sources = [f"{letter}_{word(rng)}.md" for letter in "za"]
    return [
        {"source": sources[index % 2], "text": " ".join(sentence(rng) for _ in range(sentences))}
        for index in range(count)
    ]


def search(learner, query, found):
    seen = learner.run("search", query=query, passages=found)
    expect(isinstance(seen.value, str), "search_docs must return one string.", "a string", seen.value)
    return seen


def ordinary(learner, rng):
    query, found = f"{word(rng)} {word(rng)}", passages(rng, 3, sentences=6)
    return query, found, search(learner, query, found)


def long_results(learner, rng):
    for count, sentences in ((1, 100), (8, 11), (3, 10)):
        found = passages(rng, count, sentences)
        yield found[0], search(learner, word(rng), found).value


def search_spec(learner):
    return learner.run("constant", name="SEARCH_SPEC").value


@rule("9.1")
def test_asks_retrieve(learner, rng):
    """The query goes to retrieve, with a k of 3 or more"""
    query, _, seen = ordinary(learner, rng)
    expect_equal([asked["query"] for asked in seen.of("retrieve")][:1], [query], "retrieve was asked for:")
    k = seen.of("retrieve")[0]["k"]
    expect(k >= 3, "The best match is not always the one with the answer. Your k:", "3 or more", k)


@rule("9.1")
def test_passages_in_order(learner, rng):
    """Every passage is there, best first"""
    _, found, seen = ordinary(learner, rng)
    for passage in found:
        expect(
            passage["text"] in seen.value,
            "These three passages fit. Keep each whole.",
            passage["text"],
            seen.value,
        )
    places = [seen.value.index(passage["text"]) for passage in found]
    expect(places == sorted(places), "Keep retrieve's order. The passages begin at:", "rising places", places)


@rule("9.1")
def test_sources(learner, rng):
    """Each passage's source is there"""
    _, found, seen = ordinary(learner, rng)
    for passage in found:
        message = "A model can cite only a source that it was given."
        expect(passage["source"] in seen.value, message, f"text with {passage['source']} in it", seen.value)


@rule("9.2")
def test_bounded(learner, rng):
    """The result is never longer than MAX_SEARCH_CHARS"""
    texts = [text for _, text in long_results(learner, rng)] + [search(learner, sentence(rng) * 50, []).value]
    for text, case in zip(
        texts, ["One long passage", "Eight passages", "Three passages", "A long query"], strict=True
    ):
        message = f"{case}: bound the whole string, with its sources and separators. Its length:"
        expect(len(text) <= MAX_SEARCH_CHARS, message, f"at most {MAX_SEARCH_CHARS}", len(text))


@rule("9.2")
def test_best_survives(learner, rng):
    """The best passage and its source survive the cut"""
    for best, text in long_results(learner, rng):
        start = best["text"][:200].rstrip()
        expect(start in text, "A passage that does not fit is cut short, and not dropped.", start, text)
        expect(
            best["source"] in text, "The cut must not take the best passage's source.", best["source"], text
        )


@rule("9.3")
def test_no_match(learner, rng):
    """With no match, the message quotes the query"""
    query = " ".join(word(rng) for _ in range(8))
    text = search(learner, query, []).value
    message = "An empty result looks like a broken tool. Say that nothing matched, and what was searched for."
    expect(query in text and text.strip(" '\"") != query, message, f"a message with {query} in it", text)


@rule("9.4")
def test_spec_form(learner):
    """SEARCH_SPEC names and describes the tool"""
    specs.expect_named(search_spec(learner), "search_docs")


@rule("9.5")
def test_spec_schema(learner):
    """The schema has one required, described string, and allows nothing else"""
    spec = search_spec(learner)
    specs.expect_properties(spec, ["query"], "string")
    specs.expect_closed(spec, ["query"])
    specs.expect_described(specs.schema_in(spec)["properties"]["query"], "The property query")


@rule("9.1")
@pytest.mark.uses(1, 2, 3)
def test_through_your_agent(learner):
    """Your own Agent searches the real notes, and the model gets the passage and its source"""
    seen = learner.run("replay", transcript=transcripts.load("docs-search"), own_spec="SEARCH_SPEC")
    sent = seen.of("sent")[-1]["request"]["messages"][-1]["content"]
    for part in ("17 GeV on the leading muon", "trigger.md"):
        expect(
            part in sent, "This is the tool's result, as the model got it.", f"text with {part!r} in it", sent
        )
