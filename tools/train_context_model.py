"""Trains the network that tells which part of speech fits a gap in an English sentence.

spaCy tags plain text, and the network learns to tell each content word's tag from its neighbours alone. The word
vectors start as a projection of DistilBERT's, so a word that is rare in the text still gets a useful one. Run it in an
environment of its own that has corevoice, torch, spacy and en_core_web_sm, and then run tools/train_homographs.py.
docs/architecture/g2p.md lists the texts.

    python tools/train_context_model.py --homographs wordids.tsv \\
        wikitext/*.txt wiki-split/*.tsv wordnet/data.* books/*.txt
"""

import argparse
import csv
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import spacy
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from torch import nn

from corevoice.errors import InputError
from corevoice.text.g2p.english import weights
from corevoice.text.g2p.english.context_model import CLASSES, EDGE, REACH, SUFFIXES, Token, token_id, tokenise
from corevoice.text.g2p.english.pronunciation import normalised_spellings
from corevoice.text.normalize.english import normalised_words
from corevoice.text.sentences import sentences

VECTOR_MODEL = "distilbert/distilbert-base-uncased"
VOCABULARY, FREE_VECTORS = 13_000, 900  # only the commonest tokens are seen often enough to move on their own
COMPONENTS, WIDTH, STATE, UNITS = 256, 32, 64, 128
EPOCHS, BATCH, LEARNING_RATE = 9, 256, 6e-3
VECTOR_STEP = 0.25  # of their standard deviation: about 4 bits a number once compressed

PENN_CLASSES = {"NN": "noun", "NNP": "noun", "NNS": "plural", "NNPS": "plural", "JJ": "adjective", "RB": "adverb"}
PENN_CLASSES |= {"VB": "base", "VBP": "base", "VBZ": "third", "VBD": "past", "VBN": "participle", "VBG": "gerund"}
# The share of each class that an epoch draws. Verbs in the present are the rarest, and matter most.
DRAWN = dict(zip(CLASSES, [0.3, 0.6, 0.6, 1, 1, 0.35, 0.45, 0.35, 0.2], strict=True))
UNKNOWN_NAME = "Blick"  # for WikiText's <unk>
NEVER_A_GAP = {"is", "are", "was", "were", "be", "been", "being", "am", "has", "have", "had", "having", "do", "does"}
NEVER_A_GAP |= {"did", "not", UNKNOWN_NAME.lower()}


def paragraphs(path: Path) -> list[str]:
    text = path.read_text("utf-8")
    if path.name.startswith("data."):  # WordNet, whose examples are short and often in the present or the imperative
        return re.findall(r'; "([^"\n]+)"', text)
    if path.suffix == ".tsv":  # WikiSplit
        return [detokenised(line.partition("\t")[0].replace("''", '"')) for line in text.splitlines()]
    if " @-@ " in text:  # WikiText
        text = re.sub(r" @(.)@ ", r"\1", text.replace("<unk>", UNKNOWN_NAME))
        return [detokenised(line) for line in text.splitlines() if not line.startswith(" =")]
    return [" ".join(paragraph.replace("_", "").split()) for paragraph in text.split("\n\n")]


def detokenised(line: str) -> str:
    line = re.sub(r'" ([^"]*) "', r'"\1"', line)
    return re.sub(r" (?=[,.;:!?)%]|(?:'s|'t|n't) )|(?<=[($]) ", "", line).strip()


def usable_sentences(paths: list[Path], homographs: set[str]) -> Iterator[str]:
    """None holds a homograph, so none can be a sentence that the classifier is trained or scored on."""
    for path in paths:
        for paragraph in paragraphs(path):
            for sentence in sentences([paragraph]):
                if homographs.isdisjoint(re.findall("[a-z]+", sentence.text.lower())):
                    yield sentence.text


def tagged_gaps(texts: Iterator[str]) -> tuple[list[Token], list[int], list[int]]:
    """All the tokens in a row, and the place and class of each content word among them."""
    tagger = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger"])
    tokens, places, classes = [], [], []
    for document in tagger.pipe(texts, batch_size=64):
        try:
            words = normalised_words(document.text)
        except InputError as error:
            print(f"Left out: {error}")
            continue
        tags = {(token.idx, token.text): token.tag_ for token in document}
        sentence = tokenise(words, normalised_spellings(words), [""] * len(words))
        for word, place in zip(words, sentence.places, strict=True):
            tag = tags.get((word.start, word.text))
            if tag in PENN_CLASSES and not word.spelled and word.text.lower() not in NEVER_A_GAP:
                places.append(len(tokens) + place)
                classes.append(CLASSES.index(PENN_CLASSES[tag]))
        tokens += sentence.padded
    return tokens, places, classes


def vocabulary_and_vectors(tokens: list[Token], homographs: set[str]) -> tuple[list[str], torch.Tensor]:
    """The commonest tokens first, and the principal components of DistilBERT's vector for each, or zeros."""
    listed = Path(hf_hub_download(VECTOR_MODEL, "vocab.txt")).read_text("utf-8").splitlines()
    rows = {text: row for row, text in enumerate(listed)}
    with safe_open(hf_hub_download(VECTOR_MODEL, "model.safetensors"), "pt") as file:
        table = file.get_tensor("distilbert.embeddings.word_embeddings.weight")
    counts = Counter(token.text for token in tokens)
    vocabulary = ["*" + suffix for suffix in SUFFIXES]
    vocabulary += [text for text, _ in counts.most_common(FREE_VECTORS) if text not in vocabulary]
    # DistilBERT lists its words by frequency in a far larger text, which weighs against the quirks of ours.
    others = [text for text in rows.keys() - vocabulary if re.fullmatch("[a-z]{2,}", text)]
    others.sort(key=lambda text: (text not in homographs, rows[text] / (counts[text] + 2), text))
    vocabulary += sorted(others[: VOCABULARY - len(vocabulary)])

    known = torch.tensor([text in rows and text != "*" for text in vocabulary])
    vectors = table[[rows.get(text, 0) for text in vocabulary]]
    vectors = nn.functional.normalize(vectors - vectors[known].mean(0)) * known[:, None]
    _, directions = torch.linalg.eigh(vectors.T @ vectors)
    components = vectors @ directions[:, -COMPONENTS:]
    return vocabulary, components / components.std()


class Network(nn.Module):
    """As context_model.class_scores, for a batch."""

    def __init__(self, components: torch.Tensor) -> None:
        super().__init__()
        self.components = components
        self.projection = nn.Linear(COMPONENTS, WIDTH, bias=False)
        self.free = nn.Embedding(FREE_VECTORS, WIDTH)
        nn.init.normal_(self.free.weight, std=0.1)
        self.inputs = nn.Parameter(torch.randn(2, WIDTH, 2 * STATE) * 0.1)
        self.bias = nn.Parameter(torch.zeros(2, 1, 2 * STATE))
        self.capital = nn.Parameter(torch.zeros(2, 1, 2 * STATE))
        self.recurrent = nn.Parameter(torch.randn(2, STATE, 2 * STATE) * 0.05)
        self.hidden = nn.Linear(2 * STATE, UNITS)
        self.output = nn.Linear(UNITS, len(CLASSES))

    def vectors(self, ids: torch.Tensor) -> torch.Tensor:
        is_common = ids < FREE_VECTORS
        return self.projection(self.components[ids]) + self.free(ids * is_common) * is_common[:, None]

    def forward(self, ids: torch.Tensor, capitals: torch.Tensor) -> torch.Tensor:
        """Both are (side, REACH, batch)."""
        distinct, inverse = ids.flatten(1).unique(return_inverse=True)
        vectors = nn.functional.embedding(inverse, self.vectors(distinct))
        inputs = vectors @ self.inputs + self.bias + capitals.flatten(1)[..., None] * self.capital
        state = torch.zeros(2, ids.shape[2], STATE)
        for step in inputs.chunk(REACH, dim=1):
            gate, candidate = torch.tanh(torch.baddbmm(step, state, self.recurrent)).chunk(2, dim=2)
            state = torch.lerp(state, candidate, 0.5 * gate + 0.5)
        return self.output(self.hidden(torch.cat(list(state), dim=1)).relu())


def train(
    network: Network, ids: torch.Tensor, capitals: torch.Tensor, places: torch.Tensor, classes: torch.Tensor
) -> None:
    offsets = torch.stack([torch.arange(-REACH, 0), torch.arange(REACH, 0, -1)])[..., None]
    shares = torch.tensor([DRAWN[name] for name in CLASSES])[classes]
    epochs = []
    for _ in range(EPOCHS):
        order = torch.randperm(len(classes))
        epochs.append(order[torch.rand(len(order)) < shares[order]].split(BATCH))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, sum(map(len, epochs)), pct_start=0.1)
    for batches in epochs:
        total = 0.0
        for batch in batches:
            window = places[batch] + offsets
            loss = nn.functional.cross_entropy(network(ids[window], capitals[window]), classes[batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"Loss {total / len(batches):.3f} over {len(batches)} batches", flush=True)


@torch.no_grad()
def save(network: Network, vocabulary: list[str], path: Path) -> None:
    vectors = network.vectors(torch.arange(len(vocabulary)))
    step = VECTOR_STEP * vectors.std()
    dense = {
        "inputs": network.inputs * step,
        "biases": torch.cat([network.bias, network.bias + network.capital], dim=1),
        "recurrent": network.recurrent,
        "hidden": network.hidden.weight.T,
        "hidden_bias": network.hidden.bias,
        "output": network.output.weight.T,
        "output_bias": network.output.bias,
    }
    np.savez_compressed(
        path,
        vocabulary=np.frombuffer(" ".join(vocabulary).encode(), np.uint8),
        vectors=(vectors / step).round().clamp(-127, 127).to(torch.int8).numpy(),
        **{name: tensor.half().contiguous().numpy() for name, tensor in dense.items()},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("texts", type=Path, nargs="+", help="plain UTF-8, or files of WikiText, WikiSplit or WordNet")
    parser.add_argument("--homographs", type=Path, required=True, help="wordids.tsv of the Wikipedia homograph data")
    parser.add_argument("--output", type=Path, default=weights.FOLDER / "context_model.npz")
    arguments = parser.parse_args()
    with arguments.homographs.open(encoding="utf-8") as lines:
        homographs = {row["homograph"] for row in csv.DictReader(lines, delimiter="\t")}
    torch.manual_seed(0)
    tokens, places, classes = tagged_gaps(usable_sentences(arguments.texts, homographs))
    print(f"{sum(token.text != EDGE for token in tokens):,} tokens, {len(places):,} gaps", flush=True)
    vocabulary, components = vocabulary_and_vectors(tokens, homographs)
    index = {text: row for row, text in enumerate(vocabulary)}
    ids = torch.tensor([token_id(token.text, index) for token in tokens])
    capitals = torch.tensor([token.capital for token in tokens], dtype=torch.float32)
    network = Network(components)
    train(network, ids, capitals, torch.tensor(places), torch.tensor(classes))
    save(network, vocabulary, arguments.output)


if __name__ == "__main__":
    main()
