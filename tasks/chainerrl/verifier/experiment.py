"""Short runs of the agents. The weights are drawn here, so that nothing rests on how Chainer initialises them."""

import chainer
import chainer.functions as F
import chainer.links as L
import chainerrl
import kit
import numpy as np
from chainerrl import agents, explorers, policies, q_functions, replay_buffer


def floats(draw, *shape):
    return np.array(draw.normals(*shape), "f")


def parameters(link):
    return [p for _, p in sorted(link.namedparams(), key=lambda pair: pair[0])]


def drawn(draw, link):
    for p in parameters(link):
        p.data[...] = 0.4 * floats(draw, *p.shape)
    chainerrl.misc.set_random_seed(draw.seed())
    return link


def weights(link):
    return kit.sketch([p.data for p in parameters(link)])


def descent(link, optimizer=None):
    optimizer = optimizer or chainer.optimizers.SGD(0.05)
    optimizer.setup(link)
    return optimizer


class Drift(chainerrl.env.Env):
    """Episodes of five steps, in which the action should follow the first observation."""

    def __init__(self, draw):
        self.draw = draw

    def reset(self):
        self.steps, self.state = 0, floats(self.draw, 3)
        return self.state

    def step(self, action):
        push = float(np.sum(action))
        reward = float(np.cos(push - float(self.state[0])))
        self.steps, self.state = self.steps + 1, (0.5 * floats(self.draw, 3) + 0.2 * push).astype("f")
        return self.state, reward, self.steps == 5, {}

    def close(self):
        pass


def trained(draw, agent, link, steps):
    before = [p.data.copy() for p in parameters(link)]
    chainerrl.experiments.train_agent(agent, Drift(draw), steps, "out")
    return weights(link), kit.sketch([p.data - old for p, old in zip(parameters(link), before)])


@kit.feature("parts")
def prioritized_replay(draw):
    buffer, found = replay_buffer.PrioritizedReplayBuffer(12, betasteps=20), []
    for step in range(20):
        buffer.append(step, 0, 0.0)
        if step >= 8:
            batch = buffer.sample(4)
            found.append([[row["state"] for row in batch], [row["weight"] for row in batch]])
            buffer.update_errors([draw.uniform(0.1, 5) for _ in batch])
    return kit.digest([states for states, _ in found]), kit.sketch([w for _, w in found])


@kit.feature("parts")
def exploration(draw):
    noise, greedy = explorers.AdditiveOU(), explorers.LinearDecayEpsilonGreedy(1.0, 0.1, 20, lambda: 0)
    path = [noise.select_action(t, lambda: np.zeros(2, "f")) for t in range(6)]
    return path, [greedy.select_action(t, lambda: 1) for t in range(20)]


@kit.feature("parts")
def distributions_and_links(draw):
    kinds = chainerrl.distribution
    one, other = [kinds.GaussianDistribution(floats(draw, 2, 3), np.exp(floats(draw, 2, 3))) for _ in range(2)]
    soft = kinds.SoftmaxDistribution(chainer.Variable(floats(draw, 6, 4)), beta=0.7, min_prob=0.02)
    normalize = chainerrl.links.EmpiricalNormalization(3)
    normalize(floats(draw, 9, 3))
    noisy = drawn(draw, chainerrl.links.FactorizedNoisyLinear(L.Linear(3, 2)))
    outputs = noisy(normalize(floats(draw, 4, 3))).data
    return one.kl(other).data, one.entropy.data, soft.sample().data, soft.entropy.data, outputs


def learner(kind, q, buffer, **options):
    explorer = explorers.ConstantEpsilonGreedy(0.4, lambda: np.random.randint(3))
    options = dict({"replay_start_size": 6, "minibatch_size": 4, "update_interval": 3}, **options)
    return kind(q, descent(q), buffer, 0.9, explorer, target_update_interval=6, **options)


@kit.feature("values")
def q_learners(draw):
    found = []
    for kind in (agents.DQN, agents.PAL):
        q = drawn(draw, q_functions.FCStateQFunctionWithDiscreteAction(3, 3, 5, 1, F.tanh))
        found.append(trained(draw, learner(kind, q, replay_buffer.ReplayBuffer(10)), q, 15))
    q = drawn(draw, q_functions.DistributionalFCStateQFunctionWithDiscreteAction(3, 3, 5, -2, 2, 4, 1, F.tanh))
    return found, trained(draw, learner(agents.CategoricalDQN, q, replay_buffer.ReplayBuffer(10)), q, 10)


@kit.feature("values")
def evaluated_and_reloaded(draw):
    def agent():
        q = drawn(draw, q_functions.FCStateQFunctionWithDiscreteAction(3, 3, 5, 1, F.tanh))
        return learner(agents.DoubleDQN, q, replay_buffer.PrioritizedReplayBuffer(20))

    chainerrl.experiments.train_agent_with_evaluation(agent(), Drift(draw), 20, 2, 10, "out")
    rows = [line.split("\t") for line in kit.read("out/scores.txt").splitlines()[1:]]
    second = agent()
    second.load("out/20_finish")
    return [[float(cell) for cell in row[:2] + row[3:]] for row in rows], weights(second.model)


class Memory(chainer.ChainList, chainerrl.recurrent.RecurrentChainMixin):
    def __init__(self):
        super(Memory, self).__init__(L.LSTM(3, 4), L.Linear(4, 3))

    def __call__(self, x):
        return self[1](self[0](x))


@kit.feature("values")
def recurrent_q_function(draw):
    q = drawn(draw, q_functions.SingleModelStateQFunctionWithDiscreteAction(Memory()))
    options = {"episodic_update": True, "minibatch_size": 2, "replay_start_size": 10, "update_interval": 6}
    return trained(draw, learner(agents.DQN, q, replay_buffer.EpisodicReplayBuffer(50), **options), q, 20)


def softmax_policy():
    return policies.FCSoftmaxPolicy(3, 3, 1, 4, nonlinearity=F.tanh)


def value_function():
    return chainerrl.v_functions.FCVFunction(3, 1, 4, F.tanh)


@kit.feature("policies")
def reinforce_and_ddpg(draw):
    policy = drawn(draw, softmax_policy())
    first = trained(draw, agents.REINFORCE(policy, descent(policy), beta=0.01), policy, 10)
    actor = policies.FCDeterministicPolicy(3, 1, 4, 2, -np.ones(2, "f"), np.ones(2, "f"), nonlinearity=F.tanh)
    critic = q_functions.FCSAQFunction(3, 2, 4, 1, F.tanh)
    model = drawn(draw, agents.ddpg.DDPGModel(actor, critic))
    parts = descent(actor), descent(critic), replay_buffer.ReplayBuffer(20), 0.9, explorers.AdditiveOU()
    agent = agents.DDPG(model, *parts, replay_start_size=6, minibatch_size=4, update_interval=3)
    return first, trained(draw, agent, model, 13)


@kit.feature("policies")
def proximal_and_trust_region(draw):
    """One update on all the steps at once, after the last action, so that the way Chainer shuffles does not matter."""
    model = drawn(draw, agents.a3c.A3CSeparateModel(softmax_policy(), value_function()))
    first = trained(draw, agents.PPO(model, descent(model), update_interval=8, minibatch_size=8, epochs=3), model, 9)
    model = drawn(draw, agents.a3c.A3CSeparateModel(softmax_policy(), value_function()))
    options = {"vf_batch_size": 8, "conjugate_gradient_max_iter": 2, "conjugate_gradient_damping": 0.5}
    agent = agents.TRPO(model.pi, model.v, descent(model.v), update_interval=8, **options)
    return first, trained(draw, agent, model, 9)


@kit.feature("policies")
def recurrent_actor_critic(draw):
    model = drawn(draw, agents.a3c.A3CSharedModel(Memory(), softmax_policy(), value_function()))
    optimizer = descent(model, chainerrl.optimizers.RMSpropAsync(lr=0.01, eps=0.1))
    return trained(draw, agents.A3C(model, optimizer, 3, 0.9), model, 10)
