"""A transformer that classifies a level from its text form (compoundFEN), as the original blog post proposed."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import nn

from ..errors import ConfigError
from ..features.views import TEXT_LENGTH
from .base import Task
from .network import Network
from .torch_loop import Schedule

_ASCII = 128


@dataclass
class FenTransformer(Network):
    """A transformer that predicts solvability from the board part of a level's FEN, with one token per character."""

    width: PositiveInt = 64
    layers: PositiveInt = 3
    heads: PositiveInt = 4
    epochs: PositiveInt = 5
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 0.002
    checkpoint: str | None = None  # a Hugging Face name or folder, which then decides the width, layers and heads
    fine_tuning_rate: PositiveFloat = 0.0001  # takes the place of `learning_rate` for a checkpoint

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise ConfigError(f"width must be a multiple of heads, and {self.width} is not one of {self.heads}")
        if self.checkpoint and not find_spec("transformers"):
            raise ConfigError("a checkpoint needs the transformers package: pip install '.[pretrained]'")

    def build(self, task: Task) -> tuple[nn.Module, Schedule]:
        self.view = "fen_text"
        module = _Pretrained(self.checkpoint) if self.checkpoint else _FromScratch(self.width, self.layers, self.heads)
        rate = self.fine_tuning_rate if self.checkpoint else self.learning_rate
        return module, Schedule(self.epochs, self.batch_size, rate, decay=True, warm_up=0.05, clip=1.0)

    def muon_layers(self, module: nn.Module) -> nn.Module | None:
        return None if self.checkpoint else module.get_submodule("encoder")


class _Classifier(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.head = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.head(torch.cat([tokens.amax(dim=1), tokens.mean(dim=1)], dim=1))
        return logits.squeeze(1)


class _FromScratch(nn.Module):
    def __init__(self, width: int, layers: int, heads: int) -> None:
        super().__init__()
        self.characters = nn.Embedding(_ASCII, width)
        self.places = nn.Parameter(torch.randn(TEXT_LENGTH, width))
        self.encoder = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(width, heads, 2 * width, dropout=0.0, batch_first=True, norm_first=True)
                for _ in range(layers)
            ),
            nn.LayerNorm(width),
        )
        self.classify = _Classifier(width)

    def forward(self, text: torch.Tensor) -> Any:
        return self.classify(self.encoder(self.characters(text.long()) + self.places))


class _Pretrained(nn.Module):
    """A Hugging Face encoder with one embedding for each character, so that the exported graph needs no tokenizer."""

    def __init__(self, checkpoint: str) -> None:
        from transformers import AutoModel, AutoTokenizer

        super().__init__()
        try:
            tokenizer = AutoTokenizer.from_pretrained(checkpoint)
            self.encoder = AutoModel.from_pretrained(checkpoint, dtype=torch.float32, attn_implementation="eager")
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise ConfigError(f"can't load the Hugging Face checkpoint {checkpoint!r}: {cause}") from error
        if self.encoder.config.is_encoder_decoder:
            raise ConfigError(f"{checkpoint!r} is an encoder-decoder; choose an encoder such as BERT")

        words = self.encoder.get_input_embeddings().weight.detach()
        tokens = [tokenizer.encode(chr(code), add_special_tokens=False) or [0] for code in range(_ASCII)]
        first = torch.stack([words[ids].mean(dim=0) for ids in tokens])
        first[ord("A") : ord("Z") + 1] += words.std() * torch.randn(words.shape[1])  # many tokenizers ignore case
        self.characters = nn.Parameter(first)
        self.encoder.set_input_embeddings(nn.Embedding(1, words.shape[1]))  # drops the vocabulary
        self.classify = _Classifier(self.encoder.config.hidden_size)

    def forward(self, text: torch.Tensor) -> Any:
        embedded = nn.functional.embedding(text.long(), self.characters)
        return self.classify(self.encoder(inputs_embeds=embedded).last_hidden_state)
