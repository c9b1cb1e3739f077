from argparse import Namespace
from dataclasses import replace

import grounding_inputs as inputs
import numpy as np
import pytest
import torch
import torchvision
from grounding_inputs import SENTENCES, TUBEDETR_ARGS
from safetensors.torch import save_file

from vidrel.core.errors import RunError
from vidrel.grounding.stored import load_network, save_network
from vidrel.grounding.text_encoder import SmallText, words_of
from vidrel.grounding.tubedetr import frames, published
from vidrel.grounding.tubedetr.examples import Example, crop_in_space, crop_in_time
from vidrel.grounding.tubedetr.losses import _gaze_loss, losses
from vidrel.grounding.tubedetr.network import TubeDetr
from vidrel.grounding.tubedetr.prediction import best_span, join_windows, predict
from vidrel.grounding.tubedetr.shape import Shape

from support import as_options, run, write_video

UPSTREAM = inputs.recorded("tubedetr")
SMALL = Shape(SmallText(words_of(SENTENCES), 16), (8, 16, 16), 32, 4, 1, 2, 32, 2, 8, 32)


def close(ours, theirs):
    np.testing.assert_allclose(torch.as_tensor(ours).detach(), theirs, atol=1e-4, rtol=0)


def small(**changes):
    network = TubeDetr(replace(SMALL, **changes))
    network.load_state_dict(inputs.seeded_weights(network))
    return network.eval()


def save(path, weights, **args):
    """With what else the authors' files hold. `model` is not the one to use."""
    weights = weights | {
        "transformer.text_encoder.embeddings.position_ids": torch.arange(514)[None],
        "transformer.text_encoder.pooler.dense.bias": torch.zeros(24),
        "transformer.time_embed.te": torch.zeros(8, 1, 32),
    }
    rest = {"model": {"stale": torch.zeros(1)}, "optimizer": {"state": {}}, "epoch": 9}
    torch.save(rest | {"model_ema": weights, "args": Namespace(**TUBEDETR_ARGS | args)}, path)
    return path


@pytest.fixture(scope="module")
def roberta(tmp_path_factory):
    return inputs.text_folder(tmp_path_factory.mktemp("roberta"), "roberta")


@pytest.fixture(scope="module")
def network(roberta, tmp_path_factory):
    weights = inputs.seeded_weights(TubeDetr(Shape(roberta, "resnet18", 32, 4, 2, 2, 48)))
    path = save(tmp_path_factory.mktemp("published") / "tubedetr.pth", weights)
    return published.load_published(path, roberta)


def test_a_padded_batch_gives_upstreams_boxes_and_logits(network):
    clips = inputs.clips()
    video = network.encode_frames([clip.frames for clip in clips], chunk=3)
    output = network(video, [clip.sentence for clip in clips])
    close(output.boxes[:, output.real], UPSTREAM["boxes"])
    close(output.logits[:, output.real], UPSTREAM["logits"])


def test_losses_and_gradients_are_upstreams(network):
    ours = losses(network, inputs.clips())
    assert {name: loss.item() for name, loss in ours.items()} == pytest.approx(
        UPSTREAM["losses"], abs=1e-4
    )
    sum(ours.values()).backward()
    for name, norm in UPSTREAM["gradient_norms"].items():
        assert network.get_parameter(name).grad.norm().item() == pytest.approx(norm, rel=5e-3)
    groups = network.parameter_groups()
    assert len(groups["backbone"]) == 15  # the convolutions of layers 2 to 4
    assert len(groups["text"]) == len(list(network.transformer.text_encoder.parameters()))


def test_the_tube_is_upstreams(network):
    clip = inputs.clips()[0]
    (tube,) = predict(network, clip.frames, [clip.sentence])
    size = np.array([106, 64] * 2)
    assert [tube.start, tube.end] == UPSTREAM["span"]
    close(tube.boxes / size, (UPSTREAM["pixel_boxes"] / size).clip(0, 1))


def test_frames_are_resized_as_upstream():
    for resolution, height, width, *size in UPSTREAM["sizes"]:
        resized = frames.resize(torch.zeros(height, width, 3, dtype=torch.uint8), resolution)
        assert list(resized.shape) == [*size, 3]
    noise = torch.tensor(inputs.stream("noise").randint(0, 256, (9, 12, 3)), dtype=torch.uint8)
    np.testing.assert_allclose(frames.scale_to(noise, 3).int(), UPSTREAM["shrunk"], atol=1)


def test_ticks_count_from_the_start_of_the_video():
    assert frames.sample_frames(4, 25, 24, 5).tolist() == [4, 5, 10, 15, 20, 24]
    assert frames.sample_frames(0, 3, 2, 5).tolist() == [0, 1, 2]


def test_a_clip_is_untouched_by_a_much_longer_one_beside_it():
    network, short, long = small(), inputs.pictures("a", 1, 32, 40), inputs.pictures("b", 7, 32, 40)
    together = network(network.encode_frames([short, long]), SENTENCES[1::-1])
    alone = network(network.encode_frames([short]), SENTENCES[1:2])
    close(together.boxes[:, :1, :1], alone.boxes.detach())


@pytest.mark.parametrize("count", [1, 8, 9, 23])
def test_any_length_is_seen_whole_and_once_for_all_sentences(count):
    network, video, seen = small(stride=3), inputs.pictures("long", count, 64, 80), []
    hook = network.backbone.register_forward_hook(lambda _, __, grids: seen.append(len(grids)))
    tubes = predict(network, iter(video), SENTENCES * 3)
    hook.remove()
    assert sum(seen) == count
    for sentence, tube in zip(SENTENCES, tubes[-3:], strict=True):
        assert tube.boxes.shape == (count, 4)
        close(tube.boxes[0], predict(network, video[:8], [sentence])[0].boxes[0])
        close(tube.boxes[-1], predict(network, video[-8:], [sentence])[0].boxes[-1])


def test_a_span_may_cross_windows_whose_edges_mislead():
    logits = torch.zeros(3, 1, 8, 2)
    logits[0, 0, 2, 0] = logits[2, 0, 5, 1] = 5  # the start, and the end
    logits[0, 0, 7, 1] = logits[1, 0, 0, 0] = 12  # a window that ends or starts in mid-action
    boxes, joined = join_windows([(4 * n, torch.full((1, 8, 4), n), logits[n]) for n in range(3)])
    assert best_span(joined[0])[:2] == (2, 14)
    assert boxes[0, :, 0].tolist() == [0] * 6 + [1] * 4 + [2] * 6


def test_a_span_ends_after_it_starts():
    chances = torch.tensor([[0.1, 0.6], [0.3, 0.05], [0.05, 0.15], [0.55, 0.2]])
    assert best_span(chances.log()) == pytest.approx((1, 4, 0.06))


def test_augmented_boxes_stay_on_their_object():
    video, truth = torch.zeros(12, 90, 160, 3, dtype=torch.uint8), []
    for step in range(4):
        truth.append([10 + 8 * step, 20, 50 + 8 * step, 60])
        video[5 + step, 20:60, 10 + 8 * step : 50 + 8 * step] = 255
    example, shapes = Example(video, "", 5, torch.tensor(truth).float()), set()
    for seed in range(30):
        random = np.random.default_rng(seed)
        new = crop_in_space(crop_in_time(example, 200, random), 224, random)
        shapes.add(new.frames.shape[:3])
        assert len(new.boxes) == 4
        for frame, box in zip(new.frames[new.start : new.end], new.boxes, strict=True):
            rows, columns = (frame[..., 0] > 100).nonzero().T
            lit = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            np.testing.assert_allclose(box, lit, atol=2.5)
    lengths, heights, widths = np.array(list(shapes)).T
    assert lengths.min() < 12 == lengths.max()
    assert (widths / heights).min() < 1.3  # some were cropped


def test_a_short_window_keeps_part_of_the_span():
    numbers = torch.arange(30)
    example = Example(numbers.view(30, 1, 1, 1), "", 10, numbers[10:18, None].expand(8, 4))
    for seed in range(50):
        new = crop_in_time(example, 5, np.random.default_rng(seed))
        kept = new.frames.flatten().tolist()
        assert len(kept) <= 5
        assert kept[new.start : new.end] == new.boxes[:, 0].tolist()
        assert new.boxes[:, 0].tolist() == [frame for frame in kept if 10 <= frame < 18]


def test_a_small_network_learns_from_scratch_in_low_precision():
    torch.manual_seed(0)
    network = TubeDetr(replace(SMALL, dropout=0, span_dropout=0))
    video = inputs.pictures("learn", 6, 32, 32)
    examples = [
        Example(video, SENTENCES[0], 0, torch.tensor([[2.0, 2, 16, 20]] * 3)),
        Example(video, SENTENCES[1], 3, torch.tensor([[14.0, 10, 30, 30]] * 3)),
    ]
    optimiser = torch.optim.AdamW(network.parameters(), 2e-3)
    for _ in range(80):
        with torch.autocast("cpu", torch.bfloat16):
            loss = sum(losses(network, examples).values())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    for example, tube in zip(examples, predict(network.eval(), video, SENTENCES[:2]), strict=True):
        assert (tube.start, tube.end) == (example.start, example.end)
        np.testing.assert_allclose(tube.boxes[tube.start : tube.end], example.boxes, atol=3)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ({"dim_feedforward": 64}, r"encoder\.layers\.0\.linear1\.weight is \[48, 32\], not \[64"),
        ({"dec_layers": 3}, r"missing: transformer\.decoder\.layers\.2\."),
        ({"no_tsa": True, "fast_mode": "pool"}, "fast_mode=pool, no_tsa=True"),
        ({"backbone": "timm_efficientnet"}, "backbone is timm_efficientnet"),
        ({"stride": 0}, "stride"),
    ],
)
def test_other_shapes_and_variants_are_refused(network, roberta, tmp_path, args, message):
    with pytest.raises(RunError, match=message):
        published.load_published(save(tmp_path / "a.pth", network.state_dict(), **args), roberta)


def test_mdetr_is_a_start_but_no_tubedetr(tmp_path):
    path, new = tmp_path / "mdetr.pth", ("sted_embed", "transformer.fast")
    mdetr = {key: value for key, value in small().state_dict().items() if not key.startswith(new)}
    mdetr |= {"query_embed.weight": torch.randn(100, 32), "class_embed.bias": torch.ones(256)}
    torch.save({"model": mdetr, "model_ema": None, "args": Namespace(backbone="resnet101")}, path)
    network = TubeDetr(SMALL)
    published.start_from_mdetr(network, path)
    assert torch.equal(network.query_embed.weight, mdetr["query_embed.weight"][:1])
    assert torch.equal(network.input_proj.weight, mdetr["input_proj.weight"])
    assert not network.transformer.fast_residual.weight.any()
    with pytest.raises(RunError, match=r"no TubeDETR checkpoint.*stride"):
        published.load_published(path, SMALL.text)
    del mdetr["input_proj.bias"]
    torch.save({"model": mdetr}, path)
    with pytest.raises(RunError, match=r"1 missing: input_proj\.bias"):
        published.start_from_mdetr(network, path)


def test_the_backbone_starts_from_a_classifier(tmp_path):
    classifier = torchvision.models.resnet18().eval()
    classifier.load_state_dict(inputs.seeded_weights(classifier))
    save_file(classifier.state_dict(), tmp_path / "resnet.safetensors")
    network, picture = TubeDetr(replace(SMALL, backbone="resnet18")), torch.randn(1, 3, 64, 64)
    published.start_from_imagenet(network, tmp_path / "resnet.safetensors")
    pooled = network.backbone(picture).mean(dim=(2, 3))
    close(classifier.fc(pooled), classifier(picture).detach())


def test_a_saved_network_needs_no_other_file(network, tmp_path):
    save_network(network, network.transformer, {"model": "tubedetr"}, None, tmp_path / "saved")
    loaded = load_network(tmp_path / "saved", "tubedetr", TubeDetr, Shape, None)
    clip = inputs.clips()[0].frames
    for ours, again in zip(*(predict(n, clip, SENTENCES) for n in (network, loaded)), strict=True):
        close(ours.boxes, again.boxes)


def test_the_gaze_loss_is_least_for_attention_on_the_true_box():
    video = small().encode_frames([torch.zeros(1, 32, 32, 3, dtype=torch.uint8)])
    box, during = torch.tensor([[0.5, 0.25, 0.75, 0.5]]), torch.ones(1, 1, dtype=torch.bool)
    each = [_gaze_loss(gaze[None, None], video, during, box) for gaze in torch.eye(16)]
    assert np.argmin(each) == 1 * 4 + 2  # the second row and third column


def test_the_authors_checkpoint_answers_a_user_s_query(roberta, network, tmp_path):
    pictures = inputs.pictures("video", 30, 64, 96).numpy()
    settings = {
        "detect.kind": "colour",
        "caption.enabled": "false",
        "ground.models": "tubedetr",
        "tubedetr.text": roberta,
        "tubedetr.weights": save(tmp_path / "checkpoint.pth", network.state_dict()),
    }
    words = "run", write_video(tmp_path / "v.mp4", pictures, 10), "--out", tmp_path / "out"
    words += ("--query", SENTENCES[0], "--until", "ground", *as_options(settings))
    assert run("vidrel", *words).computed["ground@tubedetr"] == 1
    save(tmp_path / "checkpoint.pth", network.state_dict(), hidden_dim=64)
    assert "input_proj.weight is [32, 512, 1, 1], not [64" in run("vidrel", *words, status=1).stderr
