"""A made-up task: from a three-sentence story, say who found what, and where."""

import random

SMALL = {
    "embedding_size": 16,
    "hidden_size": 32,
    "encoder_size": 12,
    "attention_size": 16,
    "readout_size": 16,
    "vocabulary_size": 20,  # Too small for the names, which must be copied.
    "learning_rate": 0.02,
    "min_length": 1,
    "max_length": 14,
}


def story(animal, thing, town):
    return {
        "article": f"Rain fell on {town}. {animal} found a {thing}. Nobody cared.",
        "highlights": f"{animal} found a {thing}\nIt was in {town}",
        "trees": [
            f"(S1 (S (NP (NN Rain)) (VP (VBD fell) (PP (IN on) (NP (NNP {town})))) (. .)))",
            f"(S1 (S (NP (NNP {animal})) (VP (VBD found) (NP (DT a) (NN {thing}))) (. .)))",
            "(S1 (S (NP (NN Nobody)) (VP (VBD cared)) (. .)))",
        ],
    }


def stories(count, seed=0):
    draw = random.Random(seed)

    def name():
        return "".join(draw.choices("bcdfgklmnprst", k=6)).capitalize()

    return [story(name(), draw.choice(["coin", "key", "map"]), name()) for _ in range(count)]
