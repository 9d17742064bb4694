"""Models from their own libraries, torchvision and transformers."""

import torch
import torchvision
from cases import healthy, timing
from torch.nn import functional as F
from transformers import LlamaConfig, LlamaForCausalLM


@healthy()
def trains_resnet_50():
    net = torchvision.models.resnet50().cuda().to(memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(net.parameters(), lr=0.01, momentum=0.9)
    images = torch.randn(128, 3, 224, 224, device="cuda")
    labels = torch.randint(1000, (128,), device="cuda")

    def run():
        for _ in range(8):
            with torch.autocast("cuda", torch.bfloat16):
                loss = F.cross_entropy(net(images), labels)
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    return run


@timing()
def generates_with_eager_llama():
    sizes = {"hidden_size": 2048, "intermediate_size": 8192, "num_hidden_layers": 16}
    config = LlamaConfig(**sizes, num_attention_heads=32, num_key_value_heads=8)
    with torch.device("cuda"):
        model = LlamaForCausalLM(config).bfloat16().eval()
    prompt = torch.randint(3, 32000, (1, 64), device="cuda")

    def run():
        model.generate(prompt, min_new_tokens=16, max_new_tokens=16, pad_token_id=0)

    return run
