"""Writes a benepar model with random weights. It tests our adapter, not the trees."""

import os
import string


def write_model(folder):
    os.environ.setdefault("USE_TF", "0")
    import tokenizers
    import torch
    import transformers
    from benepar import nkutil, parse_chart

    pieces = ["<pad>", "</s>", "<unk>", "\N{LOWER ONE EIGHTH BLOCK}", *string.ascii_letters]
    letters = tokenizers.Tokenizer(tokenizers.models.Unigram([(p, -1.0) for p in pieces], 2, False))
    letters.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    letters.post_processor = tokenizers.processors.TemplateProcessing(
        "$A </s>", None, [("</s>", 1)]
    )
    transformers.T5TokenizerFast(
        tokenizer_object=letters, extra_ids=0, model_max_length=512
    ).save_pretrained(folder)
    config = transformers.T5Config(
        len(pieces), d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2, decoder_start_token_id=0
    )
    config.save_pretrained(folder)

    sizes = nkutil.HParams(
        **{"d_model": 8, "d_label_hidden": 8, "d_tag_hidden": 8, "predict_tags": True},
        **{"use_pretrained": True, "pretrained_model": "t5", "use_chars_lstm": False},
        **{"use_encoder": False, "force_root_constituent": True, "tag_loss_scale": 1.0},
    )
    torch.manual_seed(0)
    tags, labels = {"NN": 0, "VB": 1}, {"": 0, "S": 1, "NP": 2, "UCP": 3}
    parser = parse_chart.ChartParser(tags, labels, None, sizes, str(folder))
    config.benepar = parser.config
    config.save_pretrained(folder)
    torch.save(parser.state_dict(), folder / "benepar_model.bin")
    return folder
