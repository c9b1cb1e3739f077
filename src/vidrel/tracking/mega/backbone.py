"""Caffe's ResNet, cut in two: boxes are proposed from the trunk and pooled from the top."""

from collections import OrderedDict

from torch import nn
from torchvision.models.resnet import Bottleneck
from torchvision.ops import FrozenBatchNorm2d

from vidrel.tracking.mega.shape import Shape

STRIDE = 16  # pixels to a cell, in both halves
REDUCED_CHANNELS = 256


def build_trunk(shape: Shape) -> tuple[nn.Module, int]:
    """The network, and the channels that it puts out."""
    c = shape.stem
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        conv1=nn.Conv2d(3, c, 7, stride=2, padding=3, bias=False),
        bn1=FrozenBatchNorm2d(c),
        relu=nn.ReLU(inplace=True),
        pool=nn.MaxPool2d(3, stride=2, padding=1),
        layer1=_stage(c, c, 3),
        layer2=_stage(4 * c, 2 * c, 4, stride=2),
        layer3=_stage(8 * c, 4 * c, shape.blocks, stride=2),
    )
    return nn.Sequential(layers), 16 * c


def build_top(shape: Shape) -> tuple[nn.Module, int]:
    c = shape.stem
    layers: OrderedDict[str, nn.Module] = OrderedDict(layer4=_stage(16 * c, 8 * c, 3, dilation=2))
    if not shape.reduced:
        return nn.Sequential(layers), 32 * c
    layers.update(reduce=nn.Conv2d(32 * c, REDUCED_CHANNELS, 1), relu=nn.ReLU(inplace=True))
    return nn.Sequential(layers), REDUCED_CHANNELS


def _stage(before: int, inner: int, blocks: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    after = inner * Bottleneck.expansion
    shortcut = nn.Sequential(
        nn.Conv2d(before, after, 1, stride, bias=False), FrozenBatchNorm2d(after)
    )
    options = {"dilation": dilation, "norm_layer": FrozenBatchNorm2d}
    first = Bottleneck(before, inner, downsample=shortcut, **options)
    first.conv1.stride = (stride, stride)  # torchvision would stride the 3x3 convolution
    return nn.Sequential(first, *(Bottleneck(after, inner, **options) for _ in range(blocks - 1)))
