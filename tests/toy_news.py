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


def repairs(count, seed=0):
    """Made-up repair notes, whose summary is the cause and the cure. `examples/` holds some."""
    draw = random.Random(seed)

    def note():
        unit = f"{draw.choice(['pump', 'lift', 'boiler', 'press', 'fan'])} {draw.randint(1, 99)}"
        part = draw.choice(["seal", "bearing", "belt", "fuse", "valve", "sensor", "filter"])
        fault = draw.choice(["worn", "cracked", "loose", "dirty", "burnt"])
        hours = draw.randint(2, 48)
        lines = [
            f"The cause was a {fault} {part} in {unit}.",
            f"We fitted a new {part} and restarted it after {hours} hours.",
            *draw.sample(
                [
                    f"The crew reached the site at {draw.randint(6, 11)} in the morning.",
                    "The area was fenced off before any work began.",
                    f"We signed out {draw.randint(2, 9)} tools from the store.",
                    "The floor was swept and the waste was taken away.",
                    "A copy of the permit is in the site office.",
                    f"The van has now covered {draw.randint(100, 900)} miles this month.",
                ],
                4,
            ),
        ]
        draw.shuffle(lines)
        return {
            "article": " ".join(["The night shift asked for a visit.", *lines]),
            "summary": f"Cause: {fault} {part} in {unit}.\n"
            f"New {part} fitted, restarted after {hours} hours.",
        }

    return [note() for _ in range(count)]
