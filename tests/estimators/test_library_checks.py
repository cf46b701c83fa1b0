import pytest
from imblearn.utils import estimator_checks as imblearn_checks
from sklearn.utils import estimator_checks as sklearn_checks

from readmit_dag import estimators

# Small enough to be quick, and seeded where imbalanced-learn's checks compare two runs.
PARAMETERS = {
    "BatchNormNetwork": {"hidden_layer_sizes": (8, 4), "patience": 1, "tol": 0.01},
    "DamipClassifier": {"time_limit": 1e-6},
    "SwarmSelector": {"max_features": 2, "n_iterations": 2, "n_folds": 3},
    "EarlyStoppedBoosting": {"max_trees": 5, "learning_rate": 0.5, "colsample_bytree": 1.0, "reg_lambda": 1},
    "FourierSVM": {"n_frequencies": 32},
    "BalancedBootstrap": {"random_state": 0},
    "PatientForest": {"n_estimators": 5, "min_samples_leaf": 2},
    "OneSidedSelection": {"random_state": 0},
}
ALL = [getattr(estimators, name)(**PARAMETERS.get(name, {})) for name in estimators.__all__]


@sklearn_checks.parametrize_with_checks([each for each in ALL if "time_limit" not in each.get_params()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The DAMIP program ran out of time")
@sklearn_checks.parametrize_with_checks([each for each in ALL if "time_limit" in each.get_params()])
def test_scikit_learn_checks_where_three_classes_need_a_solver(estimator, check):
    check(estimator)


@imblearn_checks.parametrize_with_checks([each for each in ALL if hasattr(each, "fit_resample")])
def test_imbalanced_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("transformer", [each for each in ALL if hasattr(each, "transform")], ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        sklearn_checks.check_transformer_get_feature_names_out,
        sklearn_checks.check_transformer_get_feature_names_out_pandas,
        sklearn_checks.check_dataframe_column_names_consistency,
        sklearn_checks.check_param_validation,
    ],
)
def test_names_and_parameters(transformer, check):
    check(type(transformer).__name__, transformer)
