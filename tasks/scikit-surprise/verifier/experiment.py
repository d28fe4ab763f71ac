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
