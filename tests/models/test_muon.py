import torch

from echochess.models.backends.muon import Muon


def test_it_steps_as_torchs_own_does():
    torch.manual_seed(0)
    start, gradients = torch.randn(24, 8), torch.randn(4, 24, 8)
    moved = []
    for make in (Muon, lambda weights: torch.optim.Muon(weights, adjust_lr_fn="match_rms_adamw")):
        weight = torch.nn.Parameter(start.clone())
        optimiser = make([weight])
        optimiser.param_groups[0]["lr"] = 0.1
        for gradient in gradients:
            weight.grad = gradient.clone()
            optimiser.step()
        moved.append(weight.detach() - start)
    assert (moved[0] - moved[1]).norm() < 0.05 * moved[1].norm()  # torch's rounds to bfloat16
