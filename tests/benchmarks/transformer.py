"""A transformer's training or decoding steps in PyTorch, as a program for `warpgauge measure`. Needs a GPU.

warpgauge measure --timeline -o train.json -- python transformer.py train --shape 1280 20 512 12
python transformer.py --score train.json      how much of the GPU's time was predicted, and how well
"""

import argparse
import json
from pathlib import Path


def train(width, heads, tokens, batch):
    import torch
    import transformers

    config = transformers.GPT2Config(n_embd=width, n_head=heads, n_layer=6, n_positions=tokens)
    with torch.device("cuda"):
        model = transformers.GPT2LMHeadModel(config)
        words = torch.randint(config.vocab_size, (batch, tokens))
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    for _ in range(4):
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(words, labels=words).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    torch.cuda.synchronize()


def decode(width, heads, tokens, batch):
    import torch
    import transformers

    config = transformers.LlamaConfig(
        hidden_size=width, intermediate_size=width * 7 // 2, num_attention_heads=heads, num_hidden_layers=6
    )
    torch.set_default_dtype(torch.bfloat16)
    with torch.device("cuda"), torch.no_grad():
        model = transformers.LlamaForCausalLM(config).eval()
        past, words = torch.randn(batch, heads, tokens, width // heads), torch.randint(config.vocab_size, (batch, 1))
        # Each step starts from the same length, so that it makes the same launches.
        for _ in range(100):
            cache = transformers.DynamicCache()
            for layer in range(config.num_hidden_layers):
                cache.update(past, past, layer)
            words = model(words, past_key_values=cache).logits.argmax(-1)
    torch.cuda.synchronize()


def score(report):
    """A trace holds less overhead than a prediction does. No other part of the gap is taken out."""
    total = covered = error = 0
    for launch in json.loads(report.read_text())["launches"]:
        measured = launch["metrics"]["duration"]["value"]
        total += measured * launch["count"]
        if predicted := launch.get("predicted", {}).get("duration"):
            overhead = sum(part["amount"] for part in launch["gap"]["duration"] if part["cause"] == "launch-overhead")
            covered += measured * launch["count"]
            error += abs(predicted["value"] + overhead - measured) * launch["count"]
    print(f"{covered / total:.1%} of the GPU's time is predicted, within {error / covered:.1%} when weighted by time")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", nargs="?", choices=("train", "decode"))
    parser.add_argument("--shape", nargs=4, type=int, metavar=("WIDTH", "HEADS", "TOKENS", "BATCH"))
    parser.add_argument("--score", type=Path, metavar="REPORT")
    options = parser.parse_args()
    if options.score:
        score(options.score)
    elif options.step and options.shape:
        {"train": train, "decode": decode}[options.step](*options.shape)
    else:
        parser.error("give a step and --shape, or --score")


if __name__ == "__main__":
    main()
