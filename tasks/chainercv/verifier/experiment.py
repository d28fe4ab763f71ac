"""Tiny images and detectors. The weights are drawn here, so that nothing rests on how Chainer initialises them."""

import os

import chainer
import chainer.functions as F
import chainer.links as L
import chainercv
import kit
import numpy as np
from chainercv import transforms, utils
from chainercv.links.model import faster_rcnn, ssd
from PIL import Image


def floats(draw, *shape):
    return np.random.RandomState(draw.seed()).normal(size=shape).astype("f")


def boxes(draw, count, side):
    corners = np.array(draw.uniforms(count, 2)) * side * 0.45
    return np.hstack([corners, corners + side * (0.25 + 0.25 * np.array(draw.uniforms(count, 2)))]).astype("f")


def parameters(link):
    return [p for _, p in sorted(link.namedparams(), key=lambda pair: pair[0])]


def drawn(draw, link):
    for p in parameters(link):
        p.data[...] = 0.15 * floats(draw, *p.shape)
    link.cleargrads()
    np.random.seed(draw.seed())
    return link


def detections(found):
    (bbox,), (label,), (score,) = found
    return label, kit.sketch(bbox), kit.sketch(score)


@kit.feature("data")
def images(draw):
    image = floats(draw, 3, 20, 14)
    lit = [transforms.pca_lighting(image, 25.0)[:, 0, 0] for _ in range(4)]
    contained, placing = transforms.resize_contain(image, (9, 12), return_param=True)
    smaller, crops = transforms.resize(image, (7, 9)), transforms.ten_crop(image, (5, 4))
    return lit, kit.sketch(smaller), kit.sketch(contained), placing["x_offset"], kit.sketch(crops)


@kit.feature("data")
def box_utilities(draw):
    bbox, score = boxes(draw, 14, 50), floats(draw, 14)
    moved = transforms.flip_bbox(transforms.resize_bbox(bbox, (50, 50), (30, 70)), (30, 70), x_flip=True)
    return utils.non_maximum_suppression(bbox, 0.4, score), kit.sketch(utils.bbox_iou(bbox, moved))


@kit.feature("data")
def pascal_voc(draw):
    for folder in ("Annotations", "JPEGImages", "ImageSets/Main"):
        os.makedirs("voc/" + folder)
    kit.write("voc/ImageSets/Main/val.txt", "a\nb\nc\n")
    place = "<bndbox><ymin>%d</ymin><xmin>%d</xmin><ymax>%d</ymax><xmax>%d</xmax></bndbox>"
    for name in "abc":
        rows = zip(("aeroplane", "bicycle", "bird", "bird"), (0, 0, 0, 1), boxes(draw, 4, 40))
        objects = ["<name>%s</name><difficult>%d</difficult>" % row[:2] + place % tuple(row[2] + 1) for row in rows]
        kit.write("voc/Annotations/%s.xml" % name, "<a><object>%s</object></a>" % "</object><object>".join(objects))
        # A format without loss, so that the decoder does not matter.
        pixels = np.abs(40 * floats(draw, 40, 40, 3)).astype("uint8")
        Image.fromarray(pixels).save("voc/JPEGImages/%s.jpg" % name, "BMP")
    data = chainercv.datasets.VOCBboxDataset("voc", "val", use_difficult=True, return_difficult=True)
    pictures, bboxes, labels, difficult = zip(*[data[i] for i in range(3)])
    guesses = [np.tile(bbox, (2, 1)) + 2 * floats(draw, 8, 4) for bbox in bboxes]
    found = guesses, [np.tile(label, 2) for label in labels], [floats(draw, 8) for _ in labels]
    scores = chainercv.evaluations.eval_detection_voc(*(found + (bboxes, labels, difficult)))
    return kit.sketch(pictures), scores["ap"], scores["map"]


class Pyramid(chainer.ChainList):
    insize, grids = 24, (3, 1)

    def __init__(self):
        super(Pyramid, self).__init__(L.Convolution2D(3, 4, 8, 8), ssd.Normalize(4))

    def __call__(self, x):
        h = F.tanh(self[0](x))
        return [self[1](h) * 9, F.average_pooling_2d(h, 3)]


@kit.feature("detectors")
def single_shot(draw):
    model = ssd.SSD(Pyramid(), ssd.Multibox(3, ((2,), (2,))), steps=(8, 24), sizes=(8, 15, 24))
    x = floats(draw, 2, 3, 24, 24)
    model(x)
    drawn(draw, model)
    targets = [model.coder.encode(boxes(draw, 2, 24), np.array([0, 1], "i")) for _ in x]
    locs, confs = model(x)
    losses = ssd.multibox_loss(locs, confs, np.stack([t[0] for t in targets]), np.stack([t[1] for t in targets]), 3)
    (losses[0] + losses[1]).backward()
    model.score_thresh = 0.4
    found = detections(model.predict([floats(draw, 3, 30, 37)]))
    return [loss.data for loss in losses], kit.sketch([p.grad for p in parameters(model)]), found


class Head(chainer.ChainList):
    n_class = 3

    def __init__(self):
        super(Head, self).__init__(L.Linear(8, 12), L.Linear(8, 3))

    def __call__(self, x, rois, indices):
        whole = F.reshape(F.average_pooling_2d(x, x.shape[2:]), (1, 4))
        h = F.concat([F.broadcast_to(whole, (len(rois), 4)), (rois / 20).astype("f")])
        return self[0](h), self[1](h)


@kit.feature("detectors")
def two_stages(draw):
    options = {"anchor_scales": [1.3], "proposal_creator_params": {"min_size": 4}}
    proposals = faster_rcnn.RegionProposalNetwork(4, 6, **options)
    model = drawn(draw, faster_rcnn.FasterRCNN(L.Convolution2D(3, 4, 16, 16), proposals, Head(), 0, 48, 80))
    model.extractor.W.data[...] *= 0.1
    proposals.conv1.b.data[...] += 1  # Where every unit is off, the scores would tie.
    example = floats(draw, 1, 3, 48, 48), boxes(draw, 2, 48)[None], np.array([[0, 1]], "i"), np.array(1.0)
    loss = faster_rcnn.FasterRCNNTrainChain(model)(*example)
    loss.backward()
    model.use_preset("evaluate")
    found = detections(model.predict([floats(draw, 3, 30, 30)]))
    return loss.data, kit.sketch([p.grad for p in parameters(model)]), found


@kit.feature("segmentation")
def segnet(draw):
    model, image = chainercv.links.SegNetBasic(4, initialW=0), floats(draw, 3, 16, 16)
    label = model.predict([image])[0]
    kernel = floats(draw, 64 * 64 * 49 + 100)
    # Chainer has not always begun with the same running variance.
    for link in model.links():
        if hasattr(link, "avg_var"):
            link.avg_var[...] = 1
    for place, p in enumerate(p for p in parameters(model) if p.data.ndim == 4):
        p.data[...] = kernel[place : place + p.data.size].reshape(p.shape) * 0.05
    with chainer.using_config("train", False):
        score = model(image[None]).data
    # Sums, which hardly move when a near tie in one pooling window goes the other way.
    return label.shape, np.abs(score).mean(), np.sqrt(np.square(score).mean())


@kit.feature("segmentation")
def scored_label_maps(draw):
    truth = floats(draw, 2, 4, 9, 9)
    guess = (truth + floats(draw, 2, 4, 9, 9)).argmax(1)
    labels = np.where(floats(draw, 2, 9, 9) > 1, -1, truth.argmax(1))
    return chainercv.evaluations.eval_semantic_segmentation(list(guess), list(labels))
