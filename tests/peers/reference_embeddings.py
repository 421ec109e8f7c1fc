"""Prints unit embeddings from transformers. Usage: reference_embeddings.py REPO REVISION PHOTO..."""

import json
import sys

import torch
from PIL import Image
from transformers import AutoImageProcessor, SiglipVisionModel


def main(repository: str, revision: str, photos: list[str]) -> None:
    processor = AutoImageProcessor.from_pretrained(repository, revision=revision)
    tower = SiglipVisionModel.from_pretrained(repository, revision=revision).eval()
    pixels = processor([Image.open(photo).convert("RGB") for photo in photos], return_tensors="pt")
    with torch.inference_mode():
        print(json.dumps(torch.nn.functional.normalize(tower(**pixels).pooler_output).tolist()))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3:])
