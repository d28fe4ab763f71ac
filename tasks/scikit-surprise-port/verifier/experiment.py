"""Every algorithm on small tables of ratings. Folds are given or unshuffled, as shuffling differs between Pythons."""

import pickle

import kit
import surprise
from surprise import accuracy


def ratings(draw, users=20, items=15):
    tastes, traits = draw.normals(users, 2), draw.normals(items, 2)
    lines = []
    for user, (a, b) in enumerate(tastes):
        for item in draw.shuffled(range(items))[:10]:
            stars = int(3.5 + a * traits[item][0] + b * traits[item][1] + draw.normal(0, 0.7))
            lines.append("u%d;i%d;%d\n" % (user, item, min(5, max(1, stars))))
    return draw.shuffled(lines)


def reader():
    return surprise.Reader(line_format="user item rating", sep=";", rating_scale=(1, 5))


def fold(draw):
    lines = ratings(draw)
    files = kit.write("train", "".join(lines[30:])), kit.write("test", "".join(lines[:30]) + "stranger;i1;3\n")
    return next(iter(surprise.Dataset.load_from_folds([files], reader()).folds()))


def three_folds(draw):
    data = surprise.Dataset.load_from_file(kit.write("ratings", "".join(ratings(draw))), reader())
    data.split(n_folds=3, shuffle=False)
    return data


def estimates(draw, *algorithms):
    train, test = fold(draw)
    found = []
    for algorithm in algorithms:
        algorithm.train(train)
        predictions = algorithm.test(test)
        impossible = sum(one.details["was_impossible"] for one in predictions)
        found.append([kit.sketch([one.est for one in predictions]), impossible])
    return found


@kit.feature("factors")
def baselines(draw):
    options = [{"method": "als", "reg_u": draw.uniform(2, 9)}, {"method": "sgd", "learning_rate": 0.05}]
    return estimates(draw, *[surprise.BaselineOnly(bsl_options=each) for each in options])


@kit.feature("factors")
def singular_vectors(draw):
    return estimates(
        draw,
        surprise.SVD(n_factors=4, n_epochs=8, lr_all=0.03),
        surprise.SVD(n_factors=3, n_epochs=8, lr_all=0.03, biased=False),
        surprise.SVDpp(n_factors=3, n_epochs=3, lr_all=0.02),
    )


@kit.feature("factors")
def nonnegative_and_random(draw):
    return estimates(draw, surprise.NMF(n_factors=3, n_epochs=8), surprise.NormalPredictor())


@kit.feature("neighbours")
def similarities(draw):
    """All neighbours count, since these similarities often tie."""
    return estimates(
        draw,
        surprise.KNNBasic(sim_options={"name": "msd"}),
        surprise.KNNBasic(min_k=2, sim_options={"name": "cosine", "user_based": False}),
        surprise.KNNWithMeans(sim_options={"name": "pearson", "min_support": 3}),
    )


@kit.feature("neighbours")
def shrunk_correlations(draw):
    options = [{"name": "pearson_baseline", "user_based": side} for side in (True, False)]
    return estimates(draw, *[surprise.KNNBaseline(sim_options=each) for each in options])


@kit.feature("neighbours")
def slopes_and_clusters(draw):
    return estimates(draw, surprise.SlopeOne(), surprise.CoClustering(n_cltr_u=2, n_cltr_i=3, n_epochs=3))


@kit.feature("validation")
def folds(draw):
    scores = surprise.evaluate(surprise.SVD(n_factors=3, n_epochs=6, lr_all=0.03), three_folds(draw), verbose=0)
    return scores["rmse"], scores["mae"]


@kit.feature("validation")
def grid(draw):
    search = surprise.GridSearch(surprise.CoClustering, {"n_cltr_u": [2, 3, 4]}, measures=["rmse"], verbose=0)
    search.evaluate(three_folds(draw))
    return search.best_score["rmse"], search.best_params["rmse"], [row["RMSE"] for row in search.cv_results["scores"]]


@kit.feature("validation")
def saved_predictions(draw):
    data = three_folds(draw)
    train, test = next(iter(data.folds()))
    algorithm = surprise.NMF(n_factors=3, n_epochs=6)
    algorithm.train(train)
    surprise.dump("saved", algorithm.test(test), train, algorithm)
    with open("saved", "rb") as file:
        predictions = pickle.load(file)["predictions"]
    return [measure(predictions, verbose=False) for measure in (accuracy.rmse, accuracy.mae, accuracy.fcp)]


def half_stars(draw, low=0.5):
    """Ratings in ten steps of a half, from `low` on."""
    lines = ["%s;%.1f\n" % (line.rsplit(";", 1)[0], low + draw.integer(0, 9) / 2.0) for line in ratings(draw)]
    form = surprise.Reader(line_format="user item rating", sep=";", rating_scale=(low, low + 4.5))
    files = kit.write("train", "".join(lines[20:])), kit.write("test", "".join(lines[:20]) + "u1;new;2\nnew;new;2\n")
    return next(iter(surprise.Dataset.load_from_folds([files], form).folds()))


def tested(data, algorithm):
    algorithm.train(data[0])
    return kit.sketch([one.est for one in algorithm.test(data[1])])


@kit.feature("factors")
def fitted_factors(draw):
    algorithm = surprise.SVD(n_factors=2, n_epochs=4, lr_bu=0.05, reg_qi=0.3)
    return tested(half_stars(draw), algorithm), [kit.sketch(getattr(algorithm, n)) for n in ("pu", "qi", "bu", "bi")]


@kit.feature("factors")
def implicit_feedback(draw):
    return tested(half_stars(draw, -2), surprise.SVDpp(n_factors=2, n_epochs=2, lr_yj=0.05))


@kit.feature("factors")
def biased_nonnegative(draw):
    return tested(half_stars(draw), surprise.NMF(n_factors=2, n_epochs=3, biased=True, init_low=0.2))


@kit.feature("factors")
def whole_numbers_as_options(draw):
    algorithm = surprise.BaselineOnly(bsl_options={"reg_u": draw.integer(2, 9), "reg_i": 3, "n_epochs": 2})
    return tested(half_stars(draw, -2), algorithm), kit.sketch(algorithm.compute_baselines())


@kit.feature("neighbours")
def matrices_of_half_stars(draw):
    from surprise import similarities

    train = half_stars(draw, 1)[0]
    return {
        name: kit.sketch(getattr(similarities, name)(train.n_users, train.ir, 2))
        for name in ("cosine", "msd", "pearson")
    }


@kit.feature("neighbours")
def few_neighbours(draw):
    options = {"name": "pearson_baseline", "shrinkage": draw.integer(5, 50), "min_support": 2}
    return tested(half_stars(draw), surprise.KNNBaseline(k=3, min_k=2, sim_options=options))


@kit.feature("neighbours")
def means_below_zero(draw):
    return tested(half_stars(draw, -2), surprise.KNNWithMeans(sim_options={"name": "msd", "user_based": False}))


@kit.feature("neighbours")
def slopes_of_half_stars(draw):
    algorithm = surprise.SlopeOne()
    return tested(half_stars(draw), algorithm), kit.sketch(algorithm.freq)


@kit.feature("neighbours")
def clusters_of_half_stars(draw):
    algorithm = surprise.CoClustering(n_cltr_u=2, n_cltr_i=2, n_epochs=2)
    return tested(half_stars(draw, 1), algorithm), algorithm.cltr_u, algorithm.avg_cocltr


@kit.feature("data")
def lines(draw):
    form = surprise.Reader(line_format="timestamp item user rating", rating_scale=(-10, 10))
    return form.parse_line("99 i7  u3 %d\n" % draw.integer(-10, 10)), surprise.Reader("ml-1m").parse_line("1::2::3::4")


@kit.feature("data")
def trainset(draw):
    form = surprise.Reader(line_format="user item rating", sep=";", skip_lines=1)
    train = surprise.Dataset.load_from_file(
        kit.write("all", "head\n" + "".join(ratings(draw))), form
    ).build_full_trainset()
    sizes = train.n_users, train.n_items, train.n_ratings, len(list(train.all_items()))
    return sizes, train.global_mean, train.to_inner_uid("u3"), train.ur[2], kit.sketch(sorted(train.all_ratings()))


@kit.feature("data")
def uneven_folds(draw):
    return [[train.n_ratings, len(test), test[0]] for train, test in three_folds(draw).folds()]


@kit.feature("data")
def own_algorithm(draw):
    class Doubled(surprise.AlgoBase):
        def estimate(self, u, i):
            if not self.trainset.knows_user(u):
                raise surprise.PredictionImpossible("a stranger")
            return 2 * self.trainset.ur[u][0][1] + 4

    algorithm = Doubled()
    algorithm.train(half_stars(draw, -2)[0])
    found = (
        algorithm.predict("u1", "i1", 1),
        algorithm.predict("u1", "i1", 1, clip=False),
        algorithm.predict("x", "i1", 1),
    )
    return [[float(one.est), one.details] for one in found]


@kit.feature("validation")
def several_parameters(draw):
    grid = {"n_epochs": [1, 3], "lr_all": [0.01, 0.05], "n_factors": [0]}
    search = surprise.GridSearch(surprise.SVD, grid, measures=["rmse", "mae"], verbose=0)
    search.evaluate(three_folds(draw))
    return (
        search.best_score["MAE"],
        search.best_params["rmse"],
        sorted(row["RMSE"] for row in search.cv_results["scores"]),
    )


@kit.feature("validation")
def dumps_of_folds(draw):
    import os

    surprise.evaluate(surprise.KNNBasic(), three_folds(draw), ["mae"], with_dump=True, dump_dir="dumps", verbose=0)
    with open(
        os.path.join("dumps", next(name for name in os.listdir("dumps") if name.endswith("fold2"))), "rb"
    ) as file:
        saved = pickle.load(file)
    return sorted(saved), accuracy.mae(saved["predictions"], verbose=False)
