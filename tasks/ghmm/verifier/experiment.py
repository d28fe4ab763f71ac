"""Models are trained on their relatives' samples, so every value follows from the library's generator."""

import ghmm
import kit


def distribution(draw, size):
    weights = [draw.uniform(0.2, 1) for _ in range(size)]
    return [weight / sum(weights) for weight in weights]


def model(draw, domain, emission, parameters):
    transitions = [distribution(draw, len(parameters)) for _ in parameters]
    return ghmm.HMMFromMatrices(domain, emission(domain), transitions, parameters, distribution(draw, len(parameters)))


def dice(draw):
    return model(draw, ghmm.IntegerRange(0, 4), ghmm.DiscreteDistribution, [distribution(draw, 4) for _ in range(3)])


def gaussians(draw):
    parameters = [[2.0 * state + draw.normal(0, 0.3), draw.uniform(0.5, 1.5)] for state in range(3)]
    return model(draw, ghmm.Float(), ghmm.GaussianDistribution, parameters)


def mixtures(draw):
    means = [[3.0 * state + draw.uniform(-1, 0), 3.0 * state + draw.uniform(0.5, 1)] for state in range(2)]
    parameters = [[pair, [draw.uniform(0.6, 1.4), draw.uniform(0.6, 1.4)], distribution(draw, 2)] for pair in means]
    return model(draw, ghmm.Float(), ghmm.GaussianMixtureDistribution, parameters)


def symbols(sequence):
    return [sequence[place] for place in range(len(sequence))]


def parameters(hmm):
    return [kit.sketch(part) for part in hmm.asMatrices()]


def trained(draw, make):
    teacher, pupil = make(draw), make(draw)
    samples = teacher.sample(5, 40, seed=draw.seed())
    before = pupil.loglikelihood(samples)
    pupil.baumWelch(samples, 3, 1e-12)
    return before, pupil.loglikelihood(samples), parameters(pupil)


def decoded(draw, hmm):
    sequence = hmm.sampleSingle(25, seed=draw.seed())
    path, score = hmm.viterbi(sequence)
    return kit.sketch(symbols(sequence)), hmm.loglikelihood(sequence), path, score


def reopened(draw, hmm):
    hmm.write("model.xml")
    copy = ghmm.HMMOpen("model.xml")
    return parameters(copy)[0], copy.loglikelihood(copy.sampleSingle(30, seed=draw.seed()))


@kit.feature("discrete")
def inference(draw):
    """Paths of discrete models often tie, so only the best score is kept."""
    hmm = dice(draw)
    sequence = hmm.sampleSingle(30, seed=draw.seed())
    scores = hmm.loglikelihood(sequence), hmm.viterbi(sequence)[1]
    return symbols(sequence), scores, kit.sketch(hmm.forward(sequence)), kit.sketch(hmm.posterior(sequence))


@kit.feature("discrete")
def baum_welch(draw):
    return trained(draw, dice)


@kit.feature("continuous")
def gaussian_emissions(draw):
    return decoded(draw, gaussians(draw)), trained(draw, gaussians)


@kit.feature("continuous")
def mixed_emissions(draw):
    return decoded(draw, mixtures(draw)), trained(draw, mixtures)


@kit.feature("files")
def discrete_file(draw):
    return reopened(draw, dice(draw))


@kit.feature("files")
def gaussian_file(draw):
    return reopened(draw, gaussians(draw))
